/* FreeBSD's counters. hwpmc has no groups, multiplexing or running times, and a stopped counter stays taken. So a
 * group takes its counters when it starts, gives them back when it stops, and keeps its own totals and time. */
#include "misstop/hwpmc.h"

#include <errno.h>
#include <stdlib.h>

#include "allocate.h"
#include "misstop/alloc.h"
#include "misstop/tasks.h"

enum { MAX_SNAPSHOTS = 4, SNAPSHOT_LIMIT_NS = 250000 };

/* hwpmc can follow a process, but adds to its count only at a context switch. Each turn of the groups would lose what
 * a busy process had done since its last one. */
const char tasks_instead[] = "FreeBSD counts whole CPUs, so bind the program to some with 'cpuset -l LIST', and watch "
                             "those with --cpu LIST";

struct hwpmc_source {
    struct source source;
    struct hwpmc_driver driver;
};

/* The counters' values at nearly one instant, in the order of allocation.pmcs. */
struct snapshot {
    int64_t time_ns;
    pmc_value_t values[MAX_GROUP_EVENTS];
};

struct hwpmc_group {
    struct allocation allocation;
    bool started;
    uint64_t masks[MAX_GROUP_EVENTS]; /* the bits that each counter has, in the same order */
    struct snapshot last;
    struct totals totals;
};

/* libpmc returns ENXIO for a CPU that is not active. */
static int as_source_error(int error)
{
    return error == ENXIO ? ENODEV : error;
}

/* Whether the event may have been refused because others hold the counters that it needs. */
static bool lacks_free_counter(const struct allocation *allocation, const struct allocated_counter *pmc,
                               enum name_check name_check)
{
    bool whole_cpu = allocation->cpu != PMC_CPU_ANY;
    struct hwpmc_holders holders = hwpmc_holders(allocation->driver, whole_cpu ? allocation->cpu : 0, whole_cpu);
    return holders.any && (name_check == NAME_RIGHT || (pmc->allowed & ~holders.general) == 0);
}

/* 0 if the event can be counted once a counter is free; else an errno. */
static int check_event(const struct hwpmc_source *hwpmc, const struct target_spec *target,
                       const struct allocation *allocation, const struct allocated_counter *pmc)
{
    if (pmc->event->software || hwpmc->driver.general_count == 0)
        return ENOENT;
    enum name_check name_check = verify_name(pmc->event, &hwpmc->source.machine->kinds[target->kind].identity);
    if (name_check == NAME_WRONG)
        return EOPNOTSUPP;
    int error = allocation_probe(allocation, pmc);
    if (error == EINVAL)
        return lacks_free_counter(allocation, pmc, name_check) ? 0 : ENOENT;
    return as_source_error(error);
}

static enum open_fault fault_of(int error)
{
    switch (error) {
    case ENOENT:
    case EOPNOTSUPP:
        return FAULT_EVENT;
    case EPERM:
        return FAULT_DENIED;
    case ENODEV:
        return FAULT_OFFLINE;
    default:
        return FAULT_OTHER;
    }
}

static counters *open_group(struct source *source, const struct target_spec *target, const struct event *const *events,
                            int count, struct open_failure *failure)
{
    struct hwpmc_source *hwpmc = (struct hwpmc_source *)source;
    if (hwpmc->driver.error || (target->owner == OWNER_TASK && !target->self)) {
        *failure = (struct open_failure){.fault = FAULT_OTHER, .error = ENOSYS};
        return NULL;
    }
    struct allocation allocation;
    allocation_plan(&allocation, &hwpmc->driver, source->machine, target, events, count);
    for (int i = 0; i < count; i++) {
        int error = check_event(hwpmc, target, &allocation, &allocation.pmcs[i]);
        if (error) {
            *failure = (struct open_failure){fault_of(error), allocation.pmcs[i].member, error};
            return NULL;
        }
    }
    struct hwpmc_group *group = xcalloc(1, sizeof *group);
    group->allocation = allocation;
    return group;
}

/* Each counter takes a system call that first moves this thread to the counter's CPU. If that took long, or the thread
 * was preempted, the values are of different instants, and reading them again loses nothing. */
