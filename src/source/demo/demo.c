/* The demo's counters: PMUs that seat groups and turn them as Linux does, over the workload's signals. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/source.h"
#include "misstop/text.h"
#include "workload.h"

#define TURN_NS (4 * NS_PER_MS)

enum {
    COUNTERS = 4,
    L3S = DEMO_CORES / DEMO_CORES_PER_L3,
    PMUS = DEMO_CPUS + L3S, /* one for each CPU, then one for each L3 */
    MAX_STEPS = 4000,       /* in one advance: after a long pause the turns are longer, so that catching up is quick */
};

extern const struct embedded embedded_demo[];

struct seats {
    int general;
    unsigned fixed;
};

struct tally {
    double running_ns;
    double counts[MAX_GROUP_EVENTS];
};

struct demo_group {
    struct demo_group *next;
    int pmu;
    struct seats needs;
    enum demo_event signals[MAX_GROUP_EVENTS];
    int count;
    bool started;
    uint64_t enabled_ns;
    struct tally total;
    struct tally *by_task; /* since the last collection; NULL unless it attributes */
};

struct demo {
    struct source source;
    struct clock *clock;
    int64_t origin_ns, age_ns, turn_end_ns;
    struct demo_activity activities[DEMO_TASKS]; /* during this turn */
    struct demo_group *queues[PMUS];             /* the first has the first claim to counters */
    double user_ns[DEMO_CPUS], kernel_ns[DEMO_CPUS];
    bool attributing;
    double active_ns[DEMO_CPUS][DEMO_TASKS]; /* since the last collection */
};

static int l3_of(int cpu)
{
    return cpu % DEMO_CORES / DEMO_CORES_PER_L3;
}

static bool take_seats(struct seats *taken, struct seats needs)
{
    if (taken->general + needs.general > COUNTERS || (taken->fixed & needs.fixed) != 0)
        return false;
    taken->general += needs.general;
    taken->fixed |= needs.fixed;
    return true;
}

static bool needs_counters(const struct demo_group *group)
{
    return group->needs.general > 0 || group->needs.fixed != 0;
}

static double part_in_mode(enum mode mode, const struct demo_activity *activity)
{
    if (mode == MODE_BOTH)
        return 1;
    return mode == MODE_KERNEL ? activity->in_kernel : 1 - activity->in_kernel;
}

static void run_group(const struct demo *demo, struct demo_group *group, double span_ns)
{
    group->total.running_ns += span_ns;
    for (int task = 0; task < DEMO_TASKS; task++) {
        const struct demo_activity *activity = &demo->activities[task];
        if (group->pmu != activity->cpu && group->pmu != DEMO_CPUS + l3_of(activity->cpu))
            continue;
        double seconds = span_ns / NS_PER_S * part_in_mode(demo->source.mode, activity);
        for (int i = 0; i < group->count; i++) {
            double events = activity->rates[group->signals[i]] * seconds;
            group->total.counts[i] += events;
            if (group->by_task)
                group->by_task[task].counts[i] += events;
        }
        if (group->by_task)
            group->by_task[task].running_ns += span_ns * activity->share;
    }
}

/* Once one group has found no room, no later one gets counters. */
static void run_pmu(const struct demo *demo, struct demo_group *queue, int64_t span_ns)
{
    struct seats taken = {0};
    bool full = false;
    for (struct demo_group *group = queue; group; group = group->next) {
        if (!group->started)
            continue;
        group->enabled_ns += (uint64_t)span_ns;
        full = full || !take_seats(&taken, group->needs);
        if (!full || !needs_counters(group))
            run_group(demo, group, (double)span_ns);
    }
}

static void run_tasks(struct demo *demo, int64_t span_ns)
{
    for (int task = 0; task < DEMO_TASKS; task++) {
        const struct demo_activity *activity = &demo->activities[task];
        double active_ns = (double)span_ns * activity->share;
        demo->user_ns[activity->cpu] += active_ns * (1 - activity->in_kernel);
        demo->kernel_ns[activity->cpu] += active_ns * activity->in_kernel;
        demo->active_ns[activity->cpu][task] += active_ns;
    }
}

static void append(struct demo_group **queue, struct demo_group *group)
{
    while (*queue)
        queue = &(*queue)->next;
    *queue = group;
    group->next = NULL;
}

/* Sends the first group that competes for counters to the back. */
static void rotate(struct demo_group **queue)
{
    while (*queue && !((*queue)->started && needs_counters(*queue)))
        queue = &(*queue)->next;
    struct demo_group *first = *queue;
    if (first) {
        *queue = first->next;
        append(queue, first);
    }
}

