#include "proc_fallback.h"

#include <stdlib.h>

#include "misstop/alloc.h"

struct census_entry {
    struct task_id task;
    int cpu;
    uint64_t birth, busy_ns;
};

static void add_process(struct census *census, int pid)
{
    struct ids tids = {0};
    struct task_stat stat;
    procfs_add_threads(pid, &tids);
    for (const int *tid = tids.items; tid && tid < tids.items + tids.count; tid++) {
        if (idmap_find(&census->index, *tid) >= 0 || !procfs_stat(pid, *tid, &stat))
            continue;
        census->entries = xgrow(census->entries, census->index.count, sizeof *census->entries);
        census->entries[idmap_add(&census->index, *tid)] =
            (struct census_entry){{pid, *tid}, stat.cpu, stat.birth, stat.busy_ns};
    }
    free(tids.items);
}

void census_take(struct census *census, struct roster *roster, charge_visitor *visit, void *context)
{
    struct census fresh = {0};
    struct ids pids = {0};
    procfs_add_processes(&pids);
    for (int i = 0; i < pids.count; i++)
        add_process(&fresh, pids.items[i]);
    free(pids.items);
    for (int i = 0; visit && census->index.count && i < fresh.index.count; i++) {
        const struct census_entry *entry = &fresh.entries[i];
        int known = idmap_find(&census->index, entry->task.tid);
        uint64_t before_ns =
            known >= 0 && census->entries[known].birth == entry->birth ? census->entries[known].busy_ns : 0;
        if (entry->busy_ns <= before_ns)
            continue;
        struct charge charge = {entry->cpu, entry->task.tid, entry->task.pid, .active_ns = entry->busy_ns - before_ns};
        roster_name(roster, &charge, cgroup_paths_current(&roster->cgroups, entry->task));
        visit(context, &charge);
    }
    census_free(census);
    *census = fresh;
}

void census_free(struct census *census)
{
    idmap_free(&census->index);
    free(census->entries);
    census->entries = NULL;
}
