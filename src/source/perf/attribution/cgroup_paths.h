/* The paths of cgroups, by the ids that PERF_SAMPLE_CGROUP gives. An id is the inode number of the cgroup's folder;
 * its low 32 bits are enough to tell the cgroups apart. */
#ifndef MISSTOP_SOURCE_PERF_ATTRIBUTION_CGROUP_PATHS_H
#define MISSTOP_SOURCE_PERF_ATTRIBUTION_CGROUP_PATHS_H

#include "misstop/idmap.h"
#include "source/perf/kernel/task_records.h"

enum { UNKNOWN_CGROUP = 0 };

struct cgroup_path {
    int id;
    char *text;
};

/* Start from {0}. */
struct cgroup_paths {
    struct idmap index;
    struct cgroup_path *paths;
    int listed_count;  /* the number of paths after the hierarchy was last listed afresh */
    bool listed_again; /* in this tick */
    bool sees_root;    /* the mounted hierarchy is the whole one, which it is not in most containers */
};

/* Forgets every path, and lists the hierarchy. */
void cgroup_paths_list(struct cgroup_paths *cgroups);

/* From PERF_RECORD_CGROUP, which names a new cgroup that may be gone before it could be listed. */
void cgroup_paths_add(struct cgroup_paths *cgroups, int id, const char *path);

/* The path of a cgroup in which `task` was sampled, or NULL. It lasts until the end of the tick. */
const char *cgroup_paths_find(struct cgroup_paths *cgroups, int id, struct task_id task);

/* The id of the cgroup that a task is in now, from /proc; or UNKNOWN_CGROUP. */
int cgroup_paths_current(struct cgroup_paths *cgroups, struct task_id task);

void cgroup_paths_end_tick(struct cgroup_paths *cgroups);
void cgroup_paths_free(struct cgroup_paths *cgroups);

#endif
