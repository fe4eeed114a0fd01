/* --mux sampler: the groups take turns in slices, whose order and length vary so as not to beat with the work. */
#include "misstop/random.h"
#include "state.h"

/* At most 25 turns a second, since in a guest each one traps to the host. */
#define SLICE_NS (40 * NS_PER_MS)
#define LEAST_SLICE_NS (2 * NS_PER_MS)
static const double JITTER = 0.5; /* of a slice, from one side to the other */

/* With thousands of CPUs or threads a switch takes long, and slices are at least this many times as long as one. */
enum { SLICE_PER_SWITCH = 10 };

static const enum domain turned_domains[] = {DOMAIN_CORE, DOMAIN_SHARED};
enum { LANES_PER_KIND = sizeof turned_domains / sizeof turned_domains[0] };

static int lane_count(const struct sampler *sampler)
{
    return sampler->catalog->kind_count * LANES_PER_KIND;
}

static struct lane *lane_at(struct sampler *sampler, int index)
{
    return &sampler->lanes[index / LANES_PER_KIND][turned_domains[index % LANES_PER_KIND]];
}

static int current_group(const struct lane *lane)
{
    return lane->order[lane->turn % lane->group_count];
}

void turns_reset(struct sampler *sampler)
{
    for (int index = 0; index < lane_count(sampler); index++) {
        const struct kind_plan *plan = &sampler->plan->kinds[index / LANES_PER_KIND];
        struct lane *lane = lane_at(sampler, index);
        *lane = (struct lane){0};
        for (int i = 0; sampler->method.mux == MUX_SAMPLER && i < plan->group_count; i++)
            if (plan->groups[i].domain == turned_domains[index % LANES_PER_KIND])
                lane->order[lane->group_count++] = i;
    }
}

bool turns_running(const struct sampler *sampler, int kind, int group)
{
    const struct lane *lane = &sampler->lanes[kind][sampler->plan->kinds[kind].groups[group].domain];
    return lane->group_count < 2 || current_group(lane) == group;
}

/* However late we are, each group gets a moment of its own. */
static void time_slice(struct sampler *sampler, struct lane *lane, int64_t now_ns)
{
    double slice_ns = (double)(sampler->end_ns - sampler->start_ns) / lane->turn_count;
    double jitter = lane->turn + 1 < lane->turn_count ? (random_unit(&sampler->seed) - 0.5) * JITTER : 0;
    lane->until_ns = sampler->start_ns + (int64_t)((lane->turn + 1 + jitter) * slice_ns);
    int64_t least_ns = slice_ns / 2 < (double)LEAST_SLICE_NS ? (int64_t)(slice_ns / 2) : LEAST_SLICE_NS;
    if (lane->until_ns < now_ns + least_ns)
        lane->until_ns = now_ns + least_ns;
}

void turns_begin_tick(struct sampler *sampler)
{
    for (int index = 0; index < lane_count(sampler); index++) {
        struct lane *lane = lane_at(sampler, index);
        if (lane->group_count < 2)
            continue;
        /* The group that is running goes first, which saves a switch. */
        int running = current_group(lane);
        lane->order[lane->turn % lane->group_count] = lane->order[0];
        lane->order[0] = running;
        random_shuffle(&sampler->seed, lane->order + 1, lane->group_count - 1, sizeof *lane->order);
        int64_t slice_ns =
            lane->switch_ns * SLICE_PER_SWITCH > SLICE_NS ? lane->switch_ns * SLICE_PER_SWITCH : SLICE_NS;
        int64_t rounds = (sampler->end_ns - sampler->start_ns) / (lane->group_count * slice_ns);
        lane->switch_ns = 0;
        lane->turn = 0;
        lane->turn_count = (int)(rounds > 1 ? rounds : 1) * lane->group_count;
        time_slice(sampler, lane, sampler->start_ns);
    }
}

void turns_hurry(struct sampler *sampler, int64_t now_ns)
{
    for (int index = 0; index < lane_count(sampler); index++)
        if (lane_at(sampler, index)->until_ns > now_ns + LEAST_SLICE_NS)
            lane_at(sampler, index)->until_ns = now_ns + LEAST_SLICE_NS;
}

static void switch_lane(struct sampler *sampler, struct lane *lane, int kind, int from, int to)
{
    int64_t began_ns = sampler->clock->now_ns(sampler->clock);
    for (int i = 0; i < sampler->station_count; i++) {
        if (sampler->stations[i].target.kind == kind) {
            station_switch(sampler, &sampler->stations[i], from, false);
            station_switch(sampler, &sampler->stations[i], to, true);
        }
    }
    int64_t taken_ns = sampler->clock->now_ns(sampler->clock) - began_ns;
    if (!lane->switch_ns || taken_ns < lane->switch_ns)
        lane->switch_ns = taken_ns;
}

static void take_turn(struct sampler *sampler, struct lane *lane, int kind)
{
    int old = current_group(lane);
    if (++lane->turn % lane->group_count == 0)
        random_shuffle(&sampler->seed, lane->order, lane->group_count, sizeof *lane->order);
    int new = current_group(lane);
    if (new != old)
        switch_lane(sampler, lane, kind, old, new);
    time_slice(sampler, lane, sampler->clock->now_ns(sampler->clock));
}

int64_t turns_step(struct sampler *sampler, int64_t now_ns)
{
    int64_t switch_ns = INT64_MAX, end_ns = sampler->end_ns;
    for (int index = 0; index < lane_count(sampler); index++) {
        struct lane *lane = lane_at(sampler, index);
        if (lane->group_count < 2)
            continue;
        /* A tick does not end before each group has had a turn; later rounds are dropped when time is up. */
        int turns = now_ns < sampler->end_ns ? lane->turn_count : lane->group_count;
        if (now_ns >= lane->until_ns && lane->turn + 1 < turns)
            take_turn(sampler, lane, index / LANES_PER_KIND);
        if (lane->turn + 1 < turns && lane->until_ns < switch_ns)
            switch_ns = lane->until_ns;
        if (lane->turn < lane->group_count && lane->until_ns > end_ns)
            end_ns = lane->until_ns;
    }
    return switch_ns < end_ns ? switch_ns : end_ns;
}
