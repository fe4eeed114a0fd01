/* For a source that takes only its own names for events: each of a profile's events becomes a sum of those. */
#include <stdlib.h>
#include <string.h>

#include "loader.h"
#include "misstop/alloc.h"

struct renaming_visit {
    struct renaming *renaming;
    const struct profile *profile;
};

static bool take_line(void *context, const struct ini_entry *entry, struct error *error)
{
    const struct renaming_visit *visit = context;
    int event = profile_find_event(visit->profile, entry->key);
    if (!text_same(entry->section, "events") || event < 0)
        return FAIL(error, EXIT_USAGE, "'%s' is not in [events], or the profile has no such event", entry->key);
    xreplace(&visit->renaming->formulas[event], entry->value);
    return true;
}

bool renaming_read(struct renaming *renaming, const struct application *applied, const struct event_names *names,
                   struct error *error)
{
    BITS_EACH (event, applied->events)
        xreplace(&renaming->formulas[event], NULL);
    const struct embedded *file = embedded_find(names->files, applied->document->name);
    struct renaming_visit visit = {renaming, applied->profile};
    return !file || inifile_parse(file->name, file->text, strlen(file->text), take_line, &visit, error);
}

void renaming_free(struct renaming *renaming)
{
    for (int i = 0; i < MAX_EVENTS; i++)
        xreplace(&renaming->formulas[i], NULL);
}

struct substitution {
    struct profile *profile;
    int original;
    struct bits *named; /* the events that the source knows by their names */
};

static bool add_named_event(void *context, const char *name, struct formula *formula, struct error *error)
{
    const struct substitution *substitution = context;
    struct profile *profile = substitution->profile;
    int index = profile_find_event(profile, name);
    if (index < 0 || (index != substitution->original && profile->events[index].absent)) {
        struct event *event = profile_add_event(profile, name, error);
        if (!event)
            return false;
        const struct event *original = &profile->events[substitution->original];
        *event = (struct event){.name = event->name,
                                .owner = original->owner,
                                .software = original->software,
                                .code = original->code,
                                .counters = original->counters,
                                .counters_no_smt = original->counters_no_smt,
                                .fixed = original->fixed,
                                .halves = original->halves};
        xreplace(&event->pmu, original->pmu);
        xreplace(&event->advertised, original->advertised);
        xreplace(&event->errata, original->errata);
        index = (int)(event - profile->events);
    }
    *substitution->named = bits_with(*substitution->named, index);
    return formula_add_event(formula, index, error);
}

/* A quantity of the event's name stands in for it in every formula. */
static bool substitute(struct substitution *substitution, const char *written, struct error *error)
{
    struct formula formula = {0};
    struct profile *profile = substitution->profile;
    int first_new = profile->event_count;
    bool ok = formula_parse(written, add_named_event, substitution, &formula, error);
    /* A term of a sum has the original's event select, and a unit mask of its own. */
    if (formula.count > 1)
        for (int i = first_new; i < profile->event_count; i++)
            xreplace(&profile->events[i].masks, profile->events[substitution->original].name);
    bool same = ok && formula.count == 1 && formula.nodes[0].event == substitution->original;
    formula_free(&formula);
    const char *name = profile->events[substitution->original].name;
    struct quantity *quantity = ok && !same ? profile_add_quantity(profile, name, error) : NULL;
    if (quantity)
        xreplace(&quantity->written, written);
    return same || quantity;
}

/* What follows "none", or NULL if the formula is something else. */
static const char *after_none(const char *written)
{
    size_t length = strlen("none");
    bool none = strncmp(written, "none", length) == 0 && (!written[length] || written[length] == ' ');
    return none ? written + length + strspn(written + length, " ") : NULL;
}

static void mark_unnamed(struct event *event, const char *written, const struct event_names *names)
{
    const char *reason = written ? after_none(written) : NULL;
    if (!event->absent)
        event->absent =
            reason && *reason ? xstrdup(reason) : xformat("%s has no name for %s", names->source, event->name);
}

bool renaming_apply(const struct renaming *renaming, struct profile *profile, const struct event_names *names,
                    struct error *error)
{
    int count = profile->event_count;
    struct bits named = {{0}};
    for (int i = 0; i < count; i++) {
        const char *written = renaming->formulas[i];
        struct substitution substitution = {profile, i, &named};
        if (written && !after_none(written) && !profile->events[i].absent &&
            !substitute(&substitution, written, error)) {
            error_prefix(error, "%s's name for %s: ", names->source, profile->events[i].name);
            return false;
        }
    }
    for (int i = 0; i < count; i++)
        if (!bits_has(named, i))
            mark_unnamed(&profile->events[i], renaming->formulas[i], names);
    return true;
}
