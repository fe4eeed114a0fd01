/* A machine whose numbers are simple enough to work out by hand, and the fake source set up for it. */
#ifndef MISSTOP_TESTS_TOY_H
#define MISSTOP_TESTS_TOY_H

#include "check.h"
#include "fake_source.h"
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
enum { TOY_CPUS = 4, TOY_COUNTERS = 4, TOY_TASK = FAKE_TID, BIG = 0, LITTLE = 1 };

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

enum toy_flag { TOY_HYBRID = 1, TOY_COUNTS_TASK = 2, TOY_SYSTEM_CLOCK = 4, TOY_CANNOT_MULTIPLEX = 8 };

/* Opens `fake` on the toy machine. Each event has a steady rate, which toy.c lists. */
void toy_open(unsigned flags);
void toy_close(void); /* fails if a group was left open */
struct sampler *toy_sampler(struct sampler_settings settings);

#endif
