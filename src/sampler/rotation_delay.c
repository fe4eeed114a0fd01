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
        int groups = kernel_rotated_groups(sampler, kind);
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
