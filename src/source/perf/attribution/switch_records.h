/* Follows the task switches of one CPU, and feeds its accounting. */
#ifndef MISSTOP_SOURCE_PERF_ATTRIBUTION_SWITCH_RECORDS_H
#define MISSTOP_SOURCE_PERF_ATTRIBUTION_SWITCH_RECORDS_H

#include "accounting.h"
#include "source/perf/ring.h"

/* What this kernel and the limit on locked memory allow every `switch_records`. */
struct switch_records_settings {
    size_t ring_bytes;
    bool samples_cgroup; /* from Linux 5.7 on, with CONFIG_CGROUP_PERF */
};

struct switch_records {
    struct switch_records_settings settings;
    int cpu;
    int switches_fd; /* reports switches and what the table of task names needs, and owns the ring */
    int timer_fd;    /* samples once, to name a task that never yields */
    uint64_t timer_id;
    struct ring ring;
    struct accounting accounting;
    uint64_t lost_records;
};

/* A group that is sampled at each switch, if it has a `switch_records`. */
struct cpu_group {
    struct accounted_group accounted; /* first, so that the accounting's list leads back here */
    struct perf_group group;
    struct switch_records *records; /* or NULL */
};

/* Finds the settings with which `count` CPUs can be open at once. Returns 0 or an errno, as ring_share does. */
int switch_records_probe(int count, struct switch_records_settings *settings);

/* NULL, with an errno in *error, on failure. */
struct switch_records *switch_records_open(int cpu, struct switch_records_settings settings,
                                           struct task_names *task_names, int *error);
void switch_records_close(struct switch_records *records);
void switch_records_drain(struct switch_records *records);

/* The leader that a group needs in order to join. */
struct perf_event_attr switch_records_leader(struct switch_records_settings settings);
int switch_records_join(struct switch_records *records, struct cpu_group *group); /* 0 or an errno */

#endif
