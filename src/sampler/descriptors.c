/* How many file descriptors the plan needs, and whether RLIMIT_NOFILE allows them. */
#include <limits.h>
#include <sys/resource.h>

#include "state.h"

enum { OTHER_DESCRIPTORS = 24 };

void descriptors_raise_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < limit.rlim_max) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static int descriptors_for(const struct sampler *sampler, const struct target *target)
{
    if (!target->counted || target->spec.kind == NOWHERE || owner_is_shared(target->spec.owner))
        return 0;
    const struct kind_plan *plan = &sampler->plan->kinds[target->spec.kind];
    int count = 0, extra = sampler->source->per_task || sampler->attributing; /* a clock, or a leader */
    for (int i = 0; i < plan->group_count; i++)
        count += target_counts(target, &plan->groups[i]) ? plan->groups[i].event_count + extra : 0;
    return count;
}

/* How often a group is opened for L3s or sockets. */
static int shared_copies(const struct plan *plan, const struct group *group)
{
    const struct machine *machine = plan->machine;
    const char *name = plan->catalog->profiles[0]->events[group->events[0]].pmu;
    int owners = machine_owner_count(machine, group->owner), instances = 0;
    if (!name)
        return owners;
    for (int id = 0; id < owners; id++)
        for (const struct shared_pmu *pmu = NULL; (pmu = machine_next_instance(machine, name, group->owner, id, pmu));)
            instances++;
    return instances;
}

int shared_descriptors(const struct plan *plan)
{
    int count = 0;
    for (int i = 0; i < plan->kinds[0].group_count; i++)
        count += shared_copies(plan, &plan->kinds[0].groups[i]) * plan->kinds[0].groups[i].event_count;
    return count;
}

/* The targets of L3s and sockets do not exist yet when this is first called, so their share comes from the plan. */
static int descriptors_needed(const struct sampler *sampler)
{
    int needed = OTHER_DESCRIPTORS + shared_descriptors(sampler->plan);
    for (int i = 0; i < sampler->target_count; i++)
        needed += descriptors_for(sampler, &sampler->targets[i]);
    return needed;
}

static int descriptors_allowed(const struct sampler *sampler)
{
    struct rlimit limit;
    bool limited = sampler->source->one_descriptor_per_event && getrlimit(RLIMIT_NOFILE, &limit) == 0;
    return limited && limit.rlim_cur < INT_MAX ? (int)limit.rlim_cur : INT_MAX;
}

int descriptors_left(const struct sampler *sampler)
{
    return descriptors_allowed(sampler) - descriptors_needed(sampler);
}

bool descriptors_suffice(const struct sampler *sampler, struct error *error)
{
    int needed = descriptors_needed(sampler), allowed = descriptors_allowed(sampler);
    if (needed <= allowed)
        return true;
    return FAIL(error, EXIT_UNCOUNTABLE,
                "counting these columns on these CPUs needs %d file descriptors, and the hard limit is %d.\n"
                "Raise it (as root: ulimit -n %d), or count less with -C or -g.",
                needed, allowed, needed);
}
