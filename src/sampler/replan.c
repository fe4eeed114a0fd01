/* Changes of plan, between frames: for new requests, for counters that were taken, and for those given back. */
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "state.h"

#define FIRST_REPROBE_PAUSE_NS (500 * NS_PER_MS)
#define LAST_REPROBE_PAUSE_NS (8 * NS_PER_S)

static int probe_cpu(const struct sampler *sampler, int kind)
{
    int chosen = NOWHERE;
    for (const struct target *target = sampler->targets; target < sampler->targets + sampler->target_count; target++) {
        if (target->spec.owner == OWNER_CPU && target->counted &&
            machine_cpu(sampler->machine, target->id)->kind == kind &&
            state_of(sampler, sampler->states, target->id)->online &&
            (chosen == NOWHERE || target->id == sampler->starved_on[kind]))
            chosen = target->id;
    }
    return chosen;
}

/* Our own groups would keep a probe from running, so those on its core stop until the targets are next refreshed. */
static struct probes *prepare_probes(struct sampler *sampler, int kind)
{
    struct probes *probes = &sampler->probes[kind];
    bool on_self = sampler->source->per_task;
    int cpu = on_self ? NOWHERE : probe_cpu(sampler, kind);
    probes->spec =
        (struct target_spec){.owner = on_self ? OWNER_TASK : OWNER_CPU, .self = on_self, .kind = kind, .cpu = cpu};
    probes->open_only = on_self && (sampler->catalog->kind_count > 1 || sampler->source->origin == ORIGIN_SIMULATED);
    if (cpu == NOWHERE)
        return probes;
    const struct cpu *place = machine_cpu(sampler->machine, cpu);
    for (enum owner owner = OWNER_L3; owner_is_shared(owner); owner++)
        probes->isolated[owner] = !targets_may_count_shared(sampler, kind, owner, cpu_owner_id(place, owner));
    for (int i = 0; i < sampler->target_count; i++)
        if (machine_cpu(sampler->machine, sampler->targets[i].spec.cpu)->core == place->core)
            target_stop(sampler, &sampler->targets[i]);
    return probes;
}

/* Where we cannot run a probe, room is left for the NMI watchdog: it takes a general counter, or that of cycles. */
static void assume_watchdog(struct probes *probes)
{
    int cycles = profile_plain_event(probes->profile, "cycles");
    probes_measure(probes);
    if (cycles >= 0 && probes->profile->events[cycles].fixed != NO_FIXED)
        probes->capacity.fixed_taken |= UINT32_C(1) << probes->profile->events[cycles].fixed;
    else if (probes->capacity.general > 2)
        probes->capacity.general--;
}

static bool same_groups(const struct plan *a, const struct plan *b)
{
    for (int kind = 0; kind < a->catalog->kind_count; kind++) {
        const struct kind_plan *own = &a->kinds[kind], *other = &b->kinds[kind];
        if (own->group_count != other->group_count ||
            memcmp(own->groups, other->groups, (size_t)own->group_count * sizeof *own->groups) != 0)
            return false;
    }
    return true;
}

static void switch_attribution(struct sampler *sampler)
{
    struct source *source = sampler->source;
    struct error error;
    bool on = sampler->request.tasks && !source->ops->tasks;
    if (on == (sampler->attributing || sampler->unattributed))
        return;
    targets_close(sampler);
    xreplace(&sampler->unattributed, NULL);
    if (!source->ops->attribute)
        error_set(&error, EXIT_UNCOUNTABLE, "%s cannot attribute counts to the machine's tasks", source->name);
    sampler->attributing = source->ops->attribute && source->ops->attribute(source, on, &error) && on;
    if (on && !sampler->attributing) {
        xreplace(&sampler->unattributed, error.text);
        text_add(&sampler->notices, "%s\n", error.text);
    }
}

/* A task's time is read from an open group, so there must be one. Its time on a kind of core needs a hardware group
 * of that kind. */
static struct bits columns_to_count(const struct sampler *sampler)
{
    struct bits columns = sampler->request.columns;
    bool any = false, hardware = false;
    BITS_EACH (id, columns) {
        const struct column *column = id < sampler->catalog->column_count ? &sampler->catalog->columns[id] : NULL;
        any |= column && column->numerator;
        hardware |= column && column->numerator && column->column_group != COLUMN_GROUP_OS;
    }
    if (sampler->source->per_task && !any)
        return bits_with(columns, sampler->source->origin == ORIGIN_SIMULATED ? COL_L1D_ACCESS : COL_PAGE_FAULTS);
    return sampler->source->per_task && hardware && sampler->catalog->kind_count > 1 ? bits_with(columns, COL_IPC)
                                                                                     : columns;
}

