/* The perf_event source that counts only some tasks. */
#ifndef MISSTOP_SOURCE_PERF_TASK_COUNTERS_H
#define MISSTOP_SOURCE_PERF_TASK_COUNTERS_H

#include "misstop/tasks.h"
#include "task_tree.h"

struct counted_process {
    int pid;
    uint64_t start_time;
    unsigned changes, earlier_changes; /* of its root_state, at the last listing of threads and the one before */
};

struct task_counters {
    struct source source;
    enum task_rows rows;
    struct counted_process *processes;
    int process_count;
    struct task_tree *tree; /* its roots are numbered as the processes are */
    bool command, awaits_exec;
    int cgroup_fd; /* or -1 */
    struct target_spec *targets;
    int target_count;
};

/* task_group.c: the source's operations on groups. */
counters *task_group_open(struct source *source, const struct target_spec *target, const struct event *const *events,
                          int count, struct open_failure *failure);
int task_group_start(struct source *source, counters *group);
int task_group_stop(struct source *source, counters *group);
int task_group_read(struct source *source, counters *handle, struct totals *totals);
void task_group_close(struct source *source, counters *handle);

#endif
