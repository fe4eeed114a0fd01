/* Changes of plan, between frames: for new wishes, for counters that were taken, and for those given back. */
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "state.h"

#define FIRST_REGROW_PAUSE_NS (500 * NS_PER_MS)
#define LAST_REGROW_PAUSE_NS (8 * NS_PER_S)

static int trial_cpu(const struct sampler *sampler, int kind)
{
    int chosen = NOWHERE;
    for (const struct station *station = sampler->stations; station < sampler->stations + sampler->station_count;
         station++) {
        if (station->target.type == TARGET_CPU && station->counted &&
            machine_cpu(sampler->machine, station->id)->kind == kind &&
            state_of(sampler, sampler->states, station->id)->online &&
            (chosen == NOWHERE || station->id == sampler->starved_on[kind]))
            chosen = station->id;
    }
    return chosen;
}

/* Our own groups would keep a trial from running, so those on its core stop until the stations are next tended. */
static struct trials *prepare_trials(struct sampler *sampler, int kind)
{
    struct trials *trials = &sampler->trials[kind];
    bool on_self = sampler->source->follows_tasks;
    int cpu = on_self ? NOWHERE : trial_cpu(sampler, kind);
    trials->target = (struct target){.type = on_self ? TARGET_SELF : TARGET_CPU, .kind = kind, .cpu = cpu};
    trials->open_only = on_self && (sampler->catalog->kind_count > 1 || sampler->source->origin == ORIGIN_SIMULATED);
    if (cpu == NOWHERE)
        return trials;
    const struct cpu *place = machine_cpu(sampler->machine, cpu);
    trials->without_shared = !stations_may_count_cache(sampler, place->l3);
    for (int i = 0; i < sampler->station_count; i++)
        if (machine_cpu(sampler->machine, sampler->stations[i].target.cpu)->core == place->core)
            station_stop(sampler, &sampler->stations[i]);
    return trials;
}

/* Where we cannot run a trial, room is left for the NMI watchdog: it takes a general counter, or that of cycles. */
static void assume_watchdog(struct trials *trials)
{
    int cycles = profile_plain_event(trials->profile, "cycles");
    trials_measure(trials);
    if (cycles >= 0 && trials->profile->events[cycles].fixed != NO_FIXED)
        trials->capacity.fixed_taken |= UINT32_C(1) << trials->profile->events[cycles].fixed;
    else if (trials->capacity.general > 2)
        trials->capacity.general--;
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
    stations_close(sampler);
    xreplace(&sampler->unattributed, NULL);
    if (!source->ops->attribute)
        error_set(&error, EXIT_UNCOUNTABLE, "%s cannot attribute counts to the machine's tasks", source->name);
    sampler->attributing = source->ops->attribute && source->ops->attribute(source, on, &error) && on;
    if (on && !sampler->attributing) {
        xreplace(&sampler->unattributed, error.text);
        text_add(&sampler->notices, "%s\n", error.text);
    }
}

/* Tasks' time is known only through a group, and their time on a kind of core only through one of its own. */
static struct bits columns_to_count(const struct sampler *sampler)
{
    struct bits columns = sampler->request.columns;
    bool any = false, hardware = false;
    BITS_EACH (id, columns) {
        const struct column *column = id < sampler->catalog->column_count ? &sampler->catalog->columns[id] : NULL;
        any |= column && column->above;
        hardware |= column && column->above && column->topic != TOPIC_OS;
    }
    if (sampler->source->follows_tasks && !any)
        return bits_with(columns, sampler->source->origin == ORIGIN_SIMULATED ? COL_L1D_ACCESS : COL_PAGE_FAULTS);
    return sampler->source->follows_tasks && hardware && sampler->catalog->kind_count > 1 ? bits_with(columns, COL_IPC)
                                                                                          : columns;
}

/* Attribution goes badly wrong when the kernel rotates the groups. And a kernel that does not know the CPU would put
 * two small groups on the PMU together, with the second on counters that cannot count its events. */
static bool needs_own_turns(const struct sampler *sampler)
{
    bool unknown_to_kernel = false;
    for (int kind = 0; kind < sampler->machine->kind_count; kind++)
        unknown_to_kernel |= sampler->machine->kinds[kind].unknown_to_kernel;
    return unknown_to_kernel || sampler->rotation_stalled || sampler->attributing || !sampler->source->multiplexes;
}

void replan(struct sampler *sampler)
{
    switch_attribution(sampler);
    sampler->method.mux =
        needs_own_turns(sampler) && sampler->chosen_mux == MUX_KERNEL ? MUX_SAMPLER : sampler->chosen_mux;
    struct plan *plan = plan_new(sampler->machine, sampler->catalog, &sampler->method, columns_to_count(sampler));
    for (int kind = 0; kind < sampler->catalog->kind_count; kind++) {
        struct trials *trials = prepare_trials(sampler, kind);
        if (trials->open_only && !trials->measured && sampler->catalog->kind_count > 1)
            assume_watchdog(trials);
        trials_plan(trials, plan, kind);
    }
    plan_bind(plan);
    bool reopen = !sampler->plan || !same_groups(sampler->plan, plan);
    bool hand_over = !reopen && sampler->plan->method.mux != plan->method.mux;
    if (reopen)
        stations_close(sampler);
    for (int i = 0; hand_over && i < sampler->station_count; i++) {
        station_stop(sampler, &sampler->stations[i]);
        spare_close(sampler, &sampler->stations[i].spare);
    }
    plan_release(sampler->plan);
    sampler->plan = plan;
    if (reopen || hand_over)
        turns_reset(sampler);
    sampler->must_replan = false;
    sampler->free_descriptors = descriptors_left(sampler);
    sampler->regrow_pause_ns = FIRST_REGROW_PAUSE_NS;
    sampler->regrow_at_ns = sampler->clock->now_ns(sampler->clock) + FIRST_REGROW_PAUSE_NS;
}

static void look_for_freed_counters(struct sampler *sampler, int64_t now_ns)
{
    for (int kind = 0; kind < sampler->catalog->kind_count; kind++) {
        struct trials *trials = sampler->trials[kind].held ? prepare_trials(sampler, kind) : NULL;
        bool can_try =
            trials && !trials->open_only && (trials->target.type == TARGET_SELF || trials->target.cpu != NOWHERE);
        if (can_try && trials_see_more(trials)) {
            trials_forget(trials);
            sampler->must_replan = true;
        }
    }
    if (sampler->regrow_pause_ns < LAST_REGROW_PAUSE_NS)
        sampler->regrow_pause_ns *= 2;
    sampler->regrow_at_ns = now_ns + sampler->regrow_pause_ns;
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
    if (!sampler->must_replan && now_ns >= sampler->regrow_at_ns)
        look_for_freed_counters(sampler, now_ns);
    if (sampler->must_replan)
        replan(sampler);
}
