/* The functions and lines of the demo's tasks, among which each task's events are shared out as if they were sampled.
 */
#ifndef MISSTOP_SOURCE_DEMO_MODELLED_CODE_H
#define MISSTOP_SOURCE_DEMO_MODELLED_CODE_H

#include "misstop/code.h"
#include "misstop/sampling.h"
#include "workload.h"

/* Start from {.plan, .sampled}. */
struct demo_sampling {
    struct sampling_plan plan;
    bool sampled[DEMO_EVENTS];
    /* Since the last collection; the last index is 1 for kernel mode. */
    double counts[DEMO_CPUS][DEMO_TASKS][2], seconds[DEMO_CPUS][DEMO_TASKS][2];
};

void demo_sampling_run(struct demo_sampling *sampling, const struct demo_activity *activities, enum mode mode,
                       double seconds);
struct code *demo_sampling_collect(struct demo_sampling *sampling);

#endif