/* Brings every counter up to the clock's time. */
static struct demo *advance(struct source *source)
{
    struct demo *demo = (struct demo *)source;
    int64_t age_ns = demo->clock->now_ns(demo->clock) - demo->origin_ns;
    int64_t turn_ns = TURN_NS * (1 + (age_ns - demo->age_ns) / (TURN_NS * MAX_STEPS));
    while (demo->age_ns < age_ns) {
        if (demo->age_ns == demo->turn_end_ns) {
            demo->turn_end_ns += age_ns - demo->age_ns >= turn_ns ? turn_ns : TURN_NS;
            demo_activities((double)demo->age_ns / NS_PER_S, demo->activities);
            for (int pmu = 0; pmu < PMUS; pmu++)
                rotate(&demo->queues[pmu]);
        }
        int64_t span_ns = (age_ns < demo->turn_end_ns ? age_ns : demo->turn_end_ns) - demo->age_ns;
        run_tasks(demo, span_ns);
        for (int pmu = 0; pmu < PMUS; pmu++)
            run_pmu(demo, demo->queues[pmu], span_ns);
        demo->age_ns += span_ns;
    }
    return demo;
}

static enum demo_event signal_of(const struct event *event)
{
    static const enum demo_event software[] = {[2] = DEMO_PAGE_FAULTS, DEMO_CONTEXT_SWITCHES, DEMO_MIGRATIONS};
    if (event->type == CODE_SOFTWARE && event->code < COUNT_OF(software))
        return software[event->code];
    if (event->type == CODE_RAW && event->code < DEMO_HARDWARE_EVENTS)
        return (enum demo_event)event->code;
    return DEMO_NO_EVENT;
}

static struct seats seats_for(enum demo_event signal)
{
    if (signal == DEMO_CYCLES || signal == DEMO_INSTRUCTIONS)
        return (struct seats){.fixed = 1U << signal};
    return (struct seats){.general = signal < DEMO_HARDWARE_EVENTS};
}

static counters *refuse(struct open_failure *failure, enum open_fault fault, int member, int error)
{
    *failure = (struct open_failure){fault, member, error};
    return NULL;
}

static counters *demo_open(struct source *source, const struct target_spec *target, const struct event *const *events,
                           int count, struct open_failure *failure)
{
    struct demo *demo = advance(source);
    int cpu = target->self ? 0 : target->cpu;
    if (target->owner == OWNER_TASK && !target->self)
        return refuse(failure, FAULT_OFFLINE, 0, ESRCH);
    if (cpu < 0 || cpu >= DEMO_CPUS)
        return refuse(failure, FAULT_OFFLINE, 0, ENODEV);

    bool shared = owner_is_shared(events[0]->owner);
    struct demo_group draft = {.pmu = shared ? DEMO_CPUS + l3_of(cpu) : cpu, .count = count};
    for (int i = 0; i < count; i++) {
        enum demo_event signal = signal_of(events[i]);
        if (signal == DEMO_NO_EVENT)
            return refuse(failure, FAULT_EVENT, i, ENOENT);
        if (i >= MAX_GROUP_EVENTS || !take_seats(&draft.needs, seats_for(signal)))
            return refuse(failure, FAULT_GROUP, i, EINVAL);
        draft.signals[i] = signal;
    }
    struct demo_group *group = xcalloc(1, sizeof *group);
    *group = draft;
    if (demo->attributing && !shared)
        group->by_task = xcalloc(DEMO_TASKS, sizeof *group->by_task);
    append(&demo->queues[group->pmu], group);
    return group;
}

static int demo_start(struct source *source, counters *group)
{
    advance(source);
    ((struct demo_group *)group)->started = true;
    return 0;
}

static int demo_stop(struct source *source, counters *group)
{
    advance(source);
    ((struct demo_group *)group)->started = false;
    return 0;
}

static int demo_read(struct source *source, counters *handle, struct totals *totals)
{
    const struct demo_group *group = handle;
    advance(source);
    *totals = (struct totals){.enabled_ns = group->enabled_ns, .running_ns = (uint64_t)group->total.running_ns};
    for (int i = 0; i < group->count; i++)
        totals->counts[i] = (uint64_t)group->total.counts[i];
    return 0;
}

