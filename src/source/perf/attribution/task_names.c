#include "task_names.h"

#include <stdlib.h>

#include "misstop/alloc.h"

struct named_task {
    int tid;
    char name[TASK_NAME_BYTES]; /* empty if unknown */
    bool current;               /* the name needs no look-up */
    bool seen;                  /* in this tick */
    bool exited;
};

static struct named_task *entry_of(struct task_names *task_names, int tid)
{
    int index = idmap_find(&task_names->index, tid);
    if (index < 0) {
        task_names->entries = xgrow(task_names->entries, task_names->index.count, sizeof *task_names->entries);
        index = idmap_add(&task_names->index, tid);
        task_names->entries[index].tid = tid;
    }
    task_names->entries[index].seen = true;
    return &task_names->entries[index];
}

static void meet_thread(struct task_names *task_names, int pid, int tid)
{
    struct named_task *entry = entry_of(task_names, tid);
    if (!entry->current)
        procfs_name(pid, tid, entry->name);
    entry->current = true;
}

void task_names_look_up(struct task_names *task_names, struct task_id task)
{
    meet_thread(task_names, task.pid, task.pid);
    meet_thread(task_names, task.pid, task.tid);
}

static void add_cgroup(struct task_names *task_names, const uint64_t *words, size_t count)
{
    char *path = xstrndup((const char *)(words + 1), (count - 1) * sizeof *words);
    cgroup_paths_add(&task_names->cgroups, (int)words[0], path);
    free(path);
}

void task_names_add_record(struct task_names *task_names, const struct perf_event_header *header, const uint64_t *words,
                           size_t count)
{
    if (header->type == PERF_RECORD_CGROUP)
        add_cgroup(task_names, words, count);
    const struct task_record *record = task_records_add(&task_names->records, header, words, count);
    if (!record || record->type != TASK_FORK || record->parent.tid <= 0)
        return;
    task_names_look_up(task_names, record->parent);
    if (task_names->has_every_record)
        entry_of(task_names, record->task.tid)->current = true;
}

static void apply_fork(struct task_names *task_names, const struct task_record *record)
{
    /* A copy, since the next entry may move this one. */
    struct named_task parent = *entry_of(task_names, record->parent.tid);
    struct named_task *child = entry_of(task_names, record->task.tid);
    child->exited = false;
    /* Where records are missing, the child may have called exec unseen, so a name from /proc is the better one. */
    if (parent.name[0] && (task_names->has_every_record || !child->name[0]))
        text_copy(child->name, sizeof child->name, parent.name);
}

static void apply(void *context, const struct task_record *record)
{
    struct task_names *task_names = context;
    if (record->type == TASK_FORK) {
        apply_fork(task_names, record);
        return;
    }
    struct named_task *entry = entry_of(task_names, record->task.tid);
    entry->exited = record->type == TASK_EXIT;
    if (!entry->exited) {
        text_copy(entry->name, sizeof entry->name, record->name);
        entry->current = true;
    }
}

void task_names_update(struct task_names *task_names, uint64_t until_ns)
{
    task_records_take(&task_names->records, until_ns, apply, task_names);
}

static const char *name_of(struct task_names *task_names, int pid, int tid)
{
    struct named_task *entry = entry_of(task_names, tid);
    if (!entry->name[0]) /* the record of its fork is still in the queue, or it has gone */
        procfs_name(pid, tid, entry->name);
    return entry->name[0] ? entry->name : NULL;
}

void task_names_fill(struct task_names *task_names, struct task_sample *task_sample, int cgroup)
{
    struct task_id task = {task_sample->pid, task_sample->tid};
    task_names_look_up(task_names, task);
    task_sample->thread_name = name_of(task_names, task.pid, task.tid);
    task_sample->process_name = name_of(task_names, task.pid, task.pid);
    task_sample->cgroup = cgroup_paths_find(&task_names->cgroups, cgroup, task);
}

/* A task still runs for a while after the record of its exit, so its name is kept until a tick passes without it. */
void task_names_end_tick(struct task_names *task_names, bool has_every_record)
{
    int count = task_names->index.count;
    idmap_free(&task_names->index);
    for (int i = 0; i < count; i++) {
        struct named_task entry = task_names->entries[i];
        if (!entry.seen && (entry.exited || !has_every_record))
            continue;
        entry.seen = false;
        entry.current &= has_every_record;
        task_names->entries[idmap_add(&task_names->index, entry.tid)] = entry;
    }
    task_names->has_every_record = has_every_record;
    cgroup_paths_end_tick(&task_names->cgroups);
}

void task_names_free(struct task_names *task_names)
{
    idmap_free(&task_names->index);
    free(task_names->entries);
    task_records_free(&task_names->records);
    cgroup_paths_free(&task_names->cgroups);
    *task_names = (struct task_names){0};
}
