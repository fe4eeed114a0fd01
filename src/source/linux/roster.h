/* The names and cgroups of tasks. They are looked up when a task is first seen in a tick, as it may not see the
 * tick's end; so a reused id gets its new names within one. */
#ifndef MISSTOP_SOURCE_ROSTER_H
#define MISSTOP_SOURCE_ROSTER_H

#include "misstop/idmap.h"
#include "misstop/source.h"
#include "procfs.h"

struct task_id {
    int pid, tid;
};

struct roster_page {
    struct idmap index;
    struct roster_entry *entries;
};

/* Start from {0}. */
struct roster {
    struct roster_page now, before; /* this tick's tasks and the last one's */
};

void roster_meet(struct roster *roster, struct task_id task);

/* From the kernel's records, for tasks that are gone before they can be looked up. */
void roster_fork(struct roster *roster, struct task_id child, struct task_id parent);
void roster_rename(struct roster *roster, struct task_id task, const char *name);

/* Sets the names of a charge from its ids. They last until the roster next changes. */
void roster_name(struct roster *roster, struct charge *charge);
void roster_turn_page(struct roster *roster);
void roster_free(struct roster *roster);

#endif
