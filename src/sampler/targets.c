/* Which CPUs, caches and tasks are counted, as they come and go. */
#include <stdlib.h>

#include "misstop/alloc.h"
#include "state.h"

const struct cpu_state *state_of(const struct sampler *sampler, const struct cpu_state *states, int cpu)
{
    return &states[machine_cpu(sampler->machine, cpu) - sampler->machine->cpus];
}

static struct station *add_station(struct sampler *sampler, struct target target, int id)
{
    sampler->stations = xgrow(sampler->stations, sampler->station_count, sizeof *sampler->stations);
    struct station *station = &sampler->stations[sampler->station_count++];
    *station = (struct station){.target = target, .id = id, .counted = true};
    return station;
}

void stations_create(struct sampler *sampler, const struct cpulist *cpus)
{
    const struct machine *machine = sampler->machine;
    for (const struct cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++) {
        struct target target = {.type = TARGET_CPU, .kind = cpu->kind, .cpu = cpu->id};
        if (!cpus || cpulist_has(cpus, cpu->id))
            add_station(sampler, target, cpu->id)->counted = cpus || !cpu->isolated;
    }
}

static struct station *find_task(struct sampler *sampler, const struct target *target, int guess)
{
    for (int i = 0; i < sampler->station_count; i++) {
        struct station *station = &sampler->stations[(guess + i) % sampler->station_count];
        if (station->target.tid == target->tid && station->target.kind == target->kind)
            return station;
    }
    return NULL;
}

void stations_follow_tasks(struct sampler *sampler)
{
    const struct target *targets;
    int count = sampler->source->ops->tasks(sampler->source, &targets);
    for (int i = 0; i < sampler->station_count; i++)
        sampler->stations[i].target.ended = true;
    for (int i = 0; i < count; i++) {
        struct station *station = find_task(sampler, &targets[i], i);
        if (station) {
            station->broken |= station->target.reuses != targets[i].reuses;
            station->target = targets[i];
            continue;
        }
        station = add_station(sampler, targets[i], targets[i].tid);
        if (sampler->plan) {
            station->late = station->target.from_open;
            station_open(sampler, station);
            station_start(sampler, station);
        }
    }
}

static void drop_ended_tasks(struct sampler *sampler)
{
    int kept = 0;
    for (int i = 0; i < sampler->station_count; i++) {
        sampler->stations[i].late = false;
        if (sampler->stations[i].target.ended)
            station_close(sampler, &sampler->stations[i]);
        else
            sampler->stations[kept++] = sampler->stations[i];
    }
    sampler->station_count = kept;
}

static bool is_online(const struct sampler *sampler, const struct station *station)
{
    return station->target.type == TARGET_TASK || state_of(sampler, sampler->states, station->target.cpu)->online;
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

bool stations_may_count_cache(const struct sampler *sampler, int l3)
{
    const struct cpu *cpu = cpu_that_counts_cache(sampler, l3);
    if (!cpu || !cpu->isolated)
        return true;
    for (int i = 0; i < sampler->station_count; i++)
        if (sampler->stations[i].target.type == TARGET_CPU && sampler->stations[i].id == cpu->id)
            return sampler->stations[i].counted;
    return false;
}

/* Gives each L3 that has a counted CPU one station, on such a CPU. */
static void place_caches(struct sampler *sampler)
{
    int *station_of = xcalloc((size_t)sampler->machine->l3_count, sizeof *station_of), count = sampler->station_count;
    for (int i = 0; i < count; i++)
        if (sampler->stations[i].target.type == TARGET_CACHE)
            station_of[sampler->stations[i].id] = i;
    for (int i = 0; i < count; i++) {
        struct target target = sampler->stations[i].target;
        if (target.type != TARGET_CPU || !sampler->stations[i].slots ||
            !plan_groups_in(&sampler->plan->kinds[target.kind], DOMAIN_SHARED))
            continue;
        int l3 = machine_cpu(sampler->machine, target.cpu)->l3;
        target.type = TARGET_CACHE;
        if (l3 != NOWHERE && !station_of[l3]) {
            station_of[l3] = sampler->station_count;
            add_station(sampler, target, l3);
        } else if (l3 != NOWHERE && !is_online(sampler, &sampler->stations[station_of[l3]])) {
            sampler->stations[station_of[l3]].target = target;
        }
    }
    free(station_of);
}

static void open_closed(struct sampler *sampler)
{
    for (struct station *station = sampler->stations; station < sampler->stations + sampler->station_count; station++) {
        if (station->slots && (station->broken || !is_online(sampler, station)))
            station_close(sampler, station);
        if (station->target.type == TARGET_CACHE)
            continue;
        if (!station->slots && station->target.type == TARGET_CPU)
            station->target.kind = machine_cpu(sampler->machine, station->id)->kind;
        if (!station->slots && station->counted && station->target.kind != NOWHERE && is_online(sampler, station))
            station_open(sampler, station);
    }
}

void stations_tend(struct sampler *sampler)
{
    drop_ended_tasks(sampler);
    open_closed(sampler);
    place_caches(sampler);
    for (int i = 0; i < sampler->station_count; i++) {
        struct station *station = &sampler->stations[i];
        if (station->target.type != TARGET_CACHE)
            continue;
        station->counted = stations_may_count_cache(sampler, station->id);
        if (!station->counted)
            station_close(sampler, station);
        else if (!station->slots && is_online(sampler, station))
            station_open(sampler, station);
    }
    /* Opening many CPUs takes a while, and they should all start together. */
    for (int i = 0; i < sampler->station_count; i++)
        station_start(sampler, &sampler->stations[i]);
}

void stations_close(struct sampler *sampler)
{
    for (int i = 0; i < sampler->station_count; i++)
        station_close(sampler, &sampler->stations[i]);
}

bool stations_any_open(const struct sampler *sampler)
{
    for (int i = 0; i < sampler->station_count; i++)
        if (sampler->stations[i].slots)
            return true;
    return false;
}
