/* Chooses the size of each chase, and gives the values that a correct profile must then count. It does no I/O. */
#ifndef MISSTOP_DOCTOR_CHASE_EXPECT_H
#define MISSTOP_DOCTOR_CHASE_EXPECT_H

#include <stdbool.h>
#include <stdint.h>

#include "misstop/column.h"
#include "misstop/profile.h"

/* Where a chase's loads are served. The first three are also the levels of cache. */
enum depth { DEPTH_L1D, DEPTH_L2, DEPTH_L3, DEPTH_RAM, DEPTHS };

extern const char *const depth_names[DEPTHS];

/* The caches of the CPU that runs the chase. */
struct caches {
    const uint64_t *bytes; /* by level; 0 if unknown */
    bool lacks_l3;
};

struct chase_spec {
    struct caches caches;
    bool guest; /* cache sizes may be invented, and other guests share the L3 */
    enum depth depth;
    uint64_t bytes;
    bool huge_pages;
};

/* A size that fits the cache at this depth and overflows the levels before it. It is 0 if there is no such size. */
uint64_t chase_bytes(const struct caches *caches, bool guest, enum depth depth, uint64_t memory_bytes);

struct range {
    double low, high;
};

/* The range in which a column's value must lie, or false if this chase does not test it. Rates are per 100 loads,
 * bytes are per load, and a latency is a percentage of the time of one step. */
bool expected_range(const struct chase_spec *spec, const struct profile *profile, const struct column *column,
                    struct range *range);

/* Whether the chase must make this quantity count. */
bool expects_counts(const struct chase_spec *spec, const struct profile *profile, const char *quantity);

#endif
