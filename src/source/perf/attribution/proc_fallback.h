/* Reads each thread's CPU time from /proc. This gives task rows without counts when switch records are unavailable. */
#ifndef MISSTOP_SOURCE_PERF_ATTRIBUTION_PROC_FALLBACK_H
#define MISSTOP_SOURCE_PERF_ATTRIBUTION_PROC_FALLBACK_H

#include "task_names.h"

/* Start from {0}. */
struct proc_fallback {
    struct idmap index;
    struct thread_time *entries;
};

/* Charges each thread's time since the last call to the CPU that it ran on last. `visit` may be NULL. */
void proc_fallback_collect(struct proc_fallback *fallback, struct task_names *names, task_sample_visitor *visit,
                           void *context);
void proc_fallback_free(struct proc_fallback *fallback);

#endif
