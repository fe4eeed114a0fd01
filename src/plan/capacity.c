/* Whether events can be assigned to a PMU's counters, given the constraints of each. */
#include "misstop/planner.h"

struct capacity capacity_of(const struct profile *profile)
{
    return (struct capacity){.profile = profile,
                             .general = profile->smt ? profile->counters : profile->counters_no_smt};
}

static uint32_t first_counters(int count)
{
    return count >= MAX_COUNTERS ? UINT32_MAX : (UINT32_C(1) << count) - 1;
}

uint32_t capacity_counters_for(const struct profile *profile, const struct event *event)
{
    return (profile->smt ? event->counters : event->counters_no_smt) &
           first_counters(event->pmu ? profile->shared_counters : capacity_of(profile).general);
}

/* A mask of counters has the general counters in its low half, and the fixed ones in its high half. */
enum { ALL_COUNTERS = 2 * MAX_COUNTERS };

/* Bipartite matching: assigns an event to a counter, moving others to counters that they can also use. */
static bool assign(uint64_t assigned[ALL_COUNTERS], uint64_t wants, uint64_t *untried)
{
    while (wants & *untried) {
        int counter = __builtin_ctzll(wants & *untried);
        *untried &= ~(UINT64_C(1) << counter);
        if (!assigned[counter] || assign(assigned, assigned[counter], untried)) {
            assigned[counter] = wants;
            return true;
        }
    }
    return false;
}

struct assignment {
    uint64_t assigned[ALL_COUNTERS];
    uint32_t fixed_wanted;
    int count;
};

static bool assign_all(const struct capacity *capacity, struct bits events, struct assignment *assignment)
{
    BITS_EACH (index, events) {
        const struct event *event = &capacity->profile->events[index];
        if (event->software)
            continue;
        uint32_t fixed = event->fixed == NO_FIXED ? 0 : (UINT32_C(1) << event->fixed) & ~capacity->fixed_taken;
        uint64_t untried = UINT64_MAX;
        if (!assign(assignment->assigned,
                    (uint64_t)fixed << MAX_COUNTERS | capacity_counters_for(capacity->profile, event), &untried))
            return false;
        assignment->fixed_wanted |= fixed;
        assignment->count++;
    }
    return true;
}

/* The sampled events, if these use the same counters. */
static struct bits sampled_beside(const struct capacity *capacity, struct bits events)
{
    BITS_EACH (index, events)
        if (event_on_core(&capacity->profile->events[index]))
            return capacity->sampled;
    return (struct bits){{0}};
}

int capacity_needed(const struct capacity *capacity, struct bits events)
{
    struct assignment assignment = {0};
    if (!assign_all(capacity, events, &assignment) ||
        !assign_all(capacity, sampled_beside(capacity, events), &assignment))
        return -1;
    /* Whichever assignment was found, an event can still move to each fixed counter that it left empty. */
    return assignment.count - __builtin_popcount(assignment.fixed_wanted);
}

int capacity_order(const struct profile *profile, struct bits events, int ordered[MAX_EVENTS])
{
    int count = 0;
    BITS_EACH (event, events) {
        uint32_t counters = capacity_counters_for(profile, &profile->events[event]);
        int place = count++;
        for (; place > 0; place--) {
            if (capacity_counters_for(profile, &profile->events[ordered[place - 1]]) <= counters)
                break;
            ordered[place] = ordered[place - 1];
        }
        ordered[place] = event;
    }
    return count;
}

/* Every kernel knows the fixed counters' events, and assigns them after the others. */
static bool fits_in_order(const struct profile *profile, struct bits events)
{
    int ordered[MAX_EVENTS], count = capacity_order(profile, events, ordered), counter = 0;
    for (int i = 0; i < count; i++) {
        const struct event *event = &profile->events[ordered[i]];
        if (!event_on_core(event) || event->fixed != NO_FIXED)
            continue;
        if (!(capacity_counters_for(profile, event) >> counter++ & 1))
            return false;
    }
    return true;
}

bool capacity_fits(const struct capacity *capacity, struct bits events)
{
    for (int i = 0; i < capacity->misfit_count; i++)
        if (bits_within(capacity->misfits[i], events))
            return false;
    const struct profile *profile = capacity->profile;
    int limit = capacity->general;
    BITS_EACH (index, bits_union(events, sampled_beside(capacity, events))) {
        const struct event *event = &profile->events[index];
        if (event->pmu)
            limit = profile->shared_counters;
        else if ((event->halves || capacity->halved) && profile->smt && limit > profile->counters / 2)
            limit = profile->counters / 2;
    }
    int needed = capacity_needed(capacity, events);
    return needed >= 0 && needed <= limit && (!capacity->in_order || fits_in_order(profile, events));
}
