/* --mux kernel: keeps the kernel's rotation of the groups out of step with periodic work.
 *
 * The kernel rotates on a fixed grid of perf_event_mux_interval_ms. Work that a timer drives can therefore fall to the
 * same group for ever. So the rotation is delayed by one turn at evenly spaced moments, at least once for each group
 * in a tick, and every group takes every place in the round.
 *
 * A delay is made with a spare copy of one group, which is normally stopped. A stopped group drifts to the front of
 * the kernel's list, so it runs as soon as it is started, and the next rotation sends it to the back. It is stopped
 * again there, while it waits. Stopping a running group instead would leave the counters empty until the next turn. */
#include "misstop/random.h"
#include "state.h"

#define USUAL_ROTATION_NS (4 * NS_PER_MS)

int64_t rotation_interval_ns(const struct sampler *sampler, int kind)
{
    int64_t known_ns = sampler->machine->kinds[kind].rotation_ns;
    return known_ns > 0 ? known_ns : USUAL_ROTATION_NS;
}

static int rotated_groups(const struct sampler *sampler, int kind)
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
    if (target->spec.owner == OWNER_L3 || !rotated_groups(sampler, target->spec.kind))
        return;
    const struct kind_plan *plan = &sampler->plan->kinds[target->spec.kind];
    int group = largest_core_group(plan), descriptors = plan->groups[group].event_count + sampler->source->per_task;
    struct open_failure ignored;
    counters *handle =
        has_descriptors(sampler, descriptors) ? target_open_group(sampler, target, group, &ignored) : NULL;
    if (!handle)
        return;
    target->spare = (struct spare){.handle = handle, .group = group, .descriptors = descriptors};
    sampler->spares_descriptors += descriptors;
}

void spare_close(struct sampler *sampler, struct spare *spare)
{
    if (spare->handle)
        sampler->source->ops->close(sampler->source, spare->handle);
    sampler->spares_descriptors -= spare->descriptors;
    *spare = (struct spare){0};
}

void spare_switch(struct sampler *sampler, struct spare *spare, bool on)
{
    const struct source_ops *ops = sampler->source->ops;
    if (!spare->handle || spare->started == on)
        return;
    spare->started = on;
    if ((on ? ops->start : ops->stop)(sampler->source, spare->handle))
        spare_close(sampler, spare);
}

void spare_read(struct sampler *sampler, struct spare *spare, struct row *row)
{
    struct totals now;
    uint64_t counts[MAX_GROUP_EVENTS];
    if (!spare->handle)
        return;
    if (sampler->source->ops->read(sampler->source, spare->handle, &now)) {
        spare_close(sampler, spare);
        return;
    }
    const struct group *group = &sampler->plan->kinds[row->kind].groups[spare->group];
    if (totals_difference(&now, &spare->last, group->event_count, counts)) {
        row->readings[spare->group].running_ns += now.running_ns - spare->last.running_ns;
        for (int i = 0; i < group->event_count; i++)
            row->counts[group->counts_offset + i] += counts[i];
    }
    spare->last = now;
}

/* The delays fill what a whole number of rounds leaves of the tick, which is at least one round. A delayed round is
 * in effect a longer one, so it too must be kept out of step with the work. */
static int64_t delays_in(int64_t turns, int groups)
{
    int64_t rounds = rounds_out_of_step(turns / groups - 1);
    /* The spare needs a whole round to come to the front again. */
    int64_t wanted = turns - rounds * groups, most = turns / (groups + 2);
    return wanted < most ? wanted : most;
}

/* Longer than a turn, so that the kernel rotates once, and shorter than the two turns of the smallest round. */
static int64_t spare_started_ns(const struct sampler *sampler, int kind)
{
    return rotation_interval_ns(sampler, kind) * 5 / 4;
}

void delays_begin_tick(struct sampler *sampler)
{
    int64_t tick_ns = sampler->end_ns - sampler->start_ns;
    for (int kind = 0; kind < sampler->catalog->kind_count; kind++) {
        struct delays *delays = &sampler->delays[kind];
        int groups = rotated_groups(sampler, kind);
        int64_t turn_ns = rotation_interval_ns(sampler, kind);
        int64_t count = groups ? delays_in((tick_ns + turn_ns / 2) / turn_ns, groups) : 0;
        delays->spacing_ns = count > 0 ? tick_ns / count : 0;
        double leeway_ns = (double)(delays->spacing_ns - spare_started_ns(sampler, kind));
        delays->next_ns = sampler->start_ns + (int64_t)(random_unit(&sampler->seed) * leeway_ns);
    }
}

static void switch_spares(struct sampler *sampler, int kind, bool on)
{
    for (int i = 0; i < sampler->target_count; i++)
        if (sampler->targets[i].spec.kind == kind)
            spare_switch(sampler, &sampler->targets[i].spare, on);
}

static int64_t step_kind(struct sampler *sampler, int kind, int64_t now_ns)
{
    struct delays *delays = &sampler->delays[kind];
    if (delays->stop_ns && now_ns >= delays->stop_ns) {
        switch_spares(sampler, kind, false);
        delays->stop_ns = 0;
    }
    if (!delays->stop_ns && delays->spacing_ns && now_ns >= delays->next_ns && now_ns < sampler->end_ns) {
        switch_spares(sampler, kind, true);
        delays->stop_ns = now_ns + spare_started_ns(sampler, kind);
        delays->next_ns += ((now_ns - delays->next_ns) / delays->spacing_ns + 1) * delays->spacing_ns;
    }
    return delays->stop_ns ? delays->stop_ns : delays->spacing_ns ? delays->next_ns : INT64_MAX;
}

int64_t delays_step(struct sampler *sampler, int64_t now_ns)
{
    int64_t next_ns = INT64_MAX;
    for (int kind = 0; kind < sampler->catalog->kind_count; kind++) {
        int64_t own_ns = step_kind(sampler, kind, now_ns);
        next_ns = own_ns < next_ns ? own_ns : next_ns;
    }
    return next_ns;
}
