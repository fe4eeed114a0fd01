#include "task_names.h"

#include <stdlib.h>

#include "misstop/alloc.h"

struct roster_entry {
    int tid;
    char name[TASK_NAME_BYTES]; /* empty if unknown */
    bool current;               /* the name needs no look-up */
    bool seen;                  /* in this tick */
    bool exited;
};

static struct roster_entry *entry_of(struct roster *roster, int tid)
{
    int index = idmap_find(&roster->index, tid);
    if (index < 0) {
        roster->entries = xgrow(roster->entries, roster->index.count, sizeof *roster->entries);
        index = idmap_add(&roster->index, tid);
        roster->entries[index].tid = tid;
    }
    roster->entries[index].seen = true;
    return &roster->entries[index];
}

static void meet_thread(struct roster *roster, int pid, int tid)
{
    struct roster_entry *entry = entry_of(roster, tid);
    if (!entry->current)
        procfs_name(pid, tid, entry->name);
    entry->current = true;
}

void roster_meet(struct roster *roster, struct task_id task)
{
    meet_thread(roster, task.pid, task.pid);
    meet_thread(roster, task.pid, task.tid);
}

static void add_cgroup(struct roster *roster, const uint64_t *words, size_t count)
{
    char *path = xstrndup((const char *)(words + 1), (count - 1) * sizeof *words);
    cgroup_paths_add(&roster->cgroups, (int)words[0], path);
    free(path);
}

void roster_add_record(struct roster *roster, const struct perf_event_header *header, const uint64_t *words,
                       size_t count)
{
    if (header->type == PERF_RECORD_CGROUP)
        add_cgroup(roster, words, count);
    const struct task_record *record = task_records_add(&roster->records, header, words, count);
    if (!record || record->type != TASK_FORK || record->parent.tid <= 0)
        return;
    roster_meet(roster, record->parent);
    if (roster->has_every_record)
        entry_of(roster, record->task.tid)->current = true;
}

static void apply_fork(struct roster *roster, const struct task_record *record)
{
    /* A copy, since the next entry may move this one. */
    struct roster_entry parent = *entry_of(roster, record->parent.tid);
    struct roster_entry *child = entry_of(roster, record->task.tid);
    child->exited = false;
    /* Where records are missing, the child may have called exec unseen, so a name from /proc is the better one. */
    if (parent.name[0] && (roster->has_every_record || !child->name[0]))
        text_copy(child->name, sizeof child->name, parent.name);
}

static void apply(void *context, const struct task_record *record)
{
    struct roster *roster = context;
    if (record->type == TASK_FORK) {
        apply_fork(roster, record);
        return;
    }
    struct roster_entry *entry = entry_of(roster, record->task.tid);
    entry->exited = record->type == TASK_EXIT;
    if (!entry->exited) {
        text_copy(entry->name, sizeof entry->name, record->name);
        entry->current = true;
    }
}

void roster_update(struct roster *roster, uint64_t until_ns)
{
    task_records_take(&roster->records, until_ns, apply, roster);
}

static const char *name_of(struct roster *roster, int pid, int tid)
{
    struct roster_entry *entry = entry_of(roster, tid);
    if (!entry->name[0]) /* the record of its fork is still in the queue, or it has gone */
        procfs_name(pid, tid, entry->name);
    return entry->name[0] ? entry->name : NULL;
}

void roster_name(struct roster *roster, struct charge *charge, int cgroup)
{
    struct task_id task = {charge->pid, charge->tid};
    roster_meet(roster, task);
    charge->thread_name = name_of(roster, task.pid, task.tid);
    charge->process_name = name_of(roster, task.pid, task.pid);
    charge->cgroup = cgroup_paths_find(&roster->cgroups, cgroup, task);
}

/* A task still runs for a while after the record of its exit, so its name is kept until a tick passes without it. */
void roster_end_tick(struct roster *roster, bool has_every_record)
{
    int count = roster->index.count;
    idmap_free(&roster->index);
    for (int i = 0; i < count; i++) {
        struct roster_entry entry = roster->entries[i];
        if (!entry.seen && (entry.exited || !has_every_record))
            continue;
        entry.seen = false;
        entry.current &= has_every_record;
        roster->entries[idmap_add(&roster->index, entry.tid)] = entry;
    }
    roster->has_every_record = has_every_record;
    cgroup_paths_end_tick(&roster->cgroups);
}

void roster_free(struct roster *roster)
{
    idmap_free(&roster->index);
    free(roster->entries);
    task_records_free(&roster->records);
    cgroup_paths_free(&roster->cgroups);
    *roster = (struct roster){0};
}
