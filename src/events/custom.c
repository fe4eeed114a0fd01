/* Adds a user's -e [NAME=]EVENT to every profile, as an event, a quantity and a column. */
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/column.h"
#include "private.h"

enum {
    SELECT_BITS = 0xff,
    NORTHBRIDGE_BITS = 0xe0,
    LAST_NORTHBRIDGE_FAMILY = 0x10,
    ALL_CORES = 0xf000,
    LONGEST_COLUMN_NAME = 64,
};

#define L3_EVENT_BITS UINT64_C(0xf00000000) /* the top of a 12-bit event select */
#define L3_EVENTS UINT64_C(0x400000000)

struct custom_event {
    char *column;
    const char *event; /* as typed */
    struct text *warning;
};

static void warn(const struct custom_event *custom, const char *what)
{
    char *line = xformat("%s: %s\n", custom->event, what);
    if (!strstr(text_string(custom->warning), line))
        text_add(custom->warning, "%s", line);
    free(line);
}

/* On Intel, the unit masks of one event share its counters, and its errata under SMT. */
static void copy_limits(const struct profile *profile, struct event *event)
{
    const struct event *sibling = NULL;
    for (int i = 0; i < profile->event_count; i++) {
        const struct event *known = &profile->events[i];
        if (known == event || known->type != CODE_RAW || (known->code ^ event->code) & SELECT_BITS)
            continue;
        if (!known->counters || (sibling && sibling->counters != known->counters))
            return;
        sibling = known;
    }
    if (sibling) {
        event->counters = sibling->counters;
        event->counters_no_smt = sibling->counters_no_smt;
        event->halves = sibling->halves;
    }
}

/* K8 and Family 10h count the northbridge's events on a core's counters, and every core would repeat the total. */
static void share_if_northbridge(const struct custom_event *custom, const struct core_kind *kind, struct event *event)
{
    if (kind->identity.family > LAST_NORTHBRIDGE_FAMILY || (event->code & NORTHBRIDGE_BITS) != NORTHBRIDGE_BITS)
        return;
    event->owner = OWNER_L3;
    if (kind->lacks_l3)
        xreplace(&event->absent, "only the northbridge counts this, and misstop reads it only where there is an L3");
    else
        warn(custom, "The northbridge counts it for a whole node, so it has a value only with --by l3 and above.");
    if ((event->code & L3_EVENT_BITS) == L3_EVENTS && (event->code & ALL_CORES) != ALL_CORES)
        warn(custom,
             "It selects some cores only, which erratum 437 makes untrustworthy; 0xf0 in the mask selects all.");
}

static int add_event(const struct custom_event *custom, const struct core_kind *kind, struct profile *profile,
                     const struct event *found, struct error *error)
{
    struct event *event = profile_add_event(profile, custom->event, error);
    if (!event)
        return -1;
    event->owner = found->owner;
    event->software = found->software;
    event->type = found->type;
    event->code = found->code;
    event->code1 = found->code1;
    if (event->type == CODE_RAW && text_same(kind->identity.vendor, "GenuineIntel"))
        copy_limits(profile, event);
    if (event->type == CODE_RAW && text_same(kind->identity.vendor, "AuthenticAMD"))
        share_if_northbridge(custom, kind, event);
    return (int)(event - profile->events);
}

static bool name_taken(const struct custom_event *custom, struct error *error)
{
    return FAIL(error, EXIT_USAGE, "the name '%s' is taken; choose another, as in -e mine=%s", custom->column,
                custom->event);
}

static bool has_column(const struct profile *profile, const char *name)
{
    for (int i = 0; i < BUILT_IN_COLUMNS; i++)
        if (text_same(built_in_columns[i].name, name) && !column_is_plain_event(name))
            return true;
    for (int i = 0; i < profile->column_count; i++)
        if (text_same(profile->columns[i].name, name))
            return true;
    return false;
}

