#include "roster.h"

#include <stdlib.h>

#include "misstop/alloc.h"

struct roster_entry {
    char name[TASK_NAME_BYTES]; /* empty if unknown */
    char *cgroup;               /* or NULL */
};

static struct roster_entry *find(const struct roster_page *page, int tid)
{
    int index = idmap_find(&page->index, tid);
    return index < 0 ? NULL : &page->entries[index];
}

static void fill_gaps(struct roster_entry *entry, const struct roster_entry *from)
{
    if (from && !entry->name[0])
        text_copy(entry->name, sizeof entry->name, from->name);
    if (from && !entry->cgroup)
        xreplace(&entry->cgroup, from->cgroup);
}

static void meet_thread(struct roster *roster, int pid, int tid)
{
    struct roster_page *page = &roster->now;
    if (find(page, tid))
        return;
    page->entries = xgrow(page->entries, page->index.count, sizeof *page->entries);
    struct roster_entry *entry = &page->entries[idmap_add(&page->index, tid)];
    struct task_stat stat;
    if (procfs_stat(pid, tid, &stat)) {
        text_copy(entry->name, sizeof entry->name, stat.name);
        entry->cgroup = procfs_cgroup(pid, tid);
    }
    fill_gaps(entry, find(&roster->before, tid));
}

void roster_meet(struct roster *roster, struct task_id task)
{
    meet_thread(roster, task.pid, task.pid);
    meet_thread(roster, task.pid, task.tid);
}

void roster_fork(struct roster *roster, struct task_id child, struct task_id parent)
{
    roster_meet(roster, parent);
    roster_meet(roster, child);
    fill_gaps(find(&roster->now, child.tid), find(&roster->now, parent.tid));
}

void roster_rename(struct roster *roster, struct task_id task, const char *name)
{
    roster_meet(roster, task);
    text_copy(find(&roster->now, task.tid)->name, TASK_NAME_BYTES, name);
}

void roster_name(struct roster *roster, struct charge *charge)
{
    roster_meet(roster, (struct task_id){charge->pid, charge->tid});
    const struct roster_entry *thread = find(&roster->now, charge->tid), *process = find(&roster->now, charge->pid);
    charge->thread_name = thread->name[0] ? thread->name : NULL;
    charge->process_name = process->name[0] ? process->name : NULL;
    charge->cgroup = thread->cgroup ? thread->cgroup : process->cgroup;
}

void roster_turn_page(struct roster *roster)
{
    for (int i = 0; i < roster->before.index.count; i++)
        free(roster->before.entries[i].cgroup);
    free(roster->before.entries);
    idmap_free(&roster->before.index);
    *roster = (struct roster){.before = roster->now};
}

void roster_free(struct roster *roster)
{
    roster_turn_page(roster);
    roster_turn_page(roster);
}
