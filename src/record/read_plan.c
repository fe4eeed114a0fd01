/* What a run counted, and what it chose to show. */
#include <stdlib.h>

#include "misstop/alloc.h"
#include "misstop/feed.h"
#include "read.h"

/* NO_COLUMN for one that only a later release knows, which is no reason to refuse the rest. */
static int read_column_name(struct field field, const struct catalog *catalog)
{
    char *name = field_name(field);
    int column = catalog->column_count - 1;
    while (column != NO_COLUMN && !text_same(catalog->columns[column].name, name))
        column--;
    free(name);
    return column;
}

static struct column_list read_column_names(struct field names, const struct catalog *catalog)
{
    struct column_list list = {.count = 0};
    int count = field_length(names, 0, BITS_MAX);
    for (int i = 0; i < count; i++) {
        int column = read_column_name(field_item(names, i), catalog);
        if (column != NO_COLUMN)
            column_list_add(&list, column);
    }
    return list;
}

/* -1 on failure. */
static int read_event_name(struct field field, const struct profile *profile)
{
    char *name = field_name(field);
    int event = profile_find_event(profile, name);
    if (event < 0)
        check_fail(field.check, "the profile has no event '%s'", name);
    free(name);
    return event;
}

static void read_group(struct field from, struct group *group, const struct profile *profile)
{
    struct field events = field_member(from, "events");
    struct field reference = field_member(from, "pace");
    int reference_event = reference.json ? read_event_name(reference, profile) : -1;
    int count = field_length(events, 1, MAX_GROUP_EVENTS);
    *group = (struct group){.reference = NO_REFERENCE};
    for (int i = 0; i < count; i++) {
        int event = read_event_name(field_item(events, i), profile);
        if (event < 0)
            return;
        if (bits_has(group_events(group), event) || (i > 0 && (profile->events[event].owner != group->owner ||
                                                               profile->events[event].software != group->software)))
            check_fail(from.check, "event '%s' cannot be in that group", profile->events[event].name);
        if (event == reference_event)
            group->reference = i;
        group->owner = profile->events[event].owner;
        group->software = profile->events[event].software;
        group->events[group->event_count++] = event;
    }
    if (reference.json && group->reference == NO_REFERENCE)
        check_fail(from.check, "'pace' must be one of its group's events");
}

static void read_refusal(struct field from, struct kind_plan *plan, const struct profile *profile)
{
    int event = read_event_name(field_member(from, "event"), profile);
    char *reason = field_prose(field_member(from, "reason"));
    if (!reason)
        check_fail(from.check, "'reason' is missing");
    if (event >= 0)
        xreplace(&plan->refusals[event], reason);
    free(reason);
}

static void read_kind_plan(struct field from, struct kind_plan *plan, const struct profile *profile)
{
    struct field groups = field_member(from, "groups");
    struct field refusals = field_member(from, "refusals");
    plan->group_count = field_length(groups, 0, MAX_GROUPS);
    for (int i = 0; i < plan->group_count; i++)
        read_group(field_item(groups, i), &plan->groups[i], profile);
    int count = field_length(refusals, 0, MAX_EVENTS);
    for (int i = 0; i < count; i++)
        read_refusal(field_item(refusals, i), plan, profile);
}

struct plan *read_plan(struct field from, struct machine *machine, struct catalog *catalog)
{
    struct method method = {.mux = (enum mux)field_choice(field_member(from, "mux"), mux_names, MUX_COUNT)};
    method.mode = (enum mode)field_choice(field_member(from, "mode"), mode_names, MODE_COUNT);
    method.origin = (enum origin)field_choice(field_member(from, "origin"), origin_names, ORIGIN_COUNT);
    field_copy(field_member(from, "subject"), method.counted_name, sizeof method.counted_name);
    struct column_list wanted = read_column_names(field_member(from, "wanted"), catalog);
    struct field kinds = field_member(from, "kinds");
    int count = field_length(kinds, catalog->kind_count, catalog->kind_count);
    if (machine->kind_count != catalog->kind_count)
        check_fail(from.check, "the machine's kinds of core are not those of the header");
    if (from.check->failed)
        return NULL;

    struct plan *plan = plan_new(machine, catalog, &method, column_list_bits(&wanted));
    for (int kind = 0; kind < count; kind++)
        read_kind_plan(field_item(kinds, kind), &plan->kinds[kind], catalog->profiles[kind]);
    if (from.check->failed) {
        plan_release(plan);
        return NULL;
    }
    plan_bind(plan);
    return plan;
}

static unsigned read_column_groups(struct field names)
{
    unsigned bits = 0;
    int count = field_length(names, 0, BITS_MAX);
    for (int i = 0; i < count; i++) {
        char *name = field_name(field_item(names, i));
        for (int column_group = COLUMN_GROUP_ALWAYS + 1; column_group < COLUMN_GROUP_COUNT; column_group++)
            if (text_same(column_groups[column_group].name, name))
                bits |= COLUMN_GROUP_BIT(column_group);
        free(name);
    }
    return bits;
}

static char *join_names(const struct column_list *list, const struct catalog *catalog)
{
    struct text names = {0};
    for (int i = 0; i < list->count; i++)
        text_add(&names, "%s%s", i ? "," : "", catalog->columns[list->ids[i]].name);
    return names.data;
}

void read_selection(struct field from, const struct catalog *catalog, struct settings *settings)
{
    unsigned column_group_bits = read_column_groups(field_member(from, "groups"));
    struct column_list columns = read_column_names(field_member(from, "columns"), catalog);
    struct field sort_name = field_member(from, "sort");
    int sort = sort_name.json ? read_column_name(sort_name, catalog) : NO_COLUMN;
    enum scope scope = (enum scope)field_choice(field_member(from, "by"), scope_names, SCOPE_COUNT);
    struct field code = field_member(from, "code");
    int ranking = code.json ? field_choice(code, code_ranking_names, RANK_LINES + 1) : RANK_NOTHING;
    int64_t tick_ns = field_integer(field_member(from, "tick_ns"), MIN_TICK_NS, MAX_TICK_NS);
    if (from.check->failed || !settings)
        return;

    struct settings recorded = {
        .columns = join_names(&columns, catalog),
        .columns_origin = xstrdup("the recording"), /* as in a config file, they switch no group on */
        .sort = sort == NO_COLUMN ? NULL : xstrdup(catalog->columns[sort].name),
        .tick_ns = tick_ns,
        .has_column_groups = true,
        .has_scope = true,
        .column_groups = column_group_bits,
        .scope = scope,
        .ranking = (enum code_ranking)ranking,
    };
    settings_fill(settings, &recorded);
    settings_free(&recorded);
}
