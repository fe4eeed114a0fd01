/* Events that a hypervisor lets run and count nothing, judged against the events that must move with them. Pure. */
#ifndef MISSTOP_SAMPLER_SILENCED_H
#define MISSTOP_SAMPLER_SILENCED_H

#include "misstop/profile.h"

/* What was counted over some time and some CPUs. Start from {0}. */
struct event_counts {
    struct bits ran; /* the events that had counters */
    double counts[MAX_EVENTS];
};

/* What code that may fit in the L1D is taken to explain. */
enum l1d_fit {
    L1D_FIT_ASSUMED,  /* no misses at any level, unless misses of the level before were counted */
    L1D_FIT_POSSIBLE, /* the same, but only if the L1D's misses were counted too */
    L1D_FIT_EXCLUDED, /* nothing */
};

/* The events that are 0 although others show that they cannot be. `caution` multiplies the evidence that this takes. */
struct bits silenced_events(const struct profile *profile, const struct event_counts *seen, double caution,
                            enum l1d_fit fit);

#endif
