/* The self-test's parts: running the chases on a kind of core, and judging what was counted. */
#ifndef MISSTOP_DOCTOR_SELFTEST_SELFTEST_H
#define MISSTOP_DOCTOR_SELFTEST_SELFTEST_H

#include "count.h"
#include "doctor/chase/expect.h"
#include "misstop/table.h"

struct chase_result {
    struct chase_spec spec; /* its `bytes` are 0 if the chase was left out */
    struct table table;
    double loads_per_s;
};

/* All the chases on one kind of core. */
struct kind_results {
    const struct cpu *cpu;
    struct plan *plan;
    bool by_code; /* false where the source opens events by name */
    struct chase_result chases[DEPTHS];
};

struct score {
    int passed, failed; /* columns */
    int cache_columns;  /* how many of those are more than IPC */
};

/* Adds the table of expected against counted to `out`, and what a maintainer needs to `paste`. */
void selftest_compare(const struct kind_results *results, struct score *score, struct text *out, struct text *paste);

/* selftest_run, once the source is known to open events. */
int selftest_with(struct source *source, struct catalog *catalog, struct workload *workload);

#endif
