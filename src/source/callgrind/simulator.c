/* The source for --simulate. Any group fits, since its counters only read the totals that callgrind has reported. */
#include "misstop/simulator.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "collector.h"
#include "misstop/alloc.h"

enum { L1D_WAYS = 8, LAST_LEVEL_WAYS = 16, USUAL_L1D_BYTES = 32 << 10, USUAL_LAST_LEVEL_BYTES = 8 << 20 };

struct simulator {
    struct source source;
    struct valgrind valgrind;
    struct thread_totals *thread_totals;
    struct collector *collector;
};

struct simulated_group {
    int tid; /* 0 for a probe, which runs and counts nothing */
    enum cost costs[MAX_GROUP_EVENTS];
    int count;
    bool started;
    struct thread_usage seen;
    struct totals totals;
};

static struct simulator *simulator_of(struct source *source)
{
    return (struct simulator *)source;
}

static counters *simulator_open(struct source *source, const struct target_spec *target,
                                const struct event *const *events, int count, struct open_failure *failure)
{
    struct simulated_group draft = {.count = count, .tid = target->owner == OWNER_TASK ? target->tid : 0};
    for (int i = 0; i < count; i++) {
        if (events[i]->type != CODE_RAW || events[i]->code >= COSTS) {
            *failure = (struct open_failure){FAULT_EVENT, i, ENOENT};
            return NULL;
        }
        draft.costs[i] = (enum cost)events[i]->code;
    }
    if (draft.tid && !thread_totals_last_read(simulator_of(source)->thread_totals, draft.tid, &draft.seen)) {
        *failure = (struct open_failure){FAULT_OFFLINE, 0, ESRCH};
        return NULL;
    }
    struct simulated_group *group = xcalloc(1, sizeof *group);
    *group = draft;
    return group;
}

static int simulator_read(struct source *source, counters *handle, struct totals *totals)
{
    struct simulated_group *group = handle;
    struct thread_usage now = group->seen;
    if (group->tid)
        thread_totals_read(simulator_of(source)->thread_totals, group->tid, &now);
    else
        now.active_ns += NS_PER_MS;

    uint64_t active_ns = now.active_ns - group->seen.active_ns;
    group->totals.active_ns += active_ns;
    if (group->started) {
        group->totals.enabled_ns += active_ns;
        group->totals.running_ns += active_ns;
        for (int i = 0; i < group->count; i++)
            group->totals.counts[i] += now.costs[group->costs[i]] - group->seen.costs[group->costs[i]];
    }
    group->seen = now;
    *totals = group->totals;
    return 0;
}

static int simulator_start(struct source *source, counters *group)
{
    (void)source;
    ((struct simulated_group *)group)->started = true;
    return 0;
}

static int simulator_stop(struct source *source, counters *group)
{
    struct totals totals;
    simulator_read(source, group, &totals);
    ((struct simulated_group *)group)->started = false;
    return 0;
}

static void simulator_close(struct source *source, counters *group)
{
    (void)source;
    free(group);
}

static int simulator_tasks(struct source *source, const struct target_spec **targets)
{
    collector_refresh(simulator_of(source)->collector);
    return thread_totals_publish(simulator_of(source)->thread_totals, targets);
}

static void simulator_want_code(struct source *source, bool wanted)
{
    collector_want_lines(simulator_of(source)->collector, wanted);
}

/* Even unwanted rows are given, because a command's summary adds them up. */
static struct code *simulator_collect_code(struct source *source)
{
    return thread_totals_take_lines(simulator_of(source)->thread_totals);
}

static void simulator_destroy(struct source *source)
{
    struct simulator *simulator = simulator_of(source);
    if (simulator->collector)
        collector_free(simulator->collector);
    valgrind_close(&simulator->valgrind);
    thread_totals_free(simulator->thread_totals);
    machine_release(source->machine);
    free(simulator);
}

/* The same CPUs, but all of one kind, which has the simulated caches. */
static struct machine *simulated_machine(const struct machine *real, struct geometry l1d, struct geometry last_level)
{
    struct machine *machine = machine_new(real->cpu_count);
    memcpy(machine->model, real->model, sizeof machine->model);
    memcpy(machine->host, real->host, sizeof machine->host);
    machine->kinds[0] = (struct core_kind){.identity = {.vendor = "callgrind"},
                                           .pmu = "callgrind",
                                           .cache_bytes = {[CACHE_L1D] = l1d.bytes, [CACHE_L3] = last_level.bytes}};
    machine->kind_count = 1;
    for (int i = 0; i < real->cpu_count; i++) {
        machine->cpus[i] = real->cpus[i];
        machine->cpus[i].kind = 0;
    }
    machine_number(machine);
    return machine;
}

static uint64_t known_or(uint64_t bytes, uint64_t otherwise)
{
    return bytes ? bytes : otherwise;
}

struct cache_sizes simulator_usual_sizes(const struct machine *machine)
{
    const uint64_t *bytes = machine->kinds[0].cache_bytes;
    return (struct cache_sizes){known_or(bytes[CACHE_L1D], USUAL_L1D_BYTES),
                                known_or(bytes[CACHE_L3], known_or(bytes[CACHE_L2], USUAL_LAST_LEVEL_BYTES))};
}

struct source *source_open_simulator(const struct machine *machine, struct cache_sizes sizes, char *const *command,
                                     struct error *error)
{
    static const struct source_ops ops = {.open = simulator_open,
                                          .start = simulator_start,
                                          .stop = simulator_stop,
                                          .read = simulator_read,
                                          .close = simulator_close,
                                          .destroy = simulator_destroy,
                                          .tasks = simulator_tasks,
                                          .want_code = simulator_want_code,
                                          .collect_code = simulator_collect_code};
    struct geometry l1d = callgrind_geometry(sizes.l1d, L1D_WAYS);
    struct geometry last_level = callgrind_geometry(sizes.last_level, LAST_LEVEL_WAYS);

    struct simulator *simulator = xcalloc(1, sizeof *simulator);
    simulator->source = (struct source){.ops = &ops,
                                        .name = "callgrind",
                                        .origin = ORIGIN_SIMULATED,
                                        .mode = MODE_USER,
                                        .multiplexes = true,
                                        .per_task = true,
                                        .machine = simulated_machine(machine, l1d, last_level),
                                        .profile = embedded_callgrind};
    simulator->thread_totals = thread_totals_new();
    if (valgrind_open(&simulator->valgrind, l1d, last_level, command, error))
        simulator->collector = collector_new(&simulator->valgrind, simulator->thread_totals, error);
    if (simulator->collector)
        return &simulator->source;
    simulator_destroy(&simulator->source);
    return NULL;
}

char *const *simulator_command(struct source *source)
{
    return simulator_of(source)->valgrind.command.items;
}

void simulator_attach(struct source *source, int pid)
{
    collector_start(simulator_of(source)->collector, pid);
}

void simulator_exited(struct source *source)
{
    collector_finish(simulator_of(source)->collector);
}

const char *simulator_remarks(struct source *source)
{
    return collector_remarks(simulator_of(source)->collector);
}