static void demo_close(struct source *source, counters *handle)
{
    struct demo_group *group = handle;
    struct demo_group **link = &advance(source)->queues[group->pmu];
    while (*link != group)
        link = &(*link)->next;
    *link = group->next;
    free(group->by_task);
    free(group);
}

static void demo_destroy(struct source *source)
{
    machine_release(source->machine);
    free(source);
}

static void demo_cpu_states(struct source *source, const struct machine *machine, struct cpu_state *states)
{
    const struct demo *demo = advance(source);
    for (int i = 0; i < machine->cpu_count; i++) {
        int cpu = machine->cpus[i].id;
        /* A second's head start, because a total of 0 would mean that the times are unknown. */
        states[i] = (struct cpu_state){.online = true,
                                       .user_ns = (uint64_t)demo->user_ns[cpu],
                                       .kernel_ns = (uint64_t)demo->kernel_ns[cpu],
                                       .total_ns = (uint64_t)(demo->age_ns + NS_PER_S)};
    }
}

static bool demo_attribute(struct source *source, bool on, struct error *error)
{
    (void)error;
    struct demo *demo = advance(source);
    if (on && !demo->attributing)
        memset(demo->active_ns, 0, sizeof demo->active_ns);
    demo->attributing = on;
    return true;
}

static void charge_task(struct demo *demo, int cpu, int task, task_sample_visitor *visit, void *context)
{
    const struct demo_identity *identity = demo_identity(task);
    struct task_sample task_sample = {.cpu = cpu,
                                      .tid = identity->tid,
                                      .pid = identity->pid,
                                      .thread_name = identity->thread,
                                      .process_name = identity->process,
                                      .cgroup = identity->cgroup,
                                      .active_ns = (uint64_t)demo->active_ns[cpu][task]};
    uint64_t counts[MAX_GROUP_EVENTS];
    for (struct demo_group *group = demo->queues[cpu]; group; group = group->next) {
        if (!group->by_task)
            continue;
        struct tally *tally = &group->by_task[task];
        for (int i = 0; i < group->count; i++)
            counts[i] = (uint64_t)llround(tally->counts[i]);
        task_sample.group = group;
        task_sample.running_ns = (uint64_t)tally->running_ns;
        task_sample.counts = counts;
        visit(context, &task_sample);
        *tally = (struct tally){0};
    }
    if (!task_sample.group)
        visit(context, &task_sample);
    demo->active_ns[cpu][task] = 0;
}

static uint64_t demo_collect(struct source *source, task_sample_visitor *visit, void *context)
{
    struct demo *demo = advance(source);
    for (int cpu = 0; cpu < DEMO_CPUS; cpu++)
        for (int task = 0; task < DEMO_TASKS; task++)
            if (demo->active_ns[cpu][task] > 0)
                charge_task(demo, cpu, task, visit, context);
    return 0;
}

static struct machine *demo_machine(void)
{
    struct machine *machine = machine_new(DEMO_CPUS);
    text_copy(machine->model, sizeof machine->model, "Demo machine");
    machine->kinds[0] = (struct core_kind){
        .identity = {.vendor = "demo"}, .pmu = "demo", .smt = true, .cache_bytes = {32 << 10, 1 << 20, 16 << 20}};
    machine->kind_count = 1;
    machine->shared_pmus[0] = (struct shared_pmu){.name = "demo_l3"};
    machine->shared_pmu_count = 1;
    for (int cpu = 0; cpu < DEMO_CPUS; cpu++)
        machine->cpus[cpu] = (struct cpu){.id = cpu, .core = cpu % DEMO_CORES, .l3 = l3_of(cpu), .node = l3_of(cpu)};
    machine_number(machine);
    return machine;
}

struct source *source_open_demo(struct clock *clock, enum mode mode)
{
    static const struct source_ops ops = {.open = demo_open,
                                          .start = demo_start,
                                          .stop = demo_stop,
                                          .read = demo_read,
                                          .close = demo_close,
                                          .destroy = demo_destroy,
                                          .cpu_states = demo_cpu_states,
                                          .attribute = demo_attribute,
                                          .collect = demo_collect};
    struct demo *demo = xcalloc(1, sizeof *demo);
    demo->source = (struct source){.ops = &ops,
                                   .name = "demo",
                                   .origin = ORIGIN_DEMO,
                                   .mode = mode,
                                   .multiplexes = true,
                                   .machine = demo_machine(),
                                   .profile = embedded_demo};
    demo->clock = clock;
    demo->origin_ns = clock->now_ns(clock);
    return &demo->source;
}
