/* The toy machine's counters, worked out a millisecond at a time. */
#include <errno.h>

#include "toy.h"

enum { TURN_MS = 4, MOST_RIVALS = 64 };

const double toy_rates[TOY_EVENTS] = {
    [CYCLES] = 1e9, [INSTRUCTIONS] = 1.5e9, [LOADS] = 400e6,     [MISS1] = 40e6,       [MISS2] = 10e6,
    [MISS3] = 4e6,  [STALLS] = 300e6,       [SHARED_ALL] = 50e6, [SHARED_MISS] = 30e6, [FAULTS] = 1e6,
};

struct toy toy;

struct toy_group {
    struct target_spec target;
    int events[MAX_GROUP_EVENTS], count;
    int counters; /* that it takes */
    bool started, killed;
    struct totals times;
    double counts[MAX_GROUP_EVENTS];
    struct toy_group *next;
};

static bool is_working(int cpu)
{
    return !toy.offline[cpu] && (cpu || !toy.pause_ns || toy.now_ns % (toy.burst_ns + toy.pause_ns) < toy.burst_ns);
}

static bool clocks_run(const struct toy_group *group)
{
    return group->started && !group->killed &&
           (group->target.owner != OWNER_TASK || group->target.self || toy.task_kind != NOWHERE);
}

static bool wants_counters(const struct toy_group *group)
{
    return clocks_run(group) &&
           (group->target.owner != OWNER_TASK || group->target.self || group->target.kind == toy.task_kind);
}

static bool are_rivals(const struct target_spec *a, const struct target_spec *b)
{
    return a->owner == b->owner && a->cpu == b->cpu;
}

static bool is_seated(const struct toy_group *group)
{
    const struct target_spec *target = &group->target;
    if (!group->counters || !wants_counters(group))
        return !group->counters;
    const struct toy_group *rivals[MOST_RIVALS];
    int count = 0;
    for (const struct toy_group *other = toy.groups; other && count < MOST_RIVALS; other = other->next)
        if (other->counters && wants_counters(other) && are_rivals(&other->target, target))
            rivals[count++] = other;
    int room = TOY_COUNTERS - (target->owner == OWNER_L3 ? 0 : toy.held[target->owner == OWNER_CPU ? target->cpu : 0]);
    for (int i = 0; i < count; i++) {
        const struct toy_group *next = rivals[((toy.never_rotates ? 0 : toy.now_ns / NS_PER_MS / TURN_MS) + i) % count];
        room -= next->counters;
        if (room < 0 || next == group)
            break;
    }
    toy.crowded |= room < 0 && count > 1;
    return room >= 0;
}

static void run_group(struct toy_group *group, int64_t duration_ns)
{
    const struct target_spec *target = &group->target;
    if (target->owner == OWNER_TASK && !target->self && toy.task_kind != NOWHERE)
        group->times.active_ns += (uint64_t)duration_ns;
    if (!clocks_run(group))
        return;
    group->times.enabled_ns += (uint64_t)duration_ns;
    if (!is_seated(group))
        return;
    group->times.running_ns += (uint64_t)duration_ns;
    double level = target->owner == OWNER_CPU ? (target->cpu + 1) * is_working(target->cpu) : 1;
    for (int i = 0; i < group->count; i++)
        group->counts[i] += level * toy_rates[group->events[i]] * (double)duration_ns / 1e9;
}

void toy_pass(int64_t duration_ns)
{
    for (int64_t step_ns; duration_ns > 0; duration_ns -= step_ns, toy.now_ns += step_ns) {
        step_ns = NS_PER_MS - toy.now_ns % NS_PER_MS;
        step_ns = step_ns < duration_ns ? step_ns : duration_ns;
        for (struct toy_group *group = toy.groups; group; group = group->next)
            run_group(group, step_ns);
        for (int cpu = 0; cpu < TOY_CPUS; cpu++) {
            toy.busy_ns[cpu] += is_working(cpu) ? (uint64_t)step_ns : 0;
            toy.online_ns[cpu] += toy.offline[cpu] ? 0 : (uint64_t)step_ns;
        }
    }
}

/* Only the system's clock moves by itself. */
static void catch_up(void)
{
    toy_pass(toy.clock->now_ns(toy.clock) - toy.now_ns);
}

void toy_plug(int cpu, bool online)
{
    toy.offline[cpu] = !online;
    for (struct toy_group *group = toy.groups; group; group = group->next)
        group->killed |= !online && group->target.owner != OWNER_TASK && group->target.cpu == cpu;
}

void toy_suspend(int64_t duration_ns)
{
    for (int cpu = 1; cpu < TOY_CPUS; cpu++) {
        toy_plug(cpu, false);
        toy_plug(cpu, true);
    }
    toy.suspended_ns += duration_ns;
}

