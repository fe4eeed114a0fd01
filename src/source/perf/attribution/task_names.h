/* The names of tasks and of their cgroups. A task that is older than the run is looked up in /proc once, when it is
 * first seen. From then on the kernel's records of forks, new names and exits keep the names up to date. */
#ifndef MISSTOP_SOURCE_PERF_ATTRIBUTION_TASK_NAMES_H
#define MISSTOP_SOURCE_PERF_ATTRIBUTION_TASK_NAMES_H

#include "cgroup_paths.h"

/* Start from {0}. */
struct task_names {
    struct idmap index; /* by tid */
    struct named_task *entries;
    struct task_records records;
    struct cgroup_paths cgroups;
    bool has_every_record; /* in the last tick; otherwise each task is looked up again in this one */
};

/* Call it as soon as a task is seen, since the task may not last until the end of the tick. */
void task_names_look_up(struct task_names *names, struct task_id task);

/* Queues a record from a ring buffer, if it concerns a name. */
void task_names_add_record(struct task_names *names, const struct perf_event_header *header, const uint64_t *words,
                           size_t count);

/* Applies the queued records; task_records_take says which time to give. */
void task_names_update(struct task_names *names, uint64_t until_ns);

/* Sets a sample's names from its ids. The strings are valid until `names` next changes. */
void task_names_fill(struct task_names *names, struct task_sample *sample, int cgroup);

/* `has_every_record` is false if records were lost, or if some CPU has no ring buffer. */
void task_names_end_tick(struct task_names *names, bool has_every_record);
void task_names_free(struct task_names *names);

#endif
