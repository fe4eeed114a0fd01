/* A machine small enough to work out by hand, with a source and a clock for it. */
#ifndef MISSTOP_TESTS_TOY_H
#define MISSTOP_TESTS_TOY_H

#include "check.h"
#include "misstop/sampler.h"
#include "misstop/table.h"

/* Each is both an event's code and its index in the profile, which starts with the kernel's own events. */
enum toy_event {
    FAULTS = 2,
    CYCLES,
    INSTRUCTIONS,
    LOADS,
    MISS1,
    MISS2,
    MISS3,
    STALLS,
    SHARED_ALL,
    SHARED_MISS,
    TOY_EVENTS
};
enum { TOY_CPUS = 4, TOY_COUNTERS = 4, TOY_TASK = 77, BIG = 0, LITTLE = 1 };

/* Each CPU is a core. CPUs 0 and 1 have one L3, node and socket, and 2 and 3 another; on a hybrid machine those two
 * are LITTLE, and cannot count L3 misses. */
struct machine *toy_machine(bool hybrid);
struct catalog *toy_catalog(const struct machine *machine);

#define COLUMNS(...) toy_columns((const int[]){__VA_ARGS__, NO_COLUMN})
struct bits toy_columns(const int *columns);

#define assert_cell(found, expected, share)                    \
    do {                                                       \
        struct cell cell_ = (found);                           \
        assert_string_equal(status_names[cell_.status], "ok"); \
        assert_near(cell_.value, expected, share);             \
    } while (0)

#define assert_absent(found, why)                                           \
    do {                                                                    \
        struct cell cell_ = (found);                                        \
        assert_string_equal(status_names[cell_.status], status_names[why]); \
        assert_non_null(cell_.reason);                                      \
    } while (0)

/* Events a second on CPU 0, on each L3 and for the task; CPU n does n + 1 times as much. */
extern const double toy_rates[TOY_EVENTS];

/* As in Linux: a group is checked against an empty PMU when it opens, started groups that do not fit together take
 * turns of 4 ms, both clocks stop with the group, and a CPU that goes offline kills its groups for good. */
struct toy {
    struct source source;
    struct clock own_clock, *clock;
    struct catalog *catalog;
    int64_t now_ns, suspended_ns;

    /* For tests to change: */
    int held[TOY_CPUS];         /* counters in other hands; the task runs on those of CPU 0 */
    bool offline[TOY_CPUS];     /* through toy_plug */
    int64_t burst_ns, pause_ns; /* CPU 0 works and idles by turns */
    bool never_rotates;         /* the task is never running when the kernel's timer fires */
    int task_kind;              /* where the task runs; NOWHERE while it sleeps */

    /* For tests to look at: */
    struct toy_group *groups;
    int open_groups, open_shared_groups;
    bool crowded;           /* a started group had to wait for another */
    uint64_t cycles_read;   /* CPU 0's last total */
    atomic_int state_reads; /* one for each frame */
    uint64_t busy_ns[TOY_CPUS], online_ns[TOY_CPUS];
};

extern struct toy toy;

enum toy_flag { TOY_HYBRID = 1, TOY_FOLLOWS_TASK = 2, TOY_SYSTEM_CLOCK = 4, TOY_CANNOT_MULTIPLEX = 8 };

void toy_open(unsigned flags);
void toy_close(void); /* fails if a group was left open */
struct sampler *toy_sampler(struct sampler_settings settings);

void toy_pass(int64_t duration_ns); /* without a step of the sampler */
void toy_plug(int cpu, bool online);
void toy_suspend(int64_t duration_ns);

#endif
