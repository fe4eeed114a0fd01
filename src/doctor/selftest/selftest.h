/* The self-test's parts: running the chases on a kind of core, and judging what was counted. */
#ifndef MISSTOP_DOCTOR_SELFTEST_SELFTEST_H
#define MISSTOP_DOCTOR_SELFTEST_SELFTEST_H

#include "expect.h"
#include "misstop/table.h"
#include "tally.h"

struct outcome {
    struct scene scene; /* its `bytes` are 0 if the chase was left out */
    struct table table;
    double loads_per_s;
};

/* All the chases on one kind of core. */
struct series {
    const struct cpu *cpu;
    struct plan *plan;
    bool by_code; /* false where the source opens events by name */
    struct outcome outcomes[DEPTHS];
};

struct score {
    int passed, failed; /* columns */
    int cache_columns;  /* how many of those are more than IPC */
};

/* Adds the table of expected against counted to `out`, and what a maintainer needs to `paste`. */
void series_judge(const struct series *series, struct score *score, struct text *out, struct text *paste);

/* selftest_run, once the source is known to open events. */
int selftest_with(struct source *source, struct catalog *catalog, struct workload *workload);

#endif
