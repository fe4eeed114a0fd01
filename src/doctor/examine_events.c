/* Runs the pointer chase on each kind of core, and turns silent events and counters into a problem. */
#include "examine.h"
#include "misstop/explain.h"
#include "misstop/integers.h"

static void chase_on_each_kind(struct examination *exam, struct source *source)
{
    /* The chase runs in user mode, whichever mode the doctor was asked about. */
    struct source *own = source_open_native(source->machine, MODE_USER);
    struct workload workload = real_workload();
    const struct catalog *catalog = exam->plan->catalog;
    for (int kind = 0; kind < catalog->kind_count; kind++) {
        struct pinned_thread thread = pin_to_kind(own, &workload, kind);
        exam->silences[kind] =
            thread.cpu ? silence_find(&thread, catalog->profiles[kind]) : (struct silence){.tried = true};
    }
    own->ops->destroy(own);
}

/* The columns that need a silent event on every kind of core that has them. */
static struct bits silenced_columns(const struct examination *exam)
{
    const struct catalog *catalog = exam->plan->catalog;
    struct bits silenced = {{0}}, working = {{0}};
    for (int kind = 0; kind < catalog->kind_count; kind++) {
        for (int column = 0; column < catalog->column_count; column++) {
            if (catalog_lacks(catalog, kind, column))
                continue;
            struct bits events = column_events(catalog->profiles[kind], &catalog->columns[column]);
            if (!bits_equal(events, bits_minus(events, exam->silences[kind].silent)))
                silenced = bits_with(silenced, column);
            else
                working = bits_with(working, column);
        }
    }
    return bits_minus(silenced, working);
}

static void add_kind(const struct catalog *catalog, int kind, struct text *out)
{
    if (catalog->kind_count > 1) {
        text_add(out, " (");
        text_add_clean(out, catalog->profiles[kind]->name, -1, false);
        text_add(out, ")");
    }
}

static void explain_silent_events(const struct examination *exam, struct problem *problem)
{
    const struct catalog *catalog = exam->plan->catalog;
    struct text list = {0};
    for (int kind = 0; kind < catalog->kind_count; kind++) {
        BITS_EACH (event, exam->silences[kind].silent) {
            text_add(&list, "\n  ");
            text_add_clean(&list, catalog->profiles[kind]->events[event].name, -1, false);
            add_kind(catalog, kind, &list);
        }
    }
    if (list.length) {
        text_add(&problem->cause,
                 "Silent events: these open and run, but count next to nothing during a\n"
                 "pointer chase that must move them.%s",
                 list.data);
        advise_on_silent_events(exam->plan->machine, &problem->remedy);
    }
    text_free(&list);
}

/* Silent counters that the sampler has found and avoids are left out, since they are reported as busy. */
static void explain_silent_counters(const struct examination *exam, struct problem *problem)
{
    int most = 0;
    for (int kind = 0; kind < exam->plan->catalog->kind_count; kind++)
        most = greater(most, exam->silences[kind].silent_counters - exam->capacities[kind].silent);
    if (!most)
        return;
    text_add(&problem->cause,
             "%sSilent counters: on %d of the counters, an event that counts elsewhere runs\n"
             "and stays at 0.",
             problem->cause.length ? "\n" : "", most);
    text_add(&problem->remedy, "%s", problem->remedy.length ? "\n" : "");
    advise_on_silent_counters(exam->plan->machine, &problem->remedy);
}

void examine_events(struct examination *exam, struct source *source)
{
    if (source->origin != ORIGIN_MEASURED || !exam->probes.self_hardware.opened)
        return;
    chase_on_each_kind(exam, source);
    exam->silenced = silenced_columns(exam);
    exam->counted = bits_minus(exam->counted, exam->silenced);

    struct problem problem = {0};
    explain_silent_events(exam, &problem);
    explain_silent_counters(exam, &problem);
    if (!problem.cause.length)
        return;
    /* This problem names the events, so it replaces the one from the sampler's tick. */
    text_free(&exam->problems[DIAGNOSIS_DEAD].cause);
    text_free(&exam->problems[DIAGNOSIS_DEAD].remedy);
    exam->problems[DIAGNOSIS_DEAD] = problem;
}
