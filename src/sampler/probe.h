/* Probes find out which groups can run on one kind of core. A group may open and never be scheduled, so only
 * time_running proves that it fits. */
#ifndef MISSTOP_SAMPLER_PROBE_H
#define MISSTOP_SAMPLER_PROBE_H

#include "misstop/planner.h"
#include "misstop/source.h"

enum outcome {
    OUTCOME_RAN,
    OUTCOME_STARVED,  /* it opened, and got no counters */
    OUTCOME_REJECTED, /* it did not open, or the source saw at once that it has no counter for it */
};

struct probes {
    struct source *source;
    struct clock *clock;
    const struct profile *profile;
    struct text *notices;
    struct target_spec spec;    /* where the probes run */
    bool open_only;             /* we cannot make a thread run on this kind of core, so groups are only opened */
    bool isolated[OWNER_COUNT]; /* opening an event of this owner there would interrupt an isolated CPU */
    counters *reservation;      /* a stopped event that keeps the PMU reserved between probes; or NULL */
    struct bits sampled;        /* the events for which counters are kept free */
    int64_t patience_ns;
    struct totals totals;        /* of the last probe that ran */
    struct open_failure failure; /* of the last rejection */

    /* What has been learnt: */
    bool measured;
    struct capacity capacity;
    int ceiling; /* of general counters, once a group has starved within the capacity */
    bool held;   /* others hold counters, and may free them */
    char *refusals[MAX_EVENTS];
    struct bits *misfits; /* the smallest sets that do not run; a set of one event is short of a free counter */
    int misfit_count;
};

void probes_free(struct probes *probes);

/* Tries a list of events, which may repeat, and waits up to `patience_ns` for them to run. */
enum outcome probe_run(struct probes *probes, const int *events, int count, int64_t patience_ns);

/* How long one event alone may have to wait behind other users' groups. */
#define LONG_PATIENCE_NS (150 * NS_PER_MS)

/* Sets `capacity` and `held`. */
void probes_measure(struct probes *probes);

/* Whether more runs now than when it was measured. It does not wait. */
bool probes_see_more(struct probes *probes);

/* Makes the next plan measure again. */
void probes_forget(struct probes *probes);

/* The measured capacity, less what starving groups have taught. */
struct capacity probes_capacity(const struct probes *probes);

/* Packs one kind's groups, smaller and smaller until each has been seen to run. */
void probes_plan(struct probes *probes, struct plan *plan, int kind);

/* Adds "cannot VERB EVENT on CPU N: cause". */
void describe_failure(struct text *out, const char *verb, const char *event, const struct target_spec *spec, int error);

#endif
