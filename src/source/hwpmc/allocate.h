/* Allocates the right counters from hwpmc, which hands out the first free counter that it believes will do. */
#ifndef MISSTOP_SOURCE_HWPMC_ALLOCATE_H
#define MISSTOP_SOURCE_HWPMC_ALLOCATE_H

#include <pmc.h>

#include "misstop/hwpmc.h"
#include "misstop/source.h"

struct allocated_counter {
    const struct event *event;
    int member;       /* its place in the group */
    uint32_t allowed; /* the general counters that count it correctly */
    pmc_id_t id;      /* while taken */
};

struct allocation {
    const struct hwpmc_driver *driver;
    int cpu;                          /* or PMC_CPU_ANY, for this process */
    uint32_t own_half, siblings_half; /* of the general counters; all, and none, unless the group is halved */
    bool taken_before;                /* the counters have been allocated at least once */
    struct allocated_counter pmcs[MAX_GROUP_EVENTS]; /* in the order of allocation */
    int count;
};

void allocation_plan(struct allocation *allocation, const struct hwpmc_driver *driver, const struct machine *machine,
                     const struct target_spec *target, const struct event *const *events, int count);

/* Allocates a counter for every event, or for none. Returns 0 or an errno: EBUSY if they do not fit. */
int allocation_take(struct allocation *allocation);
void allocation_release(const struct allocation *allocation);

/* Allocates a counter for one event alone and releases it. Returns 0 or libpmc's errno, which is EINVAL both for an
 * unknown name and when no counter is left. */
int allocation_probe(const struct allocation *allocation, const struct allocated_counter *pmc);

enum name_check {
    NAME_RIGHT,
    NAME_WRONG,    /* it would count something else */
    NAME_UNLISTED, /* not in the CPU's table: one of libpmc's older names, or no name at all */
};

/* Compares the code that libpmc would program for an event's name with the code in the profile. */
enum name_check verify_name(const struct event *event, const struct identity *identity);

#endif
