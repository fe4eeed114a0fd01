/* Samples events and counts them by function and line. A thread of its own names the samples, since reading symbols
 * can take longer than a tick. */
#ifndef MISSTOP_SOURCE_PERF_SAMPLING_PERF_SAMPLING_H
#define MISSTOP_SOURCE_PERF_SAMPLING_PERF_SAMPLING_H

#include "sample_events.h"

struct perf_sampling;

/* These implement the source's operations of the same names. *sampling is NULL while it is stopped. `partial` is why
 * the source knows that some work is missing, or NULL. */
bool perf_sampling_start(struct perf_sampling **sampling, const struct source *source, const struct sampling_plan *plan,
                         struct sampled_places places, struct error *error);
void perf_sampling_drain(struct perf_sampling *sampling); /* NULL does nothing */
struct code *perf_sampling_collect(struct perf_sampling *sampling, int64_t patience_ns, const char *partial);
void perf_sampling_stop(struct perf_sampling **sampling);

#endif
