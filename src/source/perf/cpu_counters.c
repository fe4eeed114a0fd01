/* The perf_event source for whole CPUs. While it attributes, each CPU with an open group has a tracker. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "source/perf/attribution/proc_fallback.h"
#include "source/perf/attribution/switch_records.h"

struct native {
    struct source source;
    bool attributing;
    struct tracker **trackers; /* by the machine's CPUs */
    struct tracker_settings settings;
    bool missed_records; /* a tracker was opened in this tick */
    struct roster roster;
    struct census census;
};

static struct tracker **tracker_slot(struct native *native, int cpu)
{
    return &native->trackers[machine_cpu(native->source.machine, cpu) - native->source.machine->cpus];
}

static void close_if_unused(struct tracker **slot)
{
    if (*slot && !(*slot)->ledger.groups) {
        tracker_close(*slot);
        *slot = NULL;
    }
}

static bool track(struct native *native, struct tracked_group *group, int cpu, struct open_failure *failure)
{
    struct tracker **slot = tracker_slot(native, cpu);
    int error = 0;
    if (!*slot) {
        *slot = tracker_open(cpu, native->settings, &native->roster, &error);
        native->missed_records = true;
    }
    if (*slot && !(error = tracker_join(*slot, group)))
        return true;
    close_if_unused(slot);
    perf_group_close(&group->group);
    *failure = (struct open_failure){FAULT_OTHER, 0, error};
    return false;
}

static counters *native_open(struct source *source, const struct target *target, const struct event *const *events,
                             int count, struct open_failure *failure)
{
    struct native *native = (struct native *)source;
    bool tracked = native->attributing && target->type == TARGET_CPU && !target->trial;
    struct perf_place place = perf_place_of(target);
    struct perf_event_attr leader = tracker_leader(native->settings);
    struct tracked_group *group = xcalloc(1, sizeof *group);
    if (perf_group_open(&group->group, source, target->kind, &place, tracked ? &leader : NULL, events, count,
                        failure) &&
        (!tracked || track(native, group, target->cpu, failure)))
        return group;
    free(group);
    return NULL;
}

static int native_start(struct source *source, counters *handle)
{
    struct tracked_group *group = handle;
    (void)source;
    int error = perf_group_switch(&group->group, true);
    if (!error && group->tracker) {
        tracker_drain(group->tracker);
        cpu_ledger_started(&group->tracker->ledger, &group->books);
    }
    return error;
}

static int native_read(struct source *source, counters *handle, struct totals *totals)
{
    struct tracked_group *group = handle;
    (void)source;
    int error = perf_group_read(&group->group, totals);
    if (!error && group->tracker) {
        tracker_drain(group->tracker);
        cpu_ledger_settle(&group->tracker->ledger, &group->books, totals);
    }
    return error;
}

static int native_stop(struct source *source, counters *handle)
{
    struct tracked_group *group = handle;
    struct totals totals;
    int error = perf_group_switch(&group->group, false);
    if (error || !group->tracker)
        return error;
    cpu_ledger_stopped(&group->tracker->ledger, &group->books);
    return native_read(source, group, &totals);
}

static void native_close(struct source *source, counters *handle)
{
    struct tracked_group *group = handle;
    perf_group_close(&group->group);
    if (group->tracker) {
        cpu_ledger_remove(&group->tracker->ledger, &group->books);
        close_if_unused(tracker_slot((struct native *)source, group->tracker->cpu));
    }
    free(group);
}

/* Returns 0 or an errno. */
static int try_tracking(struct native *native)
{
    const struct machine *machine = native->source.machine;
    int refusal = tracker_probe(machine->cpu_count, &native->settings);
    if (refusal)
        return refusal;
    for (int i = 0; i < machine->cpu_count; i++) {
        int error = ENODEV;
        if (!machine->cpus[i].isolated)
            tracker_close(tracker_open(machine->cpus[i].id, native->settings, &native->roster, &error));
        if (error != ENODEV)
            return error;
    }
    return ENODEV;
}

static bool native_attribute(struct source *source, bool on, struct error *error)
{
    struct native *native = (struct native *)source;
    int failure = on ? try_tracking(native) : 0;
    native->attributing = on && !failure;
    roster_free(&native->roster);
    census_free(&native->census);
    if (native->attributing)
        cgroup_paths_list(&native->roster.cgroups);
    if (!failure)
        return true;
    census_take(&native->census, &native->roster, NULL, NULL);
    if (failure == ENOMEM)
        return FAIL(error, EXIT_UNCOUNTABLE,
                    "counts cannot be attributed to tasks: the limit on locked memory leaves no room for a ring buffer "
                    "on each CPU; " RING_REMEDY);
    return FAIL(error, EXIT_UNCOUNTABLE,
                "counts cannot be attributed to tasks: the kernel refuses to sample context switches (%s); "
                "count one program with -p or -- COMMAND",
                strerror(failure));
}

static void native_drain(struct source *source)
{
    struct native *native = (struct native *)source;
    for (int i = 0; i < source->machine->cpu_count; i++)
        if (native->trackers[i])
            tracker_drain(native->trackers[i]);
}

static uint64_t native_collect(struct source *source, charge_visitor *visit, void *context)
{
    struct native *native = (struct native *)source;
    uint64_t lost = 0, now_ns = (uint64_t)clock_now_ns();
    bool tracked = false, missed_records = native->missed_records;
    native_drain(source);
    uint64_t latest_ns = native->roster.records.latest_ns;
    native_drain(source);
    roster_update(&native->roster, latest_ns);
    for (int i = 0; i < source->machine->cpu_count; i++) {
        struct tracker *tracker = native->trackers[i];
        missed_records |= tracker ? tracker->ledger.lost_work : source->machine->cpus[i].kind != NOWHERE;
        if (!tracker)
            continue;
        cpu_ledger_collect(&tracker->ledger, tracker->cpu, now_ns, visit, context);
        lost += tracker->lost_records;
        tracker->lost_records = 0;
        tracked = true;
    }
    if (!tracked)
        census_take(&native->census, &native->roster, visit, context);
    roster_end_tick(&native->roster, !missed_records);
    native->missed_records = false;
    return lost;
}

static void native_destroy(struct source *source)
{
    struct native *native = (struct native *)source;
    roster_free(&native->roster);
    census_free(&native->census);
    machine_release(source->machine);
    free(native->trackers);
    free(native);
}

struct source *source_open_native(struct machine *machine, enum mode mode, struct error *error)
{
    static const struct source_ops ops = {
        .open = native_open,
        .start = native_start,
        .stop = native_stop,
        .read = native_read,
        .close = native_close,
        .destroy = native_destroy,
        .attribute = native_attribute,
        .drain = native_drain,
        .collect = native_collect,
    };
    (void)error;
    struct native *native = xcalloc(1, sizeof *native);
    native->source = (struct source){.ops = &ops,
                                     .name = "perf_event",
                                     .mode = mode,
                                     .multiplexes = true,
                                     .one_descriptor_per_event = true,
                                     .machine = machine_hold(machine)};
    native->trackers = xcalloc((size_t)machine->cpu_count, sizeof(struct tracker *));
    return &native->source;
}
