#include "workload.h"

#include <unistd.h>

#include "misstop/file.h"
#include "misstop/platform.h"

#define COUNT_TIMEOUT_NS (200 * NS_PER_MS)

/* In a container, memory.max at the root of the cgroup tree is the container's limit. Exceeding it gets us killed. */
static uint64_t memory_bytes(void)
{
    uint64_t installed = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    long limit = file_number(-1, "/sys/fs/cgroup/memory.max");
    return limit > 0 && (uint64_t)limit < installed ? (uint64_t)limit : installed;
}

struct workload real_workload(void)
{
    return (struct workload){clock_system(), memory_bytes(), platform_pin_thread,
                             chase_open,     chase_run,      .close = chase_close};
}

struct pinned_thread pin_to_kind(struct source *source, struct workload *workload, int kind)
{
    const struct machine *machine = source->machine;
    for (int i = machine->cpu_count - 1; i >= 0; i--) {
        const struct cpu *cpu = &machine->cpus[i];
        if (cpu->kind == kind && !cpu->isolated && workload->pin(cpu->id) == 0)
            return (struct pinned_thread){source, workload, cpu};
    }
    return (struct pinned_thread){source, workload, NULL};
}

struct chase_spec pinned_chase_spec(const struct pinned_thread *thread, enum depth depth)
{
    const struct machine *machine = thread->source->machine;
    struct chase_spec spec = {.caches = {thread->cpu->cache_bytes, machine->kinds[thread->cpu->kind].lacks_l3},
                              .guest = machine->hypervisor[0],
                              .depth = depth};
    spec.bytes = chase_bytes(&spec.caches, spec.guest, depth, thread->workload->memory_bytes);
    return spec;
}

counters *pinned_open_group(const struct pinned_thread *thread, const struct profile *profile, const int *indices,
                            int count, struct open_failure *failure)
{
    const struct event *events[MAX_GROUP_EVENTS];
    for (int i = 0; i < count; i++)
        events[i] = &profile->events[indices[i]];
    struct target_spec self = {.owner = OWNER_TASK, .self = true, .kind = thread->cpu->kind};
    return thread->source->ops->open(thread->source, &self, events, count, failure);
}

struct totals pinned_count(const struct pinned_thread *thread, const struct profile *profile, const int *indices,
                           int count, uint64_t running_ns, uint64_t enabled_ns)
{
    struct source *source = thread->source;
    struct clock *clock = thread->workload->clock;
    struct totals totals = {0};
    struct open_failure ignored;
    counters *group = pinned_open_group(thread, profile, indices, count, &ignored);
    if (!group)
        return totals;
    /* A thread's events are enabled only while it runs, so other work on its CPU does not shorten the count. */
    int64_t deadline_ns = clock->now_ns(clock) + COUNT_TIMEOUT_NS;
    int error = source->ops->start(source, group);
    while (!error) {
        thread->workload->run(&thread->workload->chase, BATCH_LOADS);
        error = source->ops->read(source, group, &totals);
        if (totals.running_ns >= running_ns || totals.enabled_ns >= enabled_ns || clock->now_ns(clock) >= deadline_ns)
            break;
    }
    source->ops->stop(source, group);
    source->ops->close(source, group);
    return error ? (struct totals){0} : totals;
}
