#include "proc_fallback.h"

#include <stdlib.h>

#include "misstop/alloc.h"

struct thread_time {
    struct task_id task;
    int cpu;
    uint64_t birth, busy_ns;
};

static void add_process(struct proc_fallback *proc_fallback, int pid)
{
    struct ids tids = {0};
    struct task_stat stat;
    procfs_add_threads(pid, &tids);
    for (const int *tid = tids.items; tid && tid < tids.items + tids.count; tid++) {
        if (idmap_find(&proc_fallback->index, *tid) >= 0 || !procfs_stat(pid, *tid, &stat))
            continue;
        proc_fallback->entries =
            xgrow(proc_fallback->entries, proc_fallback->index.count, sizeof *proc_fallback->entries);
        proc_fallback->entries[idmap_add(&proc_fallback->index, *tid)] =
            (struct thread_time){{pid, *tid}, stat.cpu, stat.birth, stat.busy_ns};
    }
    free(tids.items);
}

void proc_fallback_collect(struct proc_fallback *proc_fallback, struct task_names *task_names,
                           task_sample_visitor *visit, void *context)
{
    struct proc_fallback fresh = {0};
    struct ids pids = {0};
    procfs_add_processes(&pids);
    for (int i = 0; i < pids.count; i++)
        add_process(&fresh, pids.items[i]);
    free(pids.items);
    for (int i = 0; visit && proc_fallback->index.count && i < fresh.index.count; i++) {
        const struct thread_time *entry = &fresh.entries[i];
        int known = idmap_find(&proc_fallback->index, entry->task.tid);
        uint64_t before_ns = known >= 0 && proc_fallback->entries[known].birth == entry->birth
                                 ? proc_fallback->entries[known].busy_ns
                                 : 0;
        if (entry->busy_ns <= before_ns)
            continue;
        struct task_sample task_sample = {entry->cpu, entry->task.tid, entry->task.pid,
                                          .active_ns = entry->busy_ns - before_ns};
        task_names_fill(task_names, &task_sample, cgroup_paths_current(&task_names->cgroups, entry->task));
        visit(context, &task_sample);
    }
    proc_fallback_free(proc_fallback);
    *proc_fallback = fresh;
}

void proc_fallback_free(struct proc_fallback *proc_fallback)
{
    idmap_free(&proc_fallback->index);
    free(proc_fallback->entries);
    proc_fallback->entries = NULL;
}
