#include "fake_source.h"

#include <errno.h>
#include <stdlib.h>

#include "misstop/alloc.h"

#define ROTATION_NS (4 * NS_PER_MS)

enum { MAX_STARTED = 64 };

struct fake_group {
    struct target_spec target;
    const struct event *events[MAX_GROUP_EVENTS];
    int counter_of[MAX_GROUP_EVENTS];
    int event_count, counters_needed;
    bool started, killed;
    struct totals times;
    double counts[MAX_GROUP_EVENTS];
    struct fake_group *next;
};

struct fake_source fake;

static struct hidden {
    struct fake_settings settings;
    struct source_ops ops;
    struct fake_group *groups;
    int64_t suspended_ns;
    bool offline[FAKE_MAX_CPUS];
    uint64_t busy_ns[FAKE_MAX_CPUS], online_ns[FAKE_MAX_CPUS];
} hidden;

/* Scheduling */

static bool is_working(int cpu)
{
    if (hidden.offline[cpu])
        return false;
    return cpu != 0 || !fake.pause_ns || fake.now_ns % (fake.burst_ns + fake.pause_ns) < fake.burst_ns;
}

static bool is_enabled(const struct fake_group *group)
{
    return group->started && !group->killed && (group->target.owner != OWNER_TASK || fake.task_cpu != NOWHERE);
}

static bool wants_counters(const struct fake_group *group)
{
    if (!group->counters_needed || !is_enabled(group))
        return false;
    return group->target.owner != OWNER_TASK || group->target.kind == fake.source.machine->cpus[fake.task_cpu].kind;
}

/* Lists the groups that want counters of the target's PMU, and returns how many there are. */
static int list_competing(const struct target_spec *target, const struct fake_group *competing[MAX_STARTED])
{
    int count = 0;
    for (const struct fake_group *group = hidden.groups; group; group = group->next) {
        if (!wants_counters(group) || group->target.owner != target->owner || group->target.cpu != target->cpu)
            continue;
        if (count == MAX_STARTED)
            abort();
        competing[count++] = group;
    }
    return count;
}

static int free_counters(const struct target_spec *target)
{
    if (owner_is_shared(target->owner))
        return hidden.settings.counters;
    return hidden.settings.counters - fake.held[target->owner == OWNER_TASK ? fake.task_cpu : target->cpu];
}

/* Groups get counters in the order of a list that rotates, until one does not fit. */
static bool is_running(const struct fake_group *group)
{
    if (!wants_counters(group))
        return !group->counters_needed;
    const struct fake_group *competing[MAX_STARTED];
    int count = list_competing(&group->target, competing), room = free_counters(&group->target);
    int64_t rotations = fake.never_rotates ? 0 : fake.now_ns / ROTATION_NS;
    for (int i = 0; i < count; i++) {
        const struct fake_group *next = competing[(rotations + i) % count];
        room -= next->counters_needed;
        if (room < 0 || next == group)
            break;
    }
    fake.overcommitted |= room < 0 && count > 1;
    return room >= 0;
}

static void run_group(struct fake_group *group, int64_t duration_ns)
{
    const struct target_spec *target = &group->target;
    if (target->owner == OWNER_TASK && fake.task_cpu != NOWHERE)
        group->times.active_ns += (uint64_t)duration_ns;
    if (!is_enabled(group))
        return;
    group->times.enabled_ns += (uint64_t)duration_ns;
    if (!is_running(group))
        return;
    group->times.running_ns += (uint64_t)duration_ns;
    if (target->owner == OWNER_CPU && !is_working(target->cpu))
        return;
    for (int i = 0; i < group->event_count; i++)
        group->counts[i] +=
            hidden.settings.rate(target, group->events[i], group->counter_of[i]) * (double)duration_ns / 1e9;
}

/* Each step ends on a whole millisecond at the latest, since rotations and bursts begin only there. */
void fake_advance(int64_t duration_ns)
{
    int64_t end_ns = fake.now_ns + duration_ns;
    while (fake.now_ns < end_ns) {
        int64_t step_ns = NS_PER_MS - fake.now_ns % NS_PER_MS;
        if (step_ns > end_ns - fake.now_ns)
            step_ns = end_ns - fake.now_ns;
        for (struct fake_group *group = hidden.groups; group; group = group->next)
            run_group(group, step_ns);
        for (int cpu = 0; cpu < fake.source.machine->cpu_count; cpu++) {
            hidden.busy_ns[cpu] += is_working(cpu) ? (uint64_t)step_ns : 0;
            hidden.online_ns[cpu] += hidden.offline[cpu] ? 0 : (uint64_t)step_ns;
        }
        fake.now_ns += step_ns;
    }
}

/* This does something only on the system's clock, which moves by itself. */
static void catch_up(void)
{
    fake_advance(fake.clock->now_ns(fake.clock) - fake.now_ns);
}

void fake_set_online(int cpu, bool online)
{
    hidden.offline[cpu] = !online;
    for (struct fake_group *group = hidden.groups; group; group = group->next)
        group->killed |= !online && group->target.owner != OWNER_TASK && group->target.cpu == cpu;
}

/* Linux takes every CPU but the first offline during a suspend. */
void fake_suspend(int64_t duration_ns)
{
    for (int cpu = 1; cpu < fake.source.machine->cpu_count; cpu++) {
        fake_set_online(cpu, false);
        fake_set_online(cpu, true);
    }
    hidden.suspended_ns += duration_ns;
}

/* The source */

