/* The source that counts only some tasks. */
#ifndef MISSTOP_SOURCE_PERF_TASK_COUNTERS_H
#define MISSTOP_SOURCE_PERF_TASK_COUNTERS_H

#include "misstop/tasks.h"
#include "task_tree.h"

struct followed_process {
    int pid;
    uint64_t birth;
    unsigned changes, earlier_changes; /* of its root_state, at the last listing of threads and the one before */
};

struct follow {
    struct source source;
    enum task_rows rows;
    struct followed_process *processes;
    int process_count;
    struct task_tree *tree; /* its roots are numbered as the processes are */
    bool command, awaits_exec;
    int cgroup_fd; /* or -1 */
    struct target *targets;
    int target_count;
};

/* Whether the process is still the one that was chosen, and has a thread left. */
bool follow_is_alive(const struct followed_process *process, struct task_stat *stat);

/* follow_group.c: the source's operations on groups. */
counters *follow_open(struct source *source, const struct target *target, const struct event *const *events, int count,
                      struct open_failure *failure);
int follow_start(struct source *source, counters *group);
int follow_stop(struct source *source, counters *group);
int follow_read(struct source *source, counters *handle, struct totals *totals);
void follow_close(struct source *source, counters *handle);

#endif