/* A column reads the quantity that has its name. That name must not hide one that the profile's own formulas use. */
static bool add_quantity(const struct custom_event *custom, struct profile *profile, int index, struct error *error)
{
    int namesake = profile_find_event(profile, custom->column);
    if (profile_find_quantity(profile, custom->column))
        return (index >= 0 && (namesake == index || profile_plain_event(profile, custom->column) == index)) ||
               name_taken(custom, error);
    if (namesake >= 0 && namesake != index)
        return name_taken(custom, error);
    struct quantity *quantity = profile_add_quantity(profile, custom->column, error);
    if (!quantity)
        return false;
    if (index >= 0)
        quantity->written = xformat("'%s'", profile->events[index].name);
    else
        quantity->absent = xformat("this kind of core has no event %s", custom->event);
    return true;
}

/* `index` is the event's, or -1 if this kind of core lacks it. */
static bool add_column(const struct custom_event *custom, struct profile *profile, int index, struct error *error)
{
    if (has_column(profile, custom->column))
        return name_taken(custom, error);
    if (!add_quantity(custom, profile, index, error))
        return false;
    struct profile_column *column = profile_add_column(profile, custom->column);
    column->factor = 1;
    xreplace(&column->heading, custom->column);
    free(column->help);
    column->help = xformat("the event %s, per second", custom->event);
    if (index >= 0 && profile->events[index].errata)
        warn(custom, profile->events[index].errata);
    return profile_resolve(profile, error);
}

static bool add_everywhere(const struct custom_event *custom, const struct machine *machine,
                           struct profile *const *profiles, bool present, struct error *error)
{
    struct event events[MAX_KINDS];
    int indices[MAX_KINDS], kinds_with_it = 0;
    bool found[MAX_KINDS];
    struct error why = {0};
    for (int kind = machine->kind_count - 1; kind >= 0; kind--) { /* backwards, to end on the first kind's error */
        enum lookup result = encode_find(profiles[kind], present, custom->event, &events[kind], &indices[kind], &why);
        if (result == LOOKUP_REFUSED)
            return FAIL(error, why.status, "%s", why.text);
        found[kind] = result == LOOKUP_FOUND;
        kinds_with_it += found[kind];
    }
    if (!kinds_with_it)
        return FAIL(error, EXIT_USAGE, "%s", why.text);
    if (machine->kind_count > 1 && encode_is_raw(custom->event))
        warn(custom, "A raw code may mean something else on each kind of core.");
    for (int kind = 0; kind < machine->kind_count; kind++) {
        int index = indices[kind];
        if (found[kind] && index < 0) {
            index = add_event(custom, &machine->kinds[kind], profiles[kind], &events[kind], error);
            if (index < 0)
                return false;
        }
        if (!add_column(custom, profiles[kind], index, error))
            return false;
    }
    return true;
}

static bool check_column_name(const char *name, struct error *error)
{
    char *joined = xstrdup(name);
    for (char *dash = joined; (dash = strchr(dash, '-'));)
        *dash = '_';
    bool good = name[0] != '-' && formula_is_name(joined) && strlen(name) <= LONGEST_COLUMN_NAME;
    free(joined);
    return good ||
           FAIL(error, EXIT_USAGE, "'%.100s' cannot name a column: use up to %d letters, digits, '_', '.' and '-'",
                name, LONGEST_COLUMN_NAME);
}

bool encode_custom(const char *spec, const struct machine *machine, struct profile *const *profiles, bool present,
                   struct text *warning, struct error *error)
{
    /* An '=' after a ':' belongs to one of libpfm4's modifiers, as in UOPS_RETIRED:ANY:c=1. */
    size_t length = strcspn(spec, "=:/");
    bool named = spec[length] == '=';
    struct custom_event custom = {
        .column = named ? xstrndup(spec, length) : xstrdup(spec),
        .event = named ? spec + length + 1 : spec,
        .warning = warning,
    };
    bool added = (!named || check_column_name(custom.column, error)) &&
                 add_everywhere(&custom, machine, profiles, present, error);
    free(custom.column);
    return added;
}