static counters *open_group(struct source *source, const struct target_spec *target, const struct event *const *events,
                            int count, struct open_failure *failure)
{
    (void)source;
    catch_up();
    struct toy_group group = {.target = *target, .count = count, .next = toy.groups};
    for (int i = 0; i < count; i++) {
        group.events[i] = (int)events[i]->code;
        group.counters += !events[i]->software;
    }
    bool offline = target->owner != OWNER_TASK && toy.offline[target->cpu];
    if (offline || group.counters > TOY_COUNTERS) {
        *failure = offline ? (struct open_failure){FAULT_OFFLINE, 0, ENODEV}
                           : (struct open_failure){FAULT_GROUP, count - 1, EINVAL};
        return NULL;
    }
    toy.open_groups++;
    toy.open_shared_groups += target->owner == OWNER_L3;
    return toy.groups = memcpy(xcalloc(1, sizeof group), &group, sizeof group);
}

static int start_group(struct source *source, counters *group)
{
    (void)source;
    catch_up();
    ((struct toy_group *)group)->started = true;
    return 0;
}

static int stop_group(struct source *source, counters *group)
{
    (void)source;
    catch_up();
    ((struct toy_group *)group)->started = false;
    return 0;
}

static int read_group(struct source *source, counters *opened, struct totals *totals)
{
    (void)source;
    catch_up();
    const struct toy_group *group = opened;
    *totals = group->times;
    for (int i = 0; i < group->count; i++) {
        totals->counts[i] = (uint64_t)(group->counts[i] + 0.5);
        if (group->events[i] == CYCLES && group->target.owner == OWNER_CPU && group->target.cpu == 0)
            toy.cycles_read = totals->counts[i];
    }
    return 0;
}

static void close_group(struct source *source, counters *group)
{
    (void)source;
    struct toy_group **link = &toy.groups;
    while (*link != group)
        link = &(*link)->next;
    toy.open_groups--;
    toy.open_shared_groups -= (*link)->target.owner == OWNER_L3;
    *link = (*link)->next;
    free(group);
}

static void cpu_states(struct source *source, const struct machine *machine, struct cpu_state *states)
{
    (void)source;
    catch_up();
    for (int cpu = 0; cpu < machine->cpu_count; cpu++)
        states[cpu] = (struct cpu_state){!toy.offline[cpu], toy.busy_ns[cpu], .total_ns = toy.online_ns[cpu]};
    toy.state_reads++;
}

static int list_tasks(struct source *source, const struct target_spec **targets)
{
    static const struct target_spec task[] = {
        {.owner = OWNER_TASK, .kind = BIG, .tid = TOY_TASK, .pid = TOY_TASK, .name = "task"},
        {.owner = OWNER_TASK, .kind = LITTLE, .tid = TOY_TASK, .pid = TOY_TASK, .name = "task"},
    };
    *targets = task;
    return source->machine->kind_count;
}

static int64_t now_ns(struct clock *clock)
{
    (void)clock;
    return toy.now_ns;
}

static int64_t suspended_ns(struct clock *clock)
{
    (void)clock;
    return toy.suspended_ns;
}

static int64_t wall_ms(struct clock *clock)
{
    return (now_ns(clock) + suspended_ns(clock)) / NS_PER_MS;
}

static void sleep_ns(struct clock *clock, int64_t duration_ns)
{
    (void)clock;
    toy_pass(duration_ns);
}

void toy_open(unsigned flags)
{
    static struct source_ops ops;
    ops = (struct source_ops){open_group,
                              start_group,
                              stop_group,
                              read_group,
                              close_group,
                              .cpu_states = cpu_states,
                              .tasks = flags & TOY_FOLLOWS_TASK ? list_tasks : NULL};
    toy = (struct toy){
        .source = {.ops = &ops,
                   .name = "toy",
                   .multiplexes = !(flags & TOY_CANNOT_MULTIPLEX),
                   .per_task = flags & TOY_FOLLOWS_TASK,
                   .machine = toy_machine(flags & TOY_HYBRID)},
        .own_clock = {now_ns, wall_ms, suspended_ns, sleep_ns},
        .clock = flags & TOY_SYSTEM_CLOCK ? clock_system() : &toy.own_clock,
        .now_ns = flags & TOY_SYSTEM_CLOCK ? clock_now_ns() : 10 * NS_PER_S,
    };
    toy.catalog = toy_catalog(toy.source.machine);
}

void toy_close(void)
{
    catalog_release(toy.catalog);
    machine_release(toy.source.machine);
    assert_int_equal(toy.open_groups, 0);
}

struct sampler *toy_sampler(struct sampler_settings settings)
{
    struct error error = {0};
    struct sampler *sampler = sampler_new(&toy.source, toy.catalog, toy.clock, &settings, &error);
    assert_string_equal(error.text, "");
    toy.crowded = false;
    toy.state_reads = 0;
    return sampler;
}
