/* --mux sampler: the groups take turns in slices of equal length, in whole rounds that fill the tick. */
#include "state.h"

/* At most 25 turns a second, since in a guest each one traps to the host. */
#define SLICE_NS (40 * NS_PER_MS)
#define LEAST_SLICE_NS (2 * NS_PER_MS)
/* Most timers have periods of 100 ms or less. A longer round can meet only their harmonics, which are weak. */
#define LEAST_ROUND_NS (110 * NS_PER_MS)

/* With thousands of CPUs or threads a switch takes long, and slices are at least this many times as long as one. */
enum { SLICE_PER_SWITCH = 10 };

static int rotation_count(const struct sampler *sampler)
{
    return sampler->catalog->kind_count * OWNER_COUNT;
}

static struct rotation *rotation_at(struct sampler *sampler, int index)
{
    return &sampler->rotations[index / OWNER_COUNT][index % OWNER_COUNT];
}

static int current_group(const struct rotation *rotation)
{
    return rotation->order[(rotation->first + rotation->turn) % rotation->group_count];
}

void rotation_reset(struct sampler *sampler)
{
    for (int index = 0; index < rotation_count(sampler); index++) {
        const struct kind_plan *plan = &sampler->plan->kinds[index / OWNER_COUNT];
        struct rotation *rotation = rotation_at(sampler, index);
        *rotation = (struct rotation){0};
        if (sampler->method.mux != MUX_SAMPLER)
            continue;
        for (int i = 0; i < plan->group_count; i++)
            if (!plan->groups[i].software && (int)plan->groups[i].owner == index % OWNER_COUNT)
                rotation->order[rotation->group_count++] = i;
    }
}

static bool rotation_running(const struct sampler *sampler, int kind, int group)
{
    const struct group *about = &sampler->plan->kinds[kind].groups[group];
    const struct rotation *rotation = &sampler->rotations[kind][about->owner];
    return about->software || rotation->group_count < 2 || current_group(rotation) == group;
}

void rotation_start_target(struct sampler *sampler, struct target *target)
{
    for (int i = 0; i < target->group_count; i++) {
        struct open_group *opened = &target->groups[i];
        if (!opened->read_ns)
            opened->read_ns = sampler->clock->now_ns(sampler->clock);
        if (rotation_running(sampler, target->spec.kind, i))
            target_switch(sampler, target, i, true);
    }
}

/* Sets the end of the present turn. Even if the sampler is late, each group runs for a short time. */
static void time_slice(struct sampler *sampler, struct rotation *rotation, int64_t now_ns)
{
    double slice_ns = (double)(sampler->end_ns - sampler->start_ns) / rotation->turn_count;
    rotation->until_ns = sampler->start_ns + (int64_t)((rotation->turn + 1) * slice_ns);
    int64_t least_ns = slice_ns / 2 < (double)LEAST_SLICE_NS ? (int64_t)(slice_ns / 2) : LEAST_SLICE_NS;
    if (rotation->until_ns < now_ns + least_ns)
        rotation->until_ns = now_ns + least_ns;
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

void rotation_begin_tick(struct sampler *sampler)
{
    for (int index = 0; index < rotation_count(sampler); index++) {
        struct rotation *rotation = rotation_at(sampler, index);
        if (rotation->group_count < 2)
            continue;
        int64_t slice_ns = longer(SLICE_NS, rotation->switch_ns * SLICE_PER_SWITCH);
        int64_t round_ns = longer(LEAST_ROUND_NS, rotation->group_count * slice_ns);
        /* The group that is running goes first. That saves a switch, and gives each group another place in each tick.
         */
        rotation->first = (rotation->first + rotation->turn) % rotation->group_count;
        rotation->turn = 0;
        rotation->turn_count =
            (int)rounds_out_of_step((sampler->end_ns - sampler->start_ns) / round_ns) * rotation->group_count;
        rotation->switch_ns = 0;
        time_slice(sampler, rotation, sampler->start_ns);
    }
}

void rotation_hurry(struct sampler *sampler, int64_t now_ns)
{
    for (int index = 0; index < rotation_count(sampler); index++)
        if (rotation_at(sampler, index)->until_ns > now_ns + LEAST_SLICE_NS)
            rotation_at(sampler, index)->until_ns = now_ns + LEAST_SLICE_NS;
}

/* Some events leak into the sibling thread's counters. Linux keeps such groups apart itself, but hwpmc does not, so no
 * CPU may start its next group while its sibling still runs the last one. */
static bool leaks_into_siblings(const struct sampler *sampler, int kind)
{
    const struct profile *profile = sampler->catalog->profiles[kind];
    bool leaks = false;
    for (int i = 0; i < profile->event_count; i++)
        leaks |= profile->events[i].halves;
    return leaks && profile->smt && !sampler->source->multiplexes && !sampler->source->per_task;
}

static void switch_targets(struct sampler *sampler, struct rotation *rotation, int kind, int from, int to)
{
    int64_t began_ns = sampler->clock->now_ns(sampler->clock);
    if (leaks_into_siblings(sampler, kind))
        for (int i = 0; i < sampler->target_count; i++)
            if (sampler->targets[i].spec.kind == kind)
                target_switch(sampler, &sampler->targets[i], from, false);
    for (int i = 0; i < sampler->target_count; i++) {
        if (sampler->targets[i].spec.kind == kind) {
            target_switch(sampler, &sampler->targets[i], from, false);
            target_switch(sampler, &sampler->targets[i], to, true);
        }
    }
    int64_t taken_ns = sampler->clock->now_ns(sampler->clock) - began_ns;
    if (!rotation->switch_ns || taken_ns < rotation->switch_ns)
        rotation->switch_ns = taken_ns;
}

static void take_turn(struct sampler *sampler, struct rotation *rotation, int kind)
{
    int old = current_group(rotation);
    rotation->turn++;
    switch_targets(sampler, rotation, kind, old, current_group(rotation));
    time_slice(sampler, rotation, sampler->clock->now_ns(sampler->clock));
}

int64_t rotation_step(struct sampler *sampler, int64_t now_ns)
{
    int64_t switch_ns = INT64_MAX, end_ns = sampler->end_ns;
    for (int index = 0; index < rotation_count(sampler); index++) {
        struct rotation *rotation = rotation_at(sampler, index);
        if (rotation->group_count < 2)
            continue;
        /* A tick does not end before each group has had a turn; later rounds are dropped when time is up. */
        int turns = now_ns < sampler->end_ns ? rotation->turn_count : rotation->group_count;
        if (now_ns >= rotation->until_ns && rotation->turn + 1 < turns)
            take_turn(sampler, rotation, index / OWNER_COUNT);
        if (rotation->turn + 1 < turns && rotation->until_ns < switch_ns)
            switch_ns = rotation->until_ns;
        if (rotation->turn < rotation->group_count && rotation->until_ns > end_ns)
            end_ns = rotation->until_ns;
    }
    return switch_ns < end_ns ? switch_ns : end_ns;
}
