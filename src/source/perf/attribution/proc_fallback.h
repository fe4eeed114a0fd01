/* Who ran where, from /proc alone: all that can be said when counts cannot be attributed. */
#ifndef MISSTOP_SOURCE_PERF_ATTRIBUTION_PROC_FALLBACK_H
#define MISSTOP_SOURCE_PERF_ATTRIBUTION_PROC_FALLBACK_H

#include "task_names.h"

/* Start from {0}. */
struct census {
    struct idmap index;
    struct census_entry *entries;
};

/* Charges each thread's time since the last call to the CPU that it ran on last. `visit` may be NULL. */
void census_take(struct census *census, struct roster *roster, charge_visitor *visit, void *context);
void census_free(struct census *census);

#endif
