/* The perf_event source for whole CPUs. While counts are attributed to tasks, it also reads the context-switch records
 * of each CPU that has an open group. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "attribution/proc_fallback.h"
#include "attribution/switch_records.h"
#include "misstop/alloc.h"
#include "sampling/perf_sampling.h"

struct cpu_counters {
    struct source source;
    bool attributing;
    struct switch_records **records_by_cpu; /* indexed like machine->cpus */
    struct switch_records_settings settings;
    bool missed_records; /* some CPU's records began only during this tick */
    struct task_names task_names;
    struct proc_fallback proc_fallback;
    struct perf_sampling *sampling; /* or NULL */
};

static struct switch_records **records_of(struct cpu_counters *cpus, int cpu)
{
    return &cpus->records_by_cpu[machine_cpu(cpus->source.machine, cpu) - cpus->source.machine->cpus];
}

static void close_if_unused(struct switch_records **slot)
{
    if (*slot && !(*slot)->accounting.groups) {
        switch_records_close(*slot);
        *slot = NULL;
    }
}

static bool join_switch_records(struct cpu_counters *cpus, struct cpu_group *group, int cpu,
                                struct open_failure *failure)
{
    struct switch_records **slot = records_of(cpus, cpu);
    int error = 0;
    if (!*slot) {
        *slot = switch_records_open(cpu, cpus->settings, &cpus->task_names, &error);
        cpus->missed_records = true;
    }
    if (*slot && !(error = switch_records_join(*slot, group)))
        return true;
    close_if_unused(slot);
    perf_group_close(&group->group);
    *failure = (struct open_failure){FAULT_OTHER, 0, error};
    return false;
}

static counters *cpus_open(struct source *source, const struct target_spec *target, const struct event *const *events,
                           int count, struct open_failure *failure)
{
    struct cpu_counters *cpus = (struct cpu_counters *)source;
    bool sampled = cpus->attributing && target->owner == OWNER_CPU && !target->probe;
    struct perf_place place = perf_place_of(target);
    struct perf_event_attr leader = switch_records_leader(cpus->settings);
    struct cpu_group *group = xcalloc(1, sizeof *group);
    if (perf_group_open(&group->group, source, target->kind, &place, sampled ? &leader : NULL, events, count,
                        failure) &&
        (!sampled || join_switch_records(cpus, group, target->cpu, failure)))
        return group;
    free(group);
    return NULL;
}

static int cpus_start(struct source *source, counters *handle)
{
    struct cpu_group *group = handle;
    (void)source;
    int error = perf_group_switch(&group->group, true);
    if (!error && group->records) {
        switch_records_drain(group->records);
        accounting_started(&group->records->accounting, &group->accounted);
    }
    return error;
}

static int cpus_read(struct source *source, counters *handle, struct totals *totals)
{
    struct cpu_group *group = handle;
    (void)source;
    int error = perf_group_read(&group->group, totals);
    if (!error && group->records) {
        switch_records_drain(group->records);
        accounting_read(&group->records->accounting, &group->accounted, totals);
    }
    return error;
}

static int cpus_stop(struct source *source, counters *handle)
{
    struct cpu_group *group = handle;
    struct totals totals;
    int error = perf_group_switch(&group->group, false);
    if (error || !group->records)
        return error;
    accounting_stopped(&group->records->accounting, &group->accounted);
    return cpus_read(source, group, &totals);
}

static void cpus_close(struct source *source, counters *handle)
{
    struct cpu_group *group = handle;
    perf_group_close(&group->group);
    if (group->records) {
        accounting_remove(&group->records->accounting, &group->accounted);
        close_if_unused(records_of((struct cpu_counters *)source, group->records->cpu));
    }
    free(group);
}

/* Returns 0 or an errno. */
static int probe_switch_records(struct cpu_counters *cpus)
{
    const struct machine *machine = cpus->source.machine;
    int refusal = switch_records_probe(machine->cpu_count, &cpus->settings);
    if (refusal)
        return refusal;
    for (int i = 0; i < machine->cpu_count; i++) {
        int error = ENODEV;
        if (!machine->cpus[i].isolated)
            switch_records_close(switch_records_open(machine->cpus[i].id, cpus->settings, &cpus->task_names, &error));
        if (error != ENODEV)
            return error;
    }
    return ENODEV;
}

