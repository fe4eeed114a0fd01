/* Which CPUs, caches and tasks are counted, as they come and go. */
#include <stdlib.h>

#include "misstop/alloc.h"
#include "state.h"

const struct cpu_state *state_of(const struct sampler *sampler, const struct cpu_state *states, int cpu)
{
    return &states[machine_cpu(sampler->machine, cpu) - sampler->machine->cpus];
}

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
            target_start(sampler, target);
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

/* The kernel moves a shared PMU's events to the CPU of that cache which its cpumask names. When that CPU goes offline,
 * the lowest one left takes over (amd_uncore_event_init, amd_uncore_ctx_move). NULL if events do not move. */
static const struct cpu *cpu_that_counts_cache(const struct sampler *sampler, int l3)
{
    const struct machine *machine = sampler->machine;
    const struct cpu *lowest = NULL;
    for (const struct shared_pmu *pmu = machine->shared_pmus; pmu < machine->shared_pmus + machine->shared_pmu_count;
         pmu++) {
        for (int i = 0; i < machine->cpu_count; i++) {
            const struct cpu *cpu = &machine->cpus[i];
            if (cpu->l3 != l3 || !sampler->states[i].online)
                continue;
            if (cpulist_has(&pmu->cpumask, cpu->id))
                return cpu;
            lowest = lowest ? lowest : cpu;
        }
    }
    return lowest;
}

bool targets_may_count_cache(const struct sampler *sampler, int l3)
{
    const struct cpu *cpu = cpu_that_counts_cache(sampler, l3);
    if (!cpu || !cpu->isolated)
        return true;
    for (int i = 0; i < sampler->target_count; i++)
        if (sampler->targets[i].spec.owner == OWNER_CPU && sampler->targets[i].id == cpu->id)
            return sampler->targets[i].counted;
    return false;
}

/* Gives each L3 that has a counted CPU one target, on such a CPU. */
static void place_caches(struct sampler *sampler)
{
    int *target_of = xcalloc((size_t)sampler->machine->l3_count, sizeof *target_of), count = sampler->target_count;
    for (int i = 0; i < count; i++)
        if (sampler->targets[i].spec.owner == OWNER_L3)
            target_of[sampler->targets[i].id] = i;
    for (int i = 0; i < count; i++) {
        struct target_spec spec = sampler->targets[i].spec;
        if (spec.owner != OWNER_CPU || !sampler->targets[i].groups ||
            !plan_hardware_groups(&sampler->plan->kinds[spec.kind], OWNER_L3))
            continue;
        int l3 = machine_cpu(sampler->machine, spec.cpu)->l3;
        spec.owner = OWNER_L3;
        if (l3 != NOWHERE && !target_of[l3]) {
            target_of[l3] = sampler->target_count;
            add_target(sampler, spec, l3);
        } else if (l3 != NOWHERE && !is_online(sampler, &sampler->targets[target_of[l3]])) {
            sampler->targets[target_of[l3]].spec = spec;
        }
    }
    free(target_of);
}

static void open_closed(struct sampler *sampler)
{
    for (struct target *target = sampler->targets; target < sampler->targets + sampler->target_count; target++) {
        if (target->groups && (target->broken || !is_online(sampler, target)))
            target_close(sampler, target);
        if (target->spec.owner == OWNER_L3)
            continue;
        if (!target->groups && target->spec.owner == OWNER_CPU)
            target->spec.kind = machine_cpu(sampler->machine, target->id)->kind;
        if (!target->groups && target->counted && target->spec.kind != NOWHERE && is_online(sampler, target))
            target_open(sampler, target);
    }
}

void targets_tend(struct sampler *sampler)
{
    drop_ended_tasks(sampler);
    open_closed(sampler);
    place_caches(sampler);
    for (int i = 0; i < sampler->target_count; i++) {
        struct target *target = &sampler->targets[i];
        if (target->spec.owner != OWNER_L3)
            continue;
        target->counted = targets_may_count_cache(sampler, target->id);
        if (!target->counted)
            target_close(sampler, target);
        else if (!target->groups && is_online(sampler, target))
            target_open(sampler, target);
    }
    /* Opening many CPUs takes a while, and they should all start together. */
    for (int i = 0; i < sampler->target_count; i++)
        target_start(sampler, &sampler->targets[i]);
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
