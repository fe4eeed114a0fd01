/* Events that a hypervisor lets run and count nothing, judged against the events that must move with them. Pure. */
#ifndef MISSTOP_SAMPLER_SILENCED_H
#define MISSTOP_SAMPLER_SILENCED_H

#include "misstop/profile.h"

/* What was counted over some time and some CPUs. Start from {0}. */
struct event_counts {
    struct bits ran; /* the events that had counters */
    double counts[MAX_EVENTS];
};

/* The events that are 0 although others show that they cannot be. `caution` multiplies the evidence that this takes.
 * Without `l1d_must_miss`, code that fits in the L1D is taken to explain no misses at any level. */
struct bits silenced_events(const struct profile *profile, const struct event_counts *seen, double caution,
                            bool l1d_must_miss);

#endif