static bool cpus_attribute(struct source *source, bool on, struct error *error)
{
    struct cpu_counters *cpus = (struct cpu_counters *)source;
    int failure = on ? probe_switch_records(cpus) : 0;
    cpus->attributing = on && !failure;
    task_names_free(&cpus->task_names);
    proc_fallback_free(&cpus->proc_fallback);
    if (cpus->attributing)
        cgroup_paths_list(&cpus->task_names.cgroups);
    if (!failure)
        return true;
    proc_fallback_collect(&cpus->proc_fallback, &cpus->task_names, NULL, NULL);
    if (failure == ENOMEM)
        return FAIL(error, EXIT_UNCOUNTABLE,
                    "counts cannot be attributed to tasks: the limit on locked memory leaves no room for a ring buffer "
                    "on each CPU; " RING_REMEDY);
    return FAIL(error, EXIT_UNCOUNTABLE,
                "counts cannot be attributed to tasks: the kernel refuses to sample context switches (%s); "
                "count one program with -p or -- COMMAND",
                strerror(failure));
}

static void cpus_drain(struct source *source)
{
    struct cpu_counters *cpus = (struct cpu_counters *)source;
    for (int i = 0; i < source->machine->cpu_count; i++)
        if (cpus->records_by_cpu[i])
            switch_records_drain(cpus->records_by_cpu[i]);
    perf_sampling_drain(cpus->sampling);
}

static uint64_t cpus_collect(struct source *source, task_sample_visitor *visit, void *context)
{
    struct cpu_counters *cpus = (struct cpu_counters *)source;
    uint64_t lost = 0, now_ns = (uint64_t)clock_now_ns();
    bool sampled = false, missed_records = cpus->missed_records;
    cpus_drain(source);
    uint64_t latest_ns = cpus->task_names.records.latest_ns;
    cpus_drain(source);
    task_names_update(&cpus->task_names, latest_ns);
    for (int i = 0; i < source->machine->cpu_count; i++) {
        struct switch_records *records = cpus->records_by_cpu[i];
        missed_records |= records ? records->accounting.lost_work : source->machine->cpus[i].kind != NOWHERE;
        if (!records)
            continue;
        accounting_collect(&records->accounting, records->cpu, now_ns, visit, context);
        lost += records->lost_records;
        records->lost_records = 0;
        sampled = true;
    }
    if (!sampled)
        proc_fallback_collect(&cpus->proc_fallback, &cpus->task_names, visit, context);
    task_names_end_tick(&cpus->task_names, !missed_records);
    cpus->missed_records = false;
    return lost;
}

static bool cpus_start_sampling(struct source *source, const struct sampling_plan *plan, struct error *error)
{
    struct perf_place every_task = {.pid = -1};
    return perf_sampling_start(&((struct cpu_counters *)source)->sampling, source, plan,
                               (struct sampled_places){&every_task, 1}, error);
}

static struct code *cpus_collect_samples(struct source *source, int64_t patience_ns)
{
    return perf_sampling_collect(((struct cpu_counters *)source)->sampling, patience_ns, NULL);
}

static void cpus_stop_sampling(struct source *source)
{
    perf_sampling_stop(&((struct cpu_counters *)source)->sampling);
}

static void cpus_destroy(struct source *source)
{
    struct cpu_counters *cpus = (struct cpu_counters *)source;
    task_names_free(&cpus->task_names);
    proc_fallback_free(&cpus->proc_fallback);
    machine_release(source->machine);
    free(cpus->records_by_cpu);
    free(cpus);
}

struct source *source_open_native(struct machine *machine, enum mode mode)
{
    static const struct source_ops ops = {
        .open = cpus_open,
        .start = cpus_start,
        .stop = cpus_stop,
        .read = cpus_read,
        .close = cpus_close,
        .destroy = cpus_destroy,
        .attribute = cpus_attribute,
        .drain = cpus_drain,
        .collect = cpus_collect,
        .start_sampling = cpus_start_sampling,
        .collect_samples = cpus_collect_samples,
        .stop_sampling = cpus_stop_sampling,
    };
    struct cpu_counters *cpus = xcalloc(1, sizeof *cpus);
    cpus->source = (struct source){.ops = &ops,
                                   .name = "perf_event",
                                   .mode = mode,
                                   .multiplexes = true,
                                   .one_descriptor_per_event = true,
                                   .machine = machine_hold(machine)};
    cpus->records_by_cpu = xcalloc((size_t)machine->cpu_count, sizeof(struct switch_records *));
    return &cpus->source;
}
