/* Counts the calling thread over a known number of loads, into a frame like the sampler's. */
#ifndef MISSTOP_DOCTOR_SELFTEST_COUNT_H
#define MISSTOP_DOCTOR_SELFTEST_COUNT_H

#include <stdint.h>

#include "doctor/chase/workload.h"
#include "misstop/frame.h"

/* A bound plan whose groups were each seen to run, as far as any can. */
struct plan *selftest_plan(const struct pinned_thread *thread, struct catalog *catalog, struct bits wanted);

/* Gives the groups turns for about `duration_ns`. The frame has one row, and its rates over *loads_per_s are
 * counts per load. */
struct frame *selftest_count(const struct pinned_thread *thread, struct plan *plan, int64_t duration_ns,
                             double *loads_per_s);

#endif
