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
    for (int i = 0; i < tids.count; i++) {
        int tid = tids.items[i];
        if (idmap_find(&fallback->index, tid) >= 0 || !procfs_stat(pid, tid, &stat))
            continue;
        fallback->entries = xgrow(fallback->entries, fallback->index.count, sizeof *fallback->entries);
        fallback->entries[idmap_add(&fallback->index, tid)] =
            (struct thread_time){{pid, tid}, stat.cpu, stat.start_time, stat.busy_ns};
    }
    free(tids.items);
}

static void visit_thread(const struct proc_fallback *before, const struct thread_time *now, struct task_names *names,
                         task_sample_visitor *visit, void *context)
{
    int index = idmap_find(&before->index, now->task.tid);
    bool seen = index >= 0 && before->entries[index].start_time == now->start_time;
    uint64_t before_ns = seen ? before->entries[index].busy_ns : 0;
    if (now->busy_ns <= before_ns)
        return;
    struct task_sample sample = {now->cpu, now->task.tid, now->task.pid, .active_ns = now->busy_ns - before_ns};
    task_names_fill(names, &sample, cgroup_paths_current(&names->cgroups, now->task));
    visit(context, &sample);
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
    if (visit && fallback->index.count)
        for (int i = 0; i < fresh.index.count; i++)
            visit_thread(fallback, &fresh.entries[i], names, visit, context);
    proc_fallback_free(fallback);
    *fallback = fresh;
}

void proc_fallback_free(struct proc_fallback *fallback)
{
    idmap_free(&fallback->index);
    free(fallback->entries);
    fallback->entries = NULL;
}
