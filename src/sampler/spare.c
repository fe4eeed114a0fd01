/* The spare copy of a group with which rotation_delay.c delays the kernel's rotation. */
#include <errno.h>

#include "state.h"

#define USUAL_ROTATION_NS (4 * NS_PER_MS)

int64_t rotation_interval_ns(const struct sampler *sampler, int kind)
{
    int64_t known_ns = sampler->machine->kinds[kind].rotation_ns;
    return known_ns > 0 ? known_ns : USUAL_ROTATION_NS;
}

int kernel_rotated_groups(const struct sampler *sampler, int kind)
{
    int count = plan_hardware_groups(&sampler->plan->kinds[kind], OWNER_CPU);
    return sampler->method.mux == MUX_KERNEL && count > 1 ? count : 0;
}

/* The largest group is the least likely to share a turn with another. */
static int largest_core_group(const struct kind_plan *plan)
{
    int largest = -1;
    for (int i = 0; i < plan->group_count; i++)
        if (group_on_core(&plan->groups[i]) &&
            (largest < 0 || plan->groups[i].event_count > plan->groups[largest].event_count))
            largest = i;
    return largest;
}

/* Spares must not take the descriptors that files, and CPUs that come back, will need. */
static bool has_descriptors(struct sampler *sampler, int count)
{
    bool enough = sampler->spares_descriptors + count <= sampler->free_descriptors;
    if (!enough && !sampler->spares_refused)
        text_add(&sampler->notices, "too few file descriptors to keep the groups' turns out of step with periodic "
                                    "work, so more values may be unsteady; raise 'ulimit -Hn', or count less\n");
    sampler->spares_refused |= !enough;
    return enough;
}

void spare_open(struct sampler *sampler, struct target *target)
{
    if (owner_is_shared(target->spec.owner) || !kernel_rotated_groups(sampler, target->spec.kind))
        return;
    const struct kind_plan *plan = &sampler->plan->kinds[target->spec.kind];
    int group = largest_core_group(plan), descriptors = plan->groups[group].event_count + sampler->source->per_task;
    struct open_failure ignored;
    struct spare *spare = &target->spare;
    if (!has_descriptors(sampler, descriptors) ||
        !instances_open(&spare->instances, sampler->source, sampler->plan, target->spec, group, &ignored))
        return;
    spare->group = group;
    spare->descriptors = descriptors;
    sampler->spares_descriptors += descriptors;
}

void spare_close(struct sampler *sampler, struct spare *spare)
{
    instances_close(&spare->instances);
    sampler->spares_descriptors -= spare->descriptors;
    *spare = (struct spare){0};
}

void spare_switch(struct sampler *sampler, struct spare *spare, bool on)
{
    if (!spare->instances.count || spare->started == on)
        return;
    spare->started = on;
    if (instances_switch(&spare->instances, on))
        spare_close(sampler, spare);
}

void spare_read(struct sampler *sampler, struct spare *spare, struct row *row)
{
    if (!spare->instances.count)
        return;
    struct totals growth;
    int error = instances_read(&spare->instances, &growth);
    if (error && error != ERANGE)
        spare_close(sampler, spare);
    if (error)
        return;
    const struct group *group = &sampler->plan->kinds[row->kind].groups[spare->group];
    row->readings[spare->group].running_ns += growth.running_ns;
    for (int i = 0; i < group->event_count; i++)
        row->counts[group->counts_offset + i] += growth.counts[i];
}