/* Attribution goes badly wrong when the kernel rotates the groups. And a kernel that does not know the CPU would put
 * two small groups on the PMU together, with the second on counters that cannot count its events. */
static bool needs_own_rotation(const struct sampler *sampler)
{
    bool unknown_to_kernel = false;
    for (int kind = 0; kind < sampler->machine->kind_count; kind++)
        unknown_to_kernel |= sampler->machine->kinds[kind].unknown_to_kernel;
    return unknown_to_kernel || sampler->rotation_stalled || sampler->attributing || !sampler->source->multiplexes;
}

static void stop_targets(struct sampler *sampler)
{
    for (int i = 0; i < sampler->target_count; i++) {
        target_stop(sampler, &sampler->targets[i]);
        spare_close(sampler, &sampler->targets[i].spare);
    }
}

void replan(struct sampler *sampler)
{
    switch_attribution(sampler);
    struct plan *plan = plan_new(sampler->machine, sampler->catalog, &sampler->method, columns_to_count(sampler));
    /* The kernel would rotate a sampled event along with the groups, although it fits beside each. */
    bool own_rotation = sampling_reserve_counters(sampler, plan) || needs_own_rotation(sampler);
    plan->method.mux = sampler->method.mux =
        own_rotation && sampler->chosen_mux == MUX_KERNEL ? MUX_SAMPLER : sampler->chosen_mux;
    for (int kind = 0; kind < sampler->catalog->kind_count; kind++) {
        struct probes *probes = prepare_probes(sampler, kind);
        if (probes->open_only && !probes->measured && sampler->catalog->kind_count > 1)
            assume_watchdog(probes);
        probes_plan(probes, plan, kind);
    }
    plan_bind(plan);
    bool reopen = !sampler->plan || !same_groups(sampler->plan, plan);
    bool new_mux = sampler->plan && sampler->plan->method.mux != plan->method.mux;
    if (reopen)
        targets_close(sampler);
    else if (new_mux)
        stop_targets(sampler);
    plan_release(sampler->plan);
    sampler->plan = plan;
    if (reopen || new_mux)
        rotation_reset(sampler);
    sampler->must_replan = false;
    sampler->free_descriptors = descriptors_left(sampler);
    sampler->reprobe_pause_ns = FIRST_REPROBE_PAUSE_NS;
    sampler->reprobe_at_ns = sampler->clock->now_ns(sampler->clock) + FIRST_REPROBE_PAUSE_NS;
}

static void look_for_freed_counters(struct sampler *sampler, int64_t now_ns)
{
    for (int kind = 0; kind < sampler->catalog->kind_count; kind++) {
        struct probes *probes = sampler->probes[kind].held ? prepare_probes(sampler, kind) : NULL;
        bool can_try = probes && !probes->open_only && (probes->spec.self || probes->spec.cpu != NOWHERE);
        if (can_try && probes_see_more(probes)) {
            probes_forget(probes);
            sampler->must_replan = true;
        }
    }
    if (sampler->reprobe_pause_ns < LAST_REPROBE_PAUSE_NS)
        sampler->reprobe_pause_ns *= 2;
    sampler->reprobe_at_ns = now_ns + sampler->reprobe_pause_ns;
}

/* A CPU that was offline at the start shows its place and its kind only now. */
static void place_new_cpus(struct sampler *sampler)
{
    bool any = false;
    for (int i = 0; i < sampler->machine->cpu_count; i++)
        any |= sampler->machine->cpus[i].core == NOWHERE && sampler->states[i].online;
    struct error ignored;
    struct machine *fresh = any && sampler->source->origin == ORIGIN_MEASURED ? machine_discover(&ignored) : NULL;
    if (!fresh)
        return;
    struct machine *merged = machine_merge(sampler->machine, fresh);
    machine_release(fresh);
    sampler->must_replan |=
        memcmp(merged->cpus, sampler->machine->cpus, (size_t)merged->cpu_count * sizeof *merged->cpus) != 0;
    machine_release(sampler->machine);
    sampler->machine = merged;
}

void replan_if_due(struct sampler *sampler, int64_t now_ns)
{
    place_new_cpus(sampler);
    if (!sampler->must_replan && now_ns >= sampler->reprobe_at_ns)
        look_for_freed_counters(sampler, now_ns);
    if (sampler->must_replan)
        replan(sampler);
}
