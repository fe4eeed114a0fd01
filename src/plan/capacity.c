/* Whether events can be seated on a core's counters. */
#include "misstop/plan.h"

struct capacity capacity_of(const struct profile *profile)
{
    return (struct capacity){profile, profile->smt ? profile->counters : profile->counters_no_smt, 0};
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

/* Bipartite matching: seats an event, moving others to counters that they can also use. */
static bool seat(uint32_t *seated, uint32_t wants, uint32_t *untried)
{
    for (int counter = 0; counter < MAX_COUNTERS && (wants & *untried); counter++) {
        if (!(wants & *untried & UINT32_C(1) << counter))
            continue;
        *untried &= ~(UINT32_C(1) << counter);
        if (!seated[counter] || seat(seated, seated[counter], untried)) {
            seated[counter] = wants;
            return true;
        }
    }
    return false;
}

int capacity_needed(const struct capacity *capacity, struct bits events)
{
    uint32_t seated[MAX_COUNTERS] = {0}, fixed_taken = capacity->fixed_taken;
    int general = 0;
    BITS_EACH (index, events) {
        const struct event *event = &capacity->profile->events[index];
        uint32_t fixed = event->fixed == NO_FIXED ? 0 : UINT32_C(1) << event->fixed, untried = UINT32_MAX;
        if (event->domain == DOMAIN_SOFTWARE)
            continue;
        if (fixed & ~fixed_taken)
            fixed_taken |= fixed;
        else if (seat(seated, capacity_counters_for(capacity->profile, event), &untried))
            general++;
        else
            return -1;
    }
    return general;
}

bool capacity_fits(void *capacity, struct bits events)
{
    const struct capacity *usable = capacity;
    const struct profile *profile = usable->profile;
    int limit = usable->general;
    BITS_EACH (index, events) {
        const struct event *event = &profile->events[index];
        if (event->pmu)
            limit = profile->shared_counters;
        else if (event->halves && profile->smt && limit > profile->counters / 2)
            limit = profile->counters / 2;
    }
    int needed = capacity_needed(usable, events);
    return needed >= 0 && needed <= limit;
}
