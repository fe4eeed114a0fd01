/* Running a chase on one CPU, and counting the calling thread there. The doctor and the self-test share this. */
#ifndef MISSTOP_DOCTOR_CHASE_WORKLOAD_H
#define MISSTOP_DOCTOR_CHASE_WORKLOAD_H

#include <stddef.h>
#include <stdint.h>

#include "chase.h"
#include "expect.h"
#include "misstop/source.h"

/* The chase, behind an interface so that tests can supply a model. */
struct workload {
    struct clock *clock;
    uint64_t memory_bytes; /* the machine's */
    /* These two return 0 or an errno. */
    int (*pin)(struct workload *workload, int cpu);
    int (*open)(struct workload *workload, size_t bytes, bool *huge_pages);
    void (*run)(struct workload *workload, uint32_t loads);
    void (*close)(struct workload *workload);
};

struct real_workload {
    struct workload workload;
    struct chase chase;
};

struct real_workload real_workload(void);

/* The thread is pinned to this CPU. */
struct pinned_thread {
    struct source *source;
    struct workload *workload;
    const struct cpu *cpu;
};

/* Pins the thread to the last CPU of the kind that it may use, as the first ones take most of the interrupts.
 * `cpu` is NULL if it may use none. */
struct pinned_thread pin_to_kind(struct source *source, struct workload *workload, int kind);

/* The chase that is served at this depth on the bench's CPU. */
struct chase_spec pinned_chase_spec(const struct pinned_thread *thread, enum depth depth);

/* Opens a group on the calling thread. The indices are into the profile's events, and may repeat. */
counters *pinned_open_group(const struct pinned_thread *thread, const struct profile *profile, const int *indices,
                            int count, struct open_failure *failure);

#endif
