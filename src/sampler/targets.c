/* Which CPUs, L3s, sockets and tasks are counted, as they come and go. */
#include <stdlib.h>

#include "misstop/alloc.h"
#include "state.h"

static struct target *add_target(struct sampler *sampler, struct target_spec spec, int id)
{
    sampler->targets = xgrow(sampler->targets, sampler->target_count, sizeof *sampler->targets);
    struct target *target = &sampler->targets[sampler->target_count++];
    *target = (struct target){.spec = spec, .id = id, .counted = true};
    return target;
}

void targets_create(struct sampler *sampler, const struct cpulist *cpus)
{
    const struct machine *machine = sampler->machine;
    for (const struct cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++) {
        struct target_spec spec = {.owner = OWNER_CPU, .kind = cpu->kind, .cpu = cpu->id};
        if (!cpus || cpulist_has(cpus, cpu->id))
            add_target(sampler, spec, cpu->id)->counted = cpus || !cpu->isolated;
    }
}

static struct target *find_task(struct sampler *sampler, const struct target_spec *spec, int guess)
{
    for (int i = 0; i < sampler->target_count; i++) {
        struct target *target = &sampler->targets[(guess + i) % sampler->target_count];
        if (target->spec.tid == spec->tid && target->spec.kind == spec->kind)
            return target;
    }
    return NULL;
}

void targets_update_tasks(struct sampler *sampler)
{
    const struct target_spec *specs;
    int count = sampler->source->ops->tasks(sampler->source, &specs);
    for (int i = 0; i < sampler->target_count; i++)
        sampler->targets[i].spec.ended = true;
    for (int i = 0; i < count; i++) {
        struct target *target = find_task(sampler, &specs[i], i);
        if (target) {
            target->broken |= target->spec.reuses != specs[i].reuses;
            target->spec = specs[i];
            continue;
        }
        target = add_target(sampler, specs[i], specs[i].tid);
        if (sampler->plan) {
            target->late = target->spec.from_open;
            target_open(sampler, target);
            rotation_start_target(sampler, target);
        }
    }
}

static void drop_ended_tasks(struct sampler *sampler)
{
    int kept = 0;
    for (int i = 0; i < sampler->target_count; i++) {
        sampler->targets[i].late = false;
        if (sampler->targets[i].spec.ended)
            target_close(sampler, &sampler->targets[i]);
        else
            sampler->targets[kept++] = sampler->targets[i];
    }
    sampler->target_count = kept;
}

static bool is_online(const struct sampler *sampler, const struct target *target)
{
    return target->spec.owner == OWNER_TASK || state_of(sampler, sampler->states, target->spec.cpu)->online;
}

/* The kernel moves a shared PMU's events to the CPU that its cpumask names. When that CPU goes offline, the lowest one
 * left takes over (amd_uncore_ctx_move, uncore_event_cpu_offline). NULL if none is online. */
static const struct cpu *reading_cpu(const struct sampler *sampler, const struct shared_pmu *pmu, enum owner owner,
                                     int id)
{
    const struct cpu *lowest = NULL;
    for (int i = 0; i < sampler->machine->cpu_count; i++) {
        const struct cpu *cpu = &sampler->machine->cpus[i];
        if (cpu_owner_id(cpu, owner) != id || !sampler->states[i].online)
            continue;
        if (cpulist_has(&pmu->cpumask, cpu->id))
            return cpu;
        lowest = lowest ? lowest : cpu;
    }
    return lowest;
}

static bool may_interrupt(const struct sampler *sampler, const struct cpu *cpu)
{
    if (!cpu || !cpu->isolated)
        return true;
    for (int i = 0; i < sampler->target_count; i++)
        if (sampler->targets[i].spec.owner == OWNER_CPU && sampler->targets[i].id == cpu->id)
            return sampler->targets[i].counted;
    return false;
}

bool targets_may_count_shared(const struct sampler *sampler, int kind, enum owner owner, int id)
{
    const struct profile *profile = sampler->catalog->profiles[kind];
    for (const struct event *event = profile->events; event < profile->events + profile->event_count; event++) {
        if (!event->pmu || event->owner != owner)
            continue;
        for (const struct shared_pmu *pmu = NULL;
             (pmu = machine_next_instance(sampler->machine, event->pmu, owner, id, pmu));)
            if (!may_interrupt(sampler, reading_cpu(sampler, pmu, owner, id)))
                return false;
    }
    return true;
}

/* Gives each L3 or socket that has a counted CPU one target, on such a CPU. */
static void place_shared(struct sampler *sampler, enum owner owner)
{
    int *target_of = xcalloc((size_t)machine_owner_count(sampler->machine, owner), sizeof *target_of);
    int count = sampler->target_count;
    for (int i = 0; i < count; i++)
        if (sampler->targets[i].spec.owner == owner)
            target_of[sampler->targets[i].id] = i;
    for (int i = 0; i < count; i++) {
        struct target_spec spec = sampler->targets[i].spec;
        if (spec.owner != OWNER_CPU || !sampler->targets[i].groups ||
            !plan_hardware_groups(&sampler->plan->kinds[spec.kind], owner))
            continue;
        int id = cpu_owner_id(machine_cpu(sampler->machine, spec.cpu), owner);
        spec.owner = owner;
        if (id != NOWHERE && !target_of[id]) {
            target_of[id] = sampler->target_count;
            add_target(sampler, spec, id);
        } else if (id != NOWHERE && !is_online(sampler, &sampler->targets[target_of[id]])) {
            sampler->targets[target_of[id]].spec = spec;
        }
    }
    free(target_of);
}

static void open_closed(struct sampler *sampler)
{
    for (struct target *target = sampler->targets; target < sampler->targets + sampler->target_count; target++) {
        if (target->groups && (target->broken || !is_online(sampler, target)))
            target_close(sampler, target);
        if (owner_is_shared(target->spec.owner))
            continue;
        if (!target->groups && target->spec.owner == OWNER_CPU)
            target->spec.kind = machine_cpu(sampler->machine, target->id)->kind;
        if (!target->groups && target->counted && target->spec.kind != NOWHERE && is_online(sampler, target))
            target_open(sampler, target);
    }
}

void targets_refresh(struct sampler *sampler)
{
    drop_ended_tasks(sampler);
    open_closed(sampler);
    place_shared(sampler, OWNER_L3);
    place_shared(sampler, OWNER_SOCKET);
    for (int i = 0; i < sampler->target_count; i++) {
        struct target *target = &sampler->targets[i];
        if (!owner_is_shared(target->spec.owner))
            continue;
        target->counted = targets_may_count_shared(sampler, target->spec.kind, target->spec.owner, target->id);
        if (!target->counted)
            target_close(sampler, target);
        else if (!target->groups && is_online(sampler, target))
            target_open(sampler, target);
    }
    /* Opening many CPUs takes a while, and they should all start together. */
    for (int i = 0; i < sampler->target_count; i++)
        rotation_start_target(sampler, &sampler->targets[i]);
}

void targets_close(struct sampler *sampler)
{
    for (int i = 0; i < sampler->target_count; i++)
        target_close(sampler, &sampler->targets[i]);
}

bool targets_any_open(const struct sampler *sampler)
{
    for (int i = 0; i < sampler->target_count; i++)
        if (sampler->targets[i].groups)
            return true;
    return false;
}
