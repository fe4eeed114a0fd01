/* Tries the counters, for the doctor's report and for its short form. */
#ifndef MISSTOP_DOCTOR_EXAMINE_H
#define MISSTOP_DOCTOR_EXAMINE_H

#include <stdbool.h>

#include "misstop/planner.h"
#include "misstop/table.h"
#include "os.h"
#include "silence.h"

struct examination {
    struct open_probes probes;
    struct problem problems[DIAGNOSES];
    struct plan *plan;                     /* the sampler's, or an untried one if nothing was measured */
    bool measured;                         /* the sampler ran, so the fields below are set */
    struct capacity capacities[MAX_KINDS]; /* by kind of core */
    struct table table;                    /* one tick, by CPU */
    struct bits counted;                   /* the columns that had a value on some CPU */
    struct silence silences[MAX_KINDS];    /* by kind of core; set by examine_events */
    struct bits silenced;                  /* the columns that need a silent event on every kind of core */
};

/* Opens events to find the obstacles. If there are none, and the source counts CPUs, it counts for a moment. */
void examine(struct examination *exam, struct source *source, struct catalog *catalog, enum mux mux,
             struct bits wanted);

/* Runs a pointer chase to learn which events really count. It leaves the thread pinned to a CPU. */
void examine_events(struct examination *exam, struct source *source);

void examination_free(struct examination *exam);

static inline bool examination_found(const struct examination *exam, enum diagnosis diagnosis)
{
    return exam->problems[diagnosis].cause.length > 0;
}

bool examination_counts_no_cache(const struct examination *exam);

/* False if the profile gives only an upper limit: it is a fallback, or names the most that its architecture allows. */
bool knows_counter_count(const struct profile *profile);

/* The cell that best says why a column was not counted; NULL if there are no CPUs. */
const struct cell *examination_failure(const struct examination *exam, int column);

/* The columns among these that need hardware counters, other than those that are always on, such as IPC. */
struct bits cache_columns(const struct catalog *catalog, struct bits columns);

/* The columns among these that the plan can count on some kind of core. */
struct bits available_columns(const struct plan *plan, struct bits columns);

struct open_probes open_probes_run(struct source *source, const struct catalog *catalog);

/* Adds the cause and the remedy, and a final newline. */
void problem_format(const struct problem *problem, struct text *out);

/* Adds the ways to use misstop in spite of the obstacles. */
void alternatives_format(const struct open_probes *probes, struct text *out);

static inline const char *plural(int count)
{
    return count == 1 ? "" : "s";
}

/* Adds the lines about the CPU, its caches and nodes, and the hypervisor. */
void describe_machine(const struct machine *machine, struct text *report);

/* Adds "vendor family 6 model 0x3a stepping 9", in the vendor's own terms. */
void identity_format(const struct identity *identity, struct text *out);

#endif
