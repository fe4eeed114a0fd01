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

static struct named_task *entry_of(struct task_names *names, int tid)
{
    int index = idmap_find(&names->index, tid);
    if (index < 0) {
        names->entries = xgrow(names->entries, names->index.count, sizeof *names->entries);
        index = idmap_add(&names->index, tid);
        names->entries[index].tid = tid;
    }
    names->entries[index].seen = true;
    return &names->entries[index];
}

static void look_up_thread(struct task_names *names, int pid, int tid)
{
    struct named_task *entry = entry_of(names, tid);
    if (!entry->current)
        procfs_name(pid, tid, entry->name);
    entry->current = true;
}

void task_names_look_up(struct task_names *names, struct task_id task)
{
    look_up_thread(names, task.pid, task.pid);
    look_up_thread(names, task.pid, task.tid);
}

static void add_cgroup(struct task_names *names, const uint64_t *words, size_t count)
{
    char *path = xstrndup((const char *)(words + 1), (count - 1) * sizeof *words);
    cgroup_paths_add(&names->cgroups, (int)words[0], path);
    free(path);
}

void task_names_add_record(struct task_names *names, const struct perf_event_header *header, const uint64_t *words,
                           size_t count)
{
    if (header->type == PERF_RECORD_CGROUP)
        add_cgroup(names, words, count);
    const struct task_record *record = task_records_add(&names->records, header, words, count);
    if (!record || record->type != TASK_FORK || record->parent.tid <= 0)
        return;
    task_names_look_up(names, record->parent);
    if (names->has_every_record)
        entry_of(names, record->task.tid)->current = true;
}

static void apply_fork(struct task_names *names, const struct task_record *record)
{
    /* A copy, since the next entry may move this one. */
    struct named_task parent = *entry_of(names, record->parent.tid);
    struct named_task *child = entry_of(names, record->task.tid);
    child->exited = false;
    /* Where records are missing, the child may have called exec unseen, so a name from /proc is the better one. */
    if (parent.name[0] && (names->has_every_record || !child->name[0]))
        text_copy(child->name, sizeof child->name, parent.name);
}

static void apply(void *context, const struct task_record *record)
{
    struct task_names *names = context;
    if (record->type == TASK_FORK) {
        apply_fork(names, record);
        return;
    }
    struct named_task *entry = entry_of(names, record->task.tid);
    entry->exited = record->type == TASK_EXIT;
    if (!entry->exited) {
        text_copy(entry->name, sizeof entry->name, record->name);
        entry->current = true;
    }
}

void task_names_update(struct task_names *names, uint64_t until_ns)
{
    task_records_take(&names->records, until_ns, apply, names);
}

static const char *name_of(struct task_names *names, int pid, int tid)
{
    struct named_task *entry = entry_of(names, tid);
    if (!entry->name[0]) /* the record of its fork is still in the queue, or it has gone */
        procfs_name(pid, tid, entry->name);
    return entry->name[0] ? entry->name : NULL;
}

void task_names_fill(struct task_names *names, struct task_sample *sample, int cgroup)
{
    struct task_id task = {sample->pid, sample->tid};
    task_names_look_up(names, task);
    sample->thread_name = name_of(names, task.pid, task.tid);
    sample->process_name = name_of(names, task.pid, task.pid);
    sample->cgroup = cgroup_paths_find(&names->cgroups, cgroup, task);
}

/* A task still runs for a while after the record of its exit, so its name is kept until a tick passes without it. */
void task_names_end_tick(struct task_names *names, bool has_every_record)
{
    int count = names->index.count;
    idmap_free(&names->index);
    for (int i = 0; i < count; i++) {
        struct named_task entry = names->entries[i];
        if (!entry.seen && (entry.exited || !has_every_record))
            continue;
        entry.seen = false;
        entry.current &= has_every_record;
        names->entries[idmap_add(&names->index, entry.tid)] = entry;
    }
    names->has_every_record = has_every_record;
    cgroup_paths_end_tick(&names->cgroups);
}

void task_names_free(struct task_names *names)
{
    idmap_free(&names->index);
    free(names->entries);
    task_records_free(&names->records);
    cgroup_paths_free(&names->cgroups);
    *names = (struct task_names){0};
}
