/* Writes each quantity out in events, and carries absences, marks and notes up from its parts. */
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/column.h"
#include "misstop/profile.h"

enum progress { UNTOUCHED, UNDER_WAY, DONE };

struct resolution {
    struct profile *profile;
    enum progress progress[MAX_QUANTITIES];
    bool located; /* the error already names the line at fault */
};

struct visit {
    struct resolution *resolution;
    struct quantity *quantity;
};

static bool resolve_quantity(struct resolution *resolution, int index, struct error *error);

const char *profile_standard_quantity(const char *name)
{
    for (const struct column *column = built_in_columns; column < built_in_columns + BUILT_IN_COLUMNS; column++) {
        if (column->numerator && text_same(column->numerator, name))
            return column->numerator;
        if (column->denominator && text_same(column->denominator, name))
            return column->denominator;
    }
    return NULL;
}

static void append_words(char **words, const char *more)
{
    if (!more || (*words && strstr(*words, more)))
        return;
    char *joined = *words ? xformat("%s %s", *words, more) : xstrdup(more);
    free(*words);
    *words = joined;
}

/* The formula is still read to its end, so that its other faults are found. */
static bool take_absent(struct quantity *quantity, const char *reason, struct formula *formula, struct error *error)
{
    if (!quantity->absent)
        quantity->absent = xstrdup(reason);
    return formula_add_event(formula, 0, error);
}

static bool take_part(const struct visit *visit, const struct quantity *part, struct formula *formula,
                      struct error *error)
{
    struct quantity *quantity = visit->quantity;
    if (!resolve_quantity(visit->resolution, (int)(part - visit->resolution->profile->quantities), error))
        return false;
    if (part->absent)
        return take_absent(quantity, part->absent, formula, error);
    quantity->marks |= part->marks;
    if (text_same(quantity->name, "l3_miss") && text_same(part->name, "l3_all_miss"))
        quantity->marks |= MARK_PREFETCHES;
    if (text_same(quantity->name, "stall_mem") && text_same(quantity->written, part->name) &&
        (text_same(part->name, "stall_queues") || text_same(part->name, "stall_l2")))
        quantity->marks |= MARK_LOWER_BOUND;
    append_words(&quantity->estimate, part->estimate);
    append_words(&quantity->proxy, part->proxy);
    append_words(&quantity->note, part->note);
    return formula_append(formula, &part->formula, error);
}

static bool unknown_name(const struct profile *profile, const char *name, struct error *error)
{
    struct speller speller = {.wrong = name};
    for (int i = 0; i < profile->event_count; i++)
        speller_offer(&speller, profile->events[i].name);
    for (int i = 0; i < profile->quantity_count; i++)
        speller_offer(&speller, profile->quantities[i].name);
    speller_fail(&speller, "event or quantity", error);
    return false;
}

static bool look_up(void *context, const char *name, struct formula *formula, struct error *error)
{
    const struct visit *visit = context;
    const struct profile *profile = visit->resolution->profile;
    const struct quantity *part = profile_find_quantity(profile, name);
    int event = profile_find_event(profile, name);
    /* A quantity may bear the name of the event that it is. */
    if (part && (part != visit->quantity || event < 0))
        return take_part(visit, part, formula, error);
    if (event >= 0 && profile->events[event].absent)
        return take_absent(visit->quantity, profile->events[event].absent, formula, error);
    if (event >= 0)
        return formula_add_event(formula, event, error);
    if (profile_standard_quantity(name))
        return take_absent(visit->quantity, profile_no_event(profile), formula, error);
    return unknown_name(profile, name, error);
}

enum owner quantity_owner(const struct profile *profile, const struct quantity *quantity)
{
    return profile->events[bits_next(formula_events(&quantity->formula), 0)].owner;
}

static bool check_events(const struct profile *profile, const struct quantity *quantity, struct error *error)
{
    struct bits events = formula_events(&quantity->formula);
    if (bits_empty(events))
        return FAIL(error, EXIT_USAGE, "the formula of '%s' uses no event, so it would measure nothing",
                    quantity->name);
    enum owner owner = quantity_owner(profile, quantity);
    BITS_EACH (event, events)
        if (profile->events[event].owner != owner)
            return FAIL(error, EXIT_USAGE,
                        "the formula of '%s' mixes the events of each %s with those of each %s; shared events need a "
                        "formula of their own",
                        quantity->name, owner_names[owner], owner_names[profile->events[event].owner]);
    return true;
}

static bool resolve_quantity(struct resolution *resolution, int index, struct error *error)
{
    struct quantity *quantity = &resolution->profile->quantities[index];
    if (resolution->progress[index] == DONE)
        return true;
    if (resolution->progress[index] == UNDER_WAY)
        return FAIL(error, EXIT_USAGE, "'%s' is defined in terms of itself", quantity->name);
    resolution->progress[index] = UNDER_WAY;
    formula_free(&quantity->formula);
    if (!quantity->written && !quantity->absent)
        quantity->absent = xstrdup(profile_no_event(resolution->profile));
    struct visit visit = {resolution, quantity};
    bool ok = quantity->absent || (formula_parse(quantity->written, look_up, &visit, &quantity->formula, error) &&
                                   (quantity->absent || check_events(resolution->profile, quantity, error)));
    if (!ok && !resolution->located) {
        error_prefix(error, "%s: ", quantity->origin ? quantity->origin : quantity->name);
        resolution->located = true;
    }
    if (!ok || quantity->absent)
        formula_free(&quantity->formula);
    quantity->marks |= (quantity->estimate ? MARK_ESTIMATE : 0) | (quantity->proxy ? MARK_PROXY : 0);
    resolution->progress[index] = DONE;
    return ok;
}

const char *profile_no_event(const struct profile *profile)
{
    return profile->fallback ? "this CPU model has no profile, so only events that are sure to be right are used"
                             : "this CPU has no event for it";
}

bool profile_resolve(struct profile *profile, struct error *error)
{
    struct resolution resolution = {.profile = profile};
    for (int i = 0; i < profile->quantity_count; i++)
        if (!resolve_quantity(&resolution, i, error))
            return false;
    return true;
}
