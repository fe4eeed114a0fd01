/* Whether the file descriptors will go round. */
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
    if (!target->counted || target->spec.kind == NOWHERE)
        return 0;
    const struct kind_plan *plan = &sampler->plan->kinds[target->spec.kind];
    int count = 0, extra = sampler->source->per_task || sampler->attributing; /* a clock, or a leader */
    for (int i = 0; i < plan->group_count; i++)
        count += target_counts(target, &plan->groups[i]) ? plan->groups[i].event_count + extra : 0;
    return count;
}

static int descriptors_needed(const struct sampler *sampler)
{
    struct target cache = {.spec.owner = OWNER_L3, .counted = true};
    int needed = OTHER_DESCRIPTORS + sampler->machine->l3_count * descriptors_for(sampler, &cache);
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
