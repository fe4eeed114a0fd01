/* Makes and frees a machine, numbers its cores, L3s and sockets, and merges in the CPUs that come online later. */
#include "misstop/machine.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"

const char *const owner_names[OWNER_COUNT] = {"CPU", "L3", "socket", "task"};

/* The places that are numbered in the order of their lowest CPU. */
static const struct {
    size_t in_cpu, count_in_machine;
} levels[] = {
    {offsetof(struct cpu, core), offsetof(struct machine, core_count)},
    {offsetof(struct cpu, l3), offsetof(struct machine, l3_count)},
    {offsetof(struct cpu, socket), offsetof(struct machine, socket_count)},
};

static int *place_of(const struct cpu *cpu, int level)
{
    return (int *)((char *)cpu + levels[level].in_cpu);
}

static int *count_of(struct machine *machine, int level)
{
    return (int *)((char *)machine + levels[level].count_in_machine);
}

struct machine *machine_new(int cpu_count)
{
    struct machine *machine = xcalloc(1, sizeof *machine);
    atomic_init(&machine->references, 1);
    machine->cpus = xcalloc((size_t)cpu_count, sizeof *machine->cpus);
    machine->cpu_count = cpu_count;
    for (int i = 0; i < cpu_count; i++)
        machine->cpus[i] =
            (struct cpu){.id = i, .kind = NOWHERE, .core = NOWHERE, .l3 = NOWHERE, .node = NOWHERE, .socket = NOWHERE};
    return machine;
}

struct machine *machine_hold(struct machine *machine)
{
    atomic_fetch_add(&machine->references, 1);
    return machine;
}

void machine_release(struct machine *machine)
{
    if (!machine || atomic_fetch_sub(&machine->references, 1) > 1)
        return;
    for (int i = 0; i < machine->kind_count; i++)
        free(machine->kinds[i].advertised);
    free(machine->shared_pmus);
    free(machine->cpus);
    free(machine);
}

void machine_number(struct machine *machine)
{
    int *keys = xcalloc((size_t)machine->cpu_count, sizeof *keys);
    for (int level = 0; level < COUNT_OF(levels); level++) {
        int count = 0;
        for (int i = 0; i < machine->cpu_count; i++) {
            int *place = place_of(&machine->cpus[i], level), number = 0;
            if (*place == NOWHERE)
                continue;
            while (number < count && keys[number] != *place)
                number++;
            if (number == count)
                keys[count++] = *place;
            *place = number;
        }
        *count_of(machine, level) = count;
    }
    free(keys);
}

static int compare_id(const void *id, const void *cpu)
{
    int wanted = *(const int *)id, own = ((const struct cpu *)cpu)->id;
    return (wanted > own) - (wanted < own);
}

const struct cpu *machine_cpu(const struct machine *machine, int id)
{
    if (id >= 0 && id < machine->cpu_count && machine->cpus[id].id == id)
        return &machine->cpus[id];
    return bsearch(&id, machine->cpus, (size_t)machine->cpu_count, sizeof *machine->cpus, compare_id);
}

int machine_find_kind(const struct machine *machine, const struct core_kind *kind)
{
    for (int i = 0; i < machine->kind_count; i++) {
        const struct core_kind *known = &machine->kinds[i];
        if (strcmp(known->pmu, kind->pmu) == 0 && known->lacks_l3 == kind->lacks_l3 &&
            known->identity.family == kind->identity.family && known->identity.model == kind->identity.model)
            return i;
    }
    return NOWHERE;
}

static struct machine *copy_of(const struct machine *old)
{
    struct machine *copy = machine_new(old->cpu_count);
    text_copy(copy->model, sizeof copy->model, old->model);
    text_copy(copy->host, sizeof copy->host, old->host);
    text_copy(copy->hypervisor, sizeof copy->hypervisor, old->hypervisor);
    memcpy(copy->cpus, old->cpus, (size_t)old->cpu_count * sizeof *old->cpus);
    memcpy(copy->kinds, old->kinds, sizeof old->kinds);
    copy->lacks_steal = old->lacks_steal;
    copy->lacks_cpu_times = old->lacks_cpu_times;
    copy->tsc_khz = old->tsc_khz;
    copy->core_count = old->core_count;
    copy->l3_count = old->l3_count;
    copy->socket_count = old->socket_count;
    copy->kind_count = old->kind_count;
    for (int i = 0; i < old->shared_pmu_count; i++)
        machine_add_shared_pmu(copy, old->shared_pmus[i].name, old->shared_pmus[i].type)->cpumask =
            old->shared_pmus[i].cpumask;
    for (int i = 0; i < copy->kind_count; i++)
        copy->kinds[i].advertised = old->kinds[i].advertised ? xstrdup(old->kinds[i].advertised) : NULL;
    return copy;
}

/* A cpumask gains a CPU when the first CPU of an L3 or socket comes online, and new instances may come with it. */
static void merge_cpumasks(struct machine *merged, const struct machine *fresh, int cpu)
{
    for (int i = 0; i < fresh->shared_pmu_count; i++) {
        const struct shared_pmu *seen = &fresh->shared_pmus[i];
        if (!cpulist_has(&seen->cpumask, cpu))
            continue;
        int known = 0;
        while (known < merged->shared_pmu_count && merged->shared_pmus[known].type != seen->type)
            known++;
        if (known == merged->shared_pmu_count)
            machine_add_shared_pmu(merged, seen->name, seen->type);
        cpulist_add(&merged->shared_pmus[known].cpumask, cpu);
    }
}

/* The number that `machine` gives to the place that `seen` has in `fresh`: a neighbour's, or a new one. */
static int translate_place(struct machine *machine, const struct machine *fresh, const struct cpu *seen, int level)
{
    if (*place_of(seen, level) == NOWHERE)
        return NOWHERE;
    for (int i = 0; i < fresh->cpu_count; i++) {
        const struct cpu *known = machine_cpu(machine, fresh->cpus[i].id);
        if (known && *place_of(known, level) != NOWHERE && *place_of(&fresh->cpus[i], level) == *place_of(seen, level))
            return *place_of(known, level);
    }
    return (*count_of(machine, level))++;
}

struct machine *machine_merge(const struct machine *old, const struct machine *fresh)
{
    struct machine *merged = copy_of(old);
    for (struct cpu *cpu = merged->cpus; cpu < merged->cpus + merged->cpu_count; cpu++) {
        const struct cpu *seen = machine_cpu(fresh, cpu->id);
        if (cpu->core != NOWHERE || !seen || seen->core == NOWHERE)
            continue;
        for (int level = 0; level < COUNT_OF(levels); level++)
            *place_of(cpu, level) = translate_place(merged, fresh, seen, level);
        merge_cpumasks(merged, fresh, cpu->id);
        cpu->node = seen->node;
        memcpy(cpu->cache_bytes, seen->cache_bytes, sizeof cpu->cache_bytes);
        cpu->kind = seen->kind == NOWHERE ? NOWHERE : machine_find_kind(merged, &fresh->kinds[seen->kind]);
    }
    return merged;
}
