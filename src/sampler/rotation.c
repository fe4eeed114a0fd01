/* --mux sampler: the groups take turns in slices of equal length, in whole rounds that fill the tick. */
#include "state.h"

/* At most 25 turns a second, since in a guest each one traps to the host. */
#define SLICE_NS (40 * NS_PER_MS)
#define LEAST_SLICE_NS (2 * NS_PER_MS)
/* Most timers have periods of 100 ms or less. A longer round can meet only their harmonics, which are weak. */
#define LEAST_ROUND_NS (110 * NS_PER_MS)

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
    return lane->order[(lane->first + lane->turn) % lane->group_count];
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
    lane->until_ns = sampler->start_ns + (int64_t)((lane->turn + 1) * slice_ns);
    int64_t least_ns = slice_ns / 2 < (double)LEAST_SLICE_NS ? (int64_t)(slice_ns / 2) : LEAST_SLICE_NS;
    if (lane->until_ns < now_ns + least_ns)
        lane->until_ns = now_ns + least_ns;
}

int64_t rounds_out_of_step(int64_t most)
{
    int64_t rounds = most;
    while (rounds > 1 && (rounds % 2 == 0 || rounds % 5 == 0))
        rounds--;
    return rounds > 1 ? rounds : 1;
}

static int64_t longer(int64_t a_ns, int64_t b_ns)
{
    return a_ns > b_ns ? a_ns : b_ns;
}

void turns_begin_tick(struct sampler *sampler)
{
    for (int index = 0; index < lane_count(sampler); index++) {
        struct lane *lane = lane_at(sampler, index);
        if (lane->group_count < 2)
            continue;
        int64_t slice_ns = longer(SLICE_NS, lane->switch_ns * SLICE_PER_SWITCH);
        int64_t round_ns = longer(LEAST_ROUND_NS, lane->group_count * slice_ns);
        /* The group that is running goes first. That saves a switch, and gives each group another place in each tick.
         */
        lane->first = (lane->first + lane->turn) % lane->group_count;
        lane->turn = 0;
        lane->turn_count =
            (int)rounds_out_of_step((sampler->end_ns - sampler->start_ns) / round_ns) * lane->group_count;
        lane->switch_ns = 0;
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
    lane->turn++;
    switch_lane(sampler, lane, kind, old, current_group(lane));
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
