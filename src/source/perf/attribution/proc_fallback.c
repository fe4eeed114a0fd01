#include "proc_fallback.h"

#include <stdlib.h>

#include "misstop/alloc.h"

struct thread_time {
    struct task_id task;
    int cpu;
    uint64_t start_time, busy_ns;
};

static void add_process(struct proc_fallback *fallback, int pid)
{
    struct ids tids = {0};
    struct task_stat stat;
    procfs_add_threads(pid, &tids);
    for (const int *tid = tids.items; tid && tid < tids.items + tids.count; tid++) {
        if (idmap_find(&fallback->index, *tid) >= 0 || !procfs_stat(pid, *tid, &stat))
            continue;
        fallback->entries = xgrow(fallback->entries, fallback->index.count, sizeof *fallback->entries);
        fallback->entries[idmap_add(&fallback->index, *tid)] =
            (struct thread_time){{pid, *tid}, stat.cpu, stat.start_time, stat.busy_ns};
    }
    free(tids.items);
}

void proc_fallback_collect(struct proc_fallback *fallback, struct task_names *names, task_sample_visitor *visit,
                           void *context)
{
    struct proc_fallback fresh = {0};
    struct ids pids = {0};
    procfs_add_processes(&pids);
    for (int i = 0; i < pids.count; i++)
        add_process(&fresh, pids.items[i]);
    free(pids.items);
    for (int i = 0; visit && fallback->index.count && i < fresh.index.count; i++) {
        const struct thread_time *entry = &fresh.entries[i];
        int known = idmap_find(&fallback->index, entry->task.tid);
        uint64_t before_ns = known >= 0 && fallback->entries[known].start_time == entry->start_time
                                 ? fallback->entries[known].busy_ns
                                 : 0;
        if (entry->busy_ns <= before_ns)
            continue;
        struct task_sample sample = {entry->cpu, entry->task.tid, entry->task.pid,
                                     .active_ns = entry->busy_ns - before_ns};
        task_names_fill(names, &sample, cgroup_paths_current(&names->cgroups, entry->task));
        visit(context, &sample);
    }
    proc_fallback_free(fallback);
    *fallback = fresh;
}

void proc_fallback_free(struct proc_fallback *fallback)
{
    idmap_free(&fallback->index);
    free(fallback->entries);
    fallback->entries = NULL;
}
