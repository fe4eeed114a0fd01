/* Counts the calling thread over a known number of loads, into a frame like the sampler's. */
#ifndef MISSTOP_DOCTOR_TALLY_H
#define MISSTOP_DOCTOR_TALLY_H

#include <stddef.h>
#include <stdint.h>

#include "misstop/frame.h"
#include "misstop/source.h"

/* What the self-test runs, behind an interface so that tests can supply a model. */
struct workload {
    struct clock *clock;
    uint64_t memory_bytes; /* the machine's */
    /* These two return 0 or an errno. */
    int (*pin)(struct workload *workload, int cpu);
    int (*open)(struct workload *workload, size_t bytes, bool *huge_pages);
    void (*run)(struct workload *workload, uint32_t loads);
    void (*close)(struct workload *workload);
};

/* The thread is pinned to this CPU, and the workload is open. */
struct bench {
    struct source *source;
    struct workload *workload;
    const struct cpu *cpu;
};

/* A bound plan whose groups were each seen to run, as far as any can. */
struct plan *tally_plan(const struct bench *bench, struct catalog *catalog, struct bits wanted);

/* Gives the groups turns for about `duration_ns`. The frame has one row, and its rates over *loads_per_s are
 * counts per load. */
struct frame *tally_count(const struct bench *bench, struct plan *plan, int64_t duration_ns, double *loads_per_s);

#endif
