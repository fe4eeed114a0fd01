#include "allocate.h"

#include <errno.h>
#include <string.h>

enum { MAX_RETRIES = 2 };

static uint32_t lowest_bits(int count)
{
    return count >= MAX_COUNTERS ? UINT32_MAX : (UINT32_C(1) << count) - 1;
}

/* On AMD one class holds the core's counters, the L3's and the fabric's, and it claims six of the core's even where
 * there are four. */
static int core_counter_count(const struct hwpmc_driver *driver, const struct identity *identity)
{
    if (driver->general_class != PMC_CLASS_K8)
        return driver->general_count;
    return identity->family < 0x15 ? 4 : 6;
}

static uint32_t allowed_counters(const struct hwpmc_driver *driver, const struct core_kind *kind,
                                 const struct event *event)
{
    if (owner_is_shared(event->owner))
        return UINT32_MAX;
    /* Nothing is known of an event that the user names, and many of Intel's need one of the first four counters. */
    bool limits_unknown = event->type == CODE_BY_NAME && driver->general_class == PMC_CLASS_IAP;
    uint32_t present = lowest_bits(limits_unknown ? 4 : core_counter_count(driver, &kind->identity));
    return present & (kind->smt ? event->counters : event->counters_no_smt);
}

static bool is_first_sibling(const struct machine *machine, int id)
{
    const struct cpu *cpu = machine_cpu(machine, id);
    if (!cpu)
        return true;
    for (const struct cpu *other = machine->cpus; other < cpu; other++)
        if (other->core == cpu->core)
            return false;
    return true;
}

static void move_counter(struct allocation *allocation, int from, int to)
{
    struct allocated_counter pmc = allocation->pmcs[from];
    memmove(&allocation->pmcs[to + 1], &allocation->pmcs[to], (size_t)(from - to) * sizeof pmc);
    allocation->pmcs[to] = pmc;
}

/* The events that can use the fewest counters are allocated first. */
static void add_counter(struct allocation *allocation, const struct event *event, uint32_t allowed)
{
    int member = allocation->count++;
    allocation->pmcs[member] = (struct allocated_counter){.event = event, .member = member, .allowed = allowed};
    int place = member;
    while (place > 0 && __builtin_popcount(allocation->pmcs[place - 1].allowed) > __builtin_popcount(allowed))
        place--;
    move_counter(allocation, member, place);
}

void allocation_plan(struct allocation *allocation, const struct hwpmc_driver *driver, const struct machine *machine,
                     const struct target_spec *target, const struct event *const *events, int count)
{
    const struct core_kind *kind = &machine->kinds[target->kind];
    int cpu = target->self ? PMC_CPU_ANY : target->cpu;
    *allocation = (struct allocation){.driver = driver, .cpu = cpu, .own_half = UINT32_MAX};
    bool halved = false;
    for (int i = 0; i < count; i++) {
        add_counter(allocation, events[i], allowed_counters(driver, kind, events[i]));
        halved |= events[i]->halves;
    }
    /* These events leak into the sibling's counter of the same number (errata BJ122, BV98 and HSD29). hwpmc does
     * nothing about it, so each sibling keeps to its own half. */
    if (halved && kind->smt && target->owner == OWNER_CPU) {
        uint32_t lower = lowest_bits(driver->general_count / 2);
        allocation->own_half = is_first_sibling(machine, cpu) ? lower : ~lower;
        allocation->siblings_half = ~allocation->own_half;
    }
}

static bool suits(const struct hwpmc_driver *driver, pmc_id_t id, uint32_t allowed)
{
    if ((int)PMC_ID_TO_CLASS(id) != driver->general_class)
        return PMC_ID_TO_CLASS(id) == PMC_CLASS_IAF; /* libpmc's aliases can also lead to a clock */
    int counter = (int)PMC_ID_TO_ROWINDEX(id) - driver->first_row;
    return counter >= 0 && counter < MAX_COUNTERS && ((allowed >> counter) & 1);
}

/* From Skylake on, hwpmc ignores which counters an event may use. If it hands out a wrong one, we keep that allocated
 * and ask again, so that it hands out the next. */
static int take_one(const struct allocation *allocation, struct allocated_counter *pmc, uint32_t half)
{
    enum pmc_mode mode = allocation->cpu == PMC_CPU_ANY ? PMC_MODE_TC : PMC_MODE_SC;
    pmc_id_t passed_over[MAX_COUNTERS];
    int passed = 0, error = EINVAL;
    while (passed < MAX_COUNTERS) {
        if (pmc_allocate(pmc->event->name, mode, 0, allocation->cpu, &pmc->id, 0) != 0) {
            error = errno;
            break;
        }
        if (suits(allocation->driver, pmc->id, pmc->allowed & half)) {
            error = 0;
            break;
        }
        passed_over[passed++] = pmc->id;
    }
    while (passed > 0)
        pmc_release(passed_over[--passed]);
    return error;
}

static void release_first(const struct allocation *allocation, int count)
{
    for (int i = 0; i < count; i++)
        pmc_release(allocation->pmcs[i].id);
}

/* Up to Broadwell, hwpmc has counter constraints of its own, which the profiles do not know. So an event that finds its
 * only counter taken is allocated first in the next try. */
static int take_all(struct allocation *allocation, uint32_t half)
{
    for (int retries = 0;; retries++) {
        int taken = 0, error = 0;
        while (taken < allocation->count && (error = take_one(allocation, &allocation->pmcs[taken], half)) == 0)
            taken++;
        if (!error)
            return 0;
        release_first(allocation, taken);
        if (error != EINVAL)
            return error;
        if (taken == 0 || allocation->taken_before || retries == MAX_RETRIES)
            return EBUSY;
        move_counter(allocation, taken, 0);
    }
}

int allocation_take(struct allocation *allocation)
{
    /* A group is tried on one CPU and then used on all, so it must fit either half. */
    if (allocation->siblings_half && !allocation->taken_before) {
        int error = take_all(allocation, allocation->siblings_half);
        if (error)
            return error;
        allocation_release(allocation);
    }
    int error = take_all(allocation, allocation->own_half);
    allocation->taken_before |= !error;
    return error;
}

void allocation_release(const struct allocation *allocation)
{
    release_first(allocation, allocation->count);
}

int allocation_probe(const struct allocation *allocation, const struct allocated_counter *pmc)
{
    struct allocated_counter probe = *pmc;
    int error = take_one(allocation, &probe, UINT32_MAX);
    if (!error)
        pmc_release(probe.id);
    return error;
}