static int take_snapshot(const struct allocation *allocation, struct snapshot *best)
{
    int64_t shortest_ns = INT64_MAX;
    for (int attempt = 0; attempt < MAX_SNAPSHOTS; attempt++) {
        struct snapshot snapshot = {.time_ns = clock_now_ns()};
        for (int i = 0; i < allocation->count; i++)
            if (pmc_read(allocation->pmcs[i].id, &snapshot.values[i]) != 0)
                return errno;
        int64_t took_ns = clock_now_ns() - snapshot.time_ns;
        if (took_ns < shortest_ns) {
            shortest_ns = took_ns;
            *best = snapshot;
            best->time_ns += took_ns / 2;
        }
        if (took_ns <= SNAPSHOT_LIMIT_NS)
            break;
    }
    return 0;
}

/* A driver may carry a counter on past its width, so the width matters only where the value has fallen. */
static uint64_t counted_between(pmc_value_t before, pmc_value_t after, uint64_t mask)
{
    return after >= before ? after - before : (after - before) & mask;
}

static int add_to_totals(struct hwpmc_group *group)
{
    struct snapshot now = {0};
    int error = take_snapshot(&group->allocation, &now);
    if (error)
        return error;
    for (int i = 0; i < group->allocation.count; i++)
        group->totals.counts[group->allocation.pmcs[i].member] +=
            counted_between(group->last.values[i], now.values[i], group->masks[i]);
    group->totals.running_ns += (uint64_t)(now.time_ns - group->last.time_ns);
    group->totals.enabled_ns = group->totals.running_ns;
    group->last = now;
    return 0;
}

static int start_counters(struct hwpmc_group *group)
{
    for (int i = 0; i < group->allocation.count; i++) {
        pmc_id_t id = group->allocation.pmcs[i].id;
        uint32_t width;
        if (pmc_width(id, &width) != 0 || pmc_start(id) != 0)
            return errno;
        group->masks[i] = width >= 64 ? UINT64_MAX : (UINT64_C(1) << width) - 1;
    }
    return take_snapshot(&group->allocation, &group->last);
}

static int start_group(struct source *source, counters *handle)
{
    (void)source;
    struct hwpmc_group *group = handle;
    if (group->started)
        return 0;
    int error = allocation_take(&group->allocation);
    if (!error && (error = start_counters(group)) != 0)
        allocation_release(&group->allocation);
    group->started = !error;
    return as_source_error(error);
}

/* The counters are read before they stop, since a process's stopped counter shows its value at the last context switch.
 * Releasing a counter also stops it. */
static int stop_group(struct source *source, counters *handle)
{
    (void)source;
    struct hwpmc_group *group = handle;
    if (!group->started)
        return 0;
    int error = add_to_totals(group);
    allocation_release(&group->allocation);
    group->started = false;
    return as_source_error(error);
}

static int read_group(struct source *source, counters *handle, struct totals *totals)
{
    (void)source;
    struct hwpmc_group *group = handle;
    int error = group->started ? add_to_totals(group) : 0;
    *totals = group->totals;
    return as_source_error(error);
}

static void close_group(struct source *source, counters *handle)
{
    stop_group(source, handle);
    free(handle);
}

static bool refuse_attribution(struct source *source, bool on, struct error *error)
{
    (void)source;
    return !on || FAIL(error, EXIT_UNCOUNTABLE,
                       "--by process, thread and cgroup cannot be used on FreeBSD, where only whole CPUs are counted; "
                       "'top -H' shows what runs on each");
}

static void destroy(struct source *source)
{
    machine_release(source->machine);
    free(source);
}

/* It succeeds without the driver too, so that the doctor can say what is missing. libpmc ignores a mode filter on
 * most events, so the source counts both modes, and says so. */
struct source *source_open_native(struct machine *machine, enum mode mode)
{
    (void)mode;
    static const struct source_ops ops = {
        .open = open_group,
        .start = start_group,
        .stop = stop_group,
        .read = read_group,
        .close = close_group,
        .destroy = destroy,
        .attribute = refuse_attribution,
    };
    static const struct event_names names = {.files = embedded_hwpmc_names, .source = "libpmc"};
    struct hwpmc_source *hwpmc = xcalloc(1, sizeof *hwpmc);
    hwpmc->source = (struct source){
        .ops = &ops, .name = "hwpmc", .mode = MODE_BOTH, .machine = machine_hold(machine), .names = &names};
    hwpmc->driver = hwpmc_driver_open();
    return &hwpmc->source;
}
