/* Runs the pointer chase on one CPU, and counts the calling thread there. */
#ifndef MISSTOP_DOCTOR_CHASE_WORKLOAD_H
#define MISSTOP_DOCTOR_CHASE_WORKLOAD_H

#include <stddef.h>
#include <stdint.h>

#include "chase.h"
#include "expect.h"
#include "misstop/source.h"

/* The loads between two looks at the clock. They are so many that an event still passes for live if the host takes the
 * CPU away for half a second while it is counted. */
enum { BATCH_LOADS = 20000 };

/* The chase, behind an interface so that tests can supply a model. */
struct workload {
    struct clock *clock;
    uint64_t memory_bytes; /* the machine's */
    /* These two return 0 or an errno. */
    int (*pin)(int cpu);
    int (*open)(struct chase *chase, size_t bytes);
    void (*run)(struct chase *chase, uint32_t loads);
    void (*close)(struct chase *chase);
    struct chase chase; /* the one that is open */
};

struct workload real_workload(void);

/* The calling thread, pinned to one CPU, with the source that counts it. */
struct pinned_thread {
    struct source *source;
    struct workload *workload;
    const struct cpu *cpu;
};

/* Pins the thread to the last CPU of this kind that it may use, since the first ones take most of the interrupts. `cpu`
 * is NULL if it may use none. */
struct pinned_thread pin_to_kind(struct source *source, struct workload *workload, int kind);

/* Describes the chase whose loads are served at this depth on the thread's CPU. */
struct chase_spec pinned_chase_spec(const struct pinned_thread *thread, enum depth depth);

/* Opens a group on the calling thread. The indices are into the profile's events, and may repeat. */
counters *pinned_open_group(const struct pinned_thread *thread, const struct profile *profile, const int *indices,
                            int count, struct open_failure *failure);

/* Runs the chase with a group of these events, until the group has been on the counters for `running_ns` or has been
 * enabled for `enabled_ns`. Returns zeros if it could not be opened, started or read. */
struct totals pinned_count(const struct pinned_thread *thread, const struct profile *profile, const int *indices,
                           int count, uint64_t running_ns, uint64_t enabled_ns);

#endif
