#include "allocate.h"

#include <errno.h>
#include <string.h>

enum { MAX_PROMOTIONS = 2 };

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
    if (event->domain == DOMAIN_SHARED)
        return UINT32_MAX;
    /* Nothing is known of an event that the user names, and many of Intel's need one of the first four counters. */
    bool wary = event->type == CODE_BY_NAME && driver->general_class == PMC_CLASS_IAP;
    uint32_t present = lowest_bits(wary ? 4 : core_counter_count(driver, &kind->identity));
    return present & (kind->smt ? event->counters : event->counters_no_smt);
}

static bool is_first_sibling(const struct machine *machine, int id)
{
    const struct cpu *cpu = machine_cpu(machine, id);
    for (const struct cpu *other = machine->cpus; cpu && other < cpu; other++)
        if (other->core == cpu->core)
            return false;
    return true;
}

static void move_seat(struct seating *seating, int from, int to)
{
    struct seat seat = seating->seats[from];
    memmove(&seating->seats[to + 1], &seating->seats[to], (size_t)(from - to) * sizeof seat);
    seating->seats[to] = seat;
}

/* The events with the least choice ask first. */
static void add_seat(struct seating *seating, const struct event *event, uint32_t allowed)
{
    int member = seating->count++;
    seating->seats[member] = (struct seat){.event = event, .member = member, .allowed = allowed};
    int place = member;
    while (place > 0 && __builtin_popcount(seating->seats[place - 1].allowed) > __builtin_popcount(allowed))
        place--;
    move_seat(seating, member, place);
}

void seating_plan(struct seating *seating, const struct hwpmc_driver *driver, const struct machine *machine,
                  const struct target *target, const struct event *const *events, int count)
{
    const struct core_kind *kind = &machine->kinds[target->kind];
    int cpu = target->type == TARGET_SELF ? PMC_CPU_ANY : target->cpu;
    *seating = (struct seating){.driver = driver, .cpu = cpu, .own_half = UINT32_MAX};
    bool halved = false;
    for (int i = 0; i < count; i++) {
        add_seat(seating, events[i], allowed_counters(driver, kind, events[i]));
        halved |= events[i]->halves;
    }
    /* These events leak into the sibling's counter of the same number (errata BJ122, BV98 and HSD29). hwpmc does
     * nothing about it, so each sibling keeps to its own half. */
    if (halved && kind->smt && target->type == TARGET_CPU) {
        uint32_t lower = lowest_bits(driver->general_count / 2);
        seating->own_half = is_first_sibling(machine, cpu) ? lower : ~lower;
        seating->siblings_half = ~seating->own_half;
    }
}

static bool suits(const struct hwpmc_driver *driver, pmc_id_t id, uint32_t allowed)
{
    if ((int)PMC_ID_TO_CLASS(id) != driver->general_class)
        return PMC_ID_TO_CLASS(id) == PMC_CLASS_IAF; /* libpmc's aliases can also lead to a clock */
    int counter = (int)PMC_ID_TO_ROWINDEX(id) - driver->first_row;
    return counter >= 0 && counter < MAX_COUNTERS && ((allowed >> counter) & 1);
}

/* From Skylake on, hwpmc knows of no event that needs a certain counter. Holding each wrong one gets the next. */
static int take_one(const struct seating *seating, struct seat *seat, uint32_t half)
{
    enum pmc_mode mode = seating->cpu == PMC_CPU_ANY ? PMC_MODE_TC : PMC_MODE_SC;
    pmc_id_t passed_over[MAX_COUNTERS];
    int passed = 0, error = EINVAL;
    while (passed < MAX_COUNTERS) {
        if (pmc_allocate(seat->event->name, mode, 0, seating->cpu, &seat->id, 0) != 0) {
            error = errno;
            break;
        }
        if (suits(seating->driver, seat->id, seat->allowed & half)) {
            error = 0;
            break;
        }
        passed_over[passed++] = seat->id;
    }
    while (passed > 0)
        pmc_release(passed_over[--passed]);
    return error;
}

static void release_first(const struct seating *seating, int count)
{
    for (int i = 0; i < count; i++)
        pmc_release(seating->seats[i].id);
}

/* Up to Broadwell, hwpmc has limits of its own that no profile knows. An event that finds its only counter taken
 * asks first the next time. */
static int take_all(struct seating *seating, uint32_t half)
{
    for (int promotions = 0;; promotions++) {
        int taken = 0, error = 0;
        while (taken < seating->count && (error = take_one(seating, &seating->seats[taken], half)) == 0)
            taken++;
        if (!error)
            return 0;
        release_first(seating, taken);
        if (error != EINVAL)
            return error;
        if (taken == 0 || seating->proven || promotions == MAX_PROMOTIONS)
            return EBUSY;
        move_seat(seating, taken, 0);
    }
}

int seating_take(struct seating *seating)
{
    /* A group is tried on one CPU and then used on all, so it must fit either half. */
    if (seating->siblings_half && !seating->proven) {
        int error = take_all(seating, seating->siblings_half);
        if (error)
            return error;
        seating_release(seating);
    }
    int error = take_all(seating, seating->own_half);
    seating->proven |= !error;
    return error;
}

void seating_release(const struct seating *seating)
{
    release_first(seating, seating->count);
}

int seating_probe(const struct seating *seating, const struct seat *seat)
{
    struct seat trial = *seat;
    int error = take_one(seating, &trial, UINT32_MAX);
    if (!error)
        pmc_release(trial.id);
    return error;
}
