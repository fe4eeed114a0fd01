/* A `struct source` and a clock for tests that run in one process. Each test says what the PMU is like and what its
 * events count.
 *
 * It behaves as Linux does: a group is checked against an empty PMU when it opens, started groups that do not fit
 * together rotate every 4 ms, time_enabled and time_running both stop with the group, and a CPU that goes offline
 * kills its groups for good. If `source.multiplexes` is false it behaves as hwpmc does instead, and refuses with EBUSY
 * to start a second group on a PMU. */
#ifndef MISSTOP_TESTS_FAKE_SOURCE_H
#define MISSTOP_TESTS_FAKE_SOURCE_H

#include <stdatomic.h>

#include "misstop/source.h"

enum { FAKE_MAX_CPUS = 8, FAKE_TID = 77 };

struct fake_settings {
    int counters; /* of each PMU */
    /* The counters that can count the event, one bit for each. NULL means that all can. */
    uint32_t (*counters_for)(const struct event *event);
    /* Events per second while the target works. `counter` is NOWHERE for a software event. */
    double (*rate)(const struct target_spec *target, const struct event *event, int counter);
    bool cannot_multiplex;
    bool counts_task;  /* it counts thread FAKE_TID in place of the CPUs */
    bool self_only;    /* as without privileges: any target but the calling thread gets EACCES */
    bool system_clock; /* time passes by itself */
};

struct fake_source {
    struct source source;
    struct clock *clock;
    int64_t now_ns;

    /* Tests may change these at any time. */
    int held[FAKE_MAX_CPUS];    /* counters that another user has pinned */
    int task_cpu;               /* where FAKE_TID or the calling thread runs; NOWHERE while it sleeps */
    int64_t burst_ns, pause_ns; /* if set, CPU 0 alternates between working and idling */
    bool never_rotates;         /* as when a task is never running at the moment when the kernel's timer fires */

    /* Tests may read these. */
    int open_groups, open_shared_groups;
    bool overcommitted;                     /* a group was started while others had the counters that it needed */
    struct totals last_read[FAKE_MAX_CPUS]; /* from any group whose owner is that CPU */
    atomic_int state_reads;                 /* calls of cpu_states, of which the sampler makes one for each frame */
};

extern struct fake_source fake;

/* Resets `fake`. The machine stays the caller's, and each CPU's id must be its index. */
void fake_open(struct machine *machine, struct fake_settings settings);

void fake_advance(int64_t duration_ns); /* lets time pass, if the duration is positive */
void fake_set_online(int cpu, bool online);
void fake_suspend(int64_t duration_ns);

#endif