/* Gives each hardware event from `member` on a counter of its own among the `unused`, by trying every way. */
static bool assign_counters(struct fake_group *group, int member, uint32_t unused)
{
    if (member == group->event_count)
        return true;
    const struct event *event = group->events[member];
    group->counter_of[member] = NOWHERE;
    if (event->software)
        return assign_counters(group, member + 1, unused);
    uint32_t allowed = hidden.settings.counters_for ? hidden.settings.counters_for(event) : UINT32_MAX;
    for (int counter = 0; counter < hidden.settings.counters; counter++) {
        uint32_t bit = UINT32_C(1) << counter;
        group->counter_of[member] = counter;
        if ((allowed & unused & bit) && assign_counters(group, member + 1, unused & ~bit))
            return true;
    }
    return false;
}

static counters *refuse(struct open_failure *failure, enum open_fault fault, int member, int error)
{
    *failure = (struct open_failure){fault, member, error};
    return NULL;
}

static counters *open_group(struct source *source, const struct target_spec *target, const struct event *const *events,
                            int count, struct open_failure *failure)
{
    (void)source;
    catch_up();
    if (hidden.settings.self_only && !target->self)
        return refuse(failure, FAULT_DENIED, 0, EACCES);
    if (target->owner != OWNER_TASK && hidden.offline[target->cpu])
        return refuse(failure, FAULT_OFFLINE, 0, ENODEV);
    struct fake_group group = {.target = *target, .event_count = count, .next = hidden.groups};
    for (int i = 0; i < count; i++) {
        group.events[i] = events[i];
        group.counters_needed += !events[i]->software;
    }
    if (group.counters_needed > hidden.settings.counters || !assign_counters(&group, 0, UINT32_MAX))
        return refuse(failure, FAULT_GROUP, count - 1, EINVAL);
    fake.open_groups++;
    fake.open_shared_groups += owner_is_shared(target->owner);
    hidden.groups = xcalloc(1, sizeof group);
    *hidden.groups = group;
    return hidden.groups;
}

static int start_group(struct source *source, counters *handle)
{
    struct fake_group *group = handle;
    const struct fake_group *competing[MAX_STARTED];
    catch_up();
    if (!source->multiplexes && !group->started && group->counters_needed &&
        list_competing(&group->target, competing)) {
        fake.overcommitted = true;
        return EBUSY;
    }
    group->started = true;
    return 0;
}

static int stop_group(struct source *source, counters *handle)
{
    (void)source;
    catch_up();
    ((struct fake_group *)handle)->started = false;
    return 0;
}

static int read_group(struct source *source, counters *handle, struct totals *totals)
{
    (void)source;
    catch_up();
    const struct fake_group *group = handle;
    *totals = group->times;
    for (int i = 0; i < group->event_count; i++)
        totals->counts[i] = (uint64_t)(group->counts[i] + 0.5);
    if (group->target.owner == OWNER_CPU)
        fake.last_read[group->target.cpu] = *totals;
    return 0;
}

static void close_group(struct source *source, counters *handle)
{
    (void)source;
    struct fake_group *group = handle, **link = &hidden.groups;
    while (*link != group)
        link = &(*link)->next;
    *link = group->next;
    fake.open_groups--;
    fake.open_shared_groups -= owner_is_shared(group->target.owner);
    free(group);
}

static void cpu_states(struct source *source, const struct machine *machine, struct cpu_state *states)
{
    (void)source;
    catch_up();
    for (int cpu = 0; cpu < machine->cpu_count; cpu++)
        states[cpu] = (struct cpu_state){
            .online = !hidden.offline[cpu], .user_ns = hidden.busy_ns[cpu], .total_ns = hidden.online_ns[cpu]};
    fake.state_reads++;
}

static int list_tasks(struct source *source, const struct target_spec **targets)
{
    static struct target_spec task[MAX_KINDS];
    for (int kind = 0; kind < source->machine->kind_count; kind++)
        task[kind] =
            (struct target_spec){.owner = OWNER_TASK, .kind = kind, .tid = FAKE_TID, .pid = FAKE_TID, .name = "task"};
    *targets = task;
    return source->machine->kind_count;
}

/* The clock */

static int64_t now_ns(struct clock *clock)
{
    (void)clock;
    return fake.now_ns;
}

static int64_t suspended_ns(struct clock *clock)
{
    (void)clock;
    return hidden.suspended_ns;
}

static int64_t wall_ms(struct clock *clock)
{
    return (now_ns(clock) + suspended_ns(clock)) / NS_PER_MS;
}

static void sleep_ns(struct clock *clock, int64_t duration_ns)
{
    (void)clock;
    fake_advance(duration_ns);
}

void fake_open(struct machine *machine, struct fake_settings settings)
{
    static struct clock own_clock = {now_ns, wall_ms, suspended_ns, sleep_ns};
    if (machine->cpu_count > FAKE_MAX_CPUS)
        abort();
    hidden = (struct hidden){
        .settings = settings,
        .ops = {.open = open_group,
                .start = start_group,
                .stop = stop_group,
                .read = read_group,
                .close = close_group,
                .cpu_states = cpu_states,
                .tasks = settings.counts_task ? list_tasks : NULL},
    };
    fake = (struct fake_source){
        .source = {.ops = &hidden.ops,
                   .name = "fake",
                   .multiplexes = !settings.cannot_multiplex,
                   .per_task = settings.counts_task,
                   .machine = machine},
        .clock = settings.system_clock ? clock_system() : &own_clock,
        .now_ns = settings.system_clock ? clock_now_ns() : 10 * NS_PER_S,
    };
}
