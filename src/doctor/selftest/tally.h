/* Counts the calling thread over a known number of loads, into a frame like the sampler's. */
#ifndef MISSTOP_DOCTOR_SELFTEST_TALLY_H
#define MISSTOP_DOCTOR_SELFTEST_TALLY_H

#include <stdint.h>

#include "bench.h"
#include "misstop/frame.h"

/* A bound plan whose groups were each seen to run, as far as any can. */
struct plan *tally_plan(const struct bench *bench, struct catalog *catalog, struct bits wanted);

/* Gives the groups turns for about `duration_ns`. The frame has one row, and its rates over *loads_per_s are
 * counts per load. */
struct frame *tally_count(const struct bench *bench, struct plan *plan, int64_t duration_ns, double *loads_per_s);

#endif
