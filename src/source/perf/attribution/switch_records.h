/* Reads one CPU's context-switch records and group samples, and passes them to its accounting. */
#ifndef MISSTOP_SOURCE_PERF_ATTRIBUTION_SWITCH_RECORDS_H
#define MISSTOP_SOURCE_PERF_ATTRIBUTION_SWITCH_RECORDS_H

#include "accounting.h"
#include "source/perf/kernel/ring.h"

/* What this kernel and the limit on locked memory allow. The settings are the same for every CPU. */
struct switch_records_settings {
    size_t ring_bytes;
    bool samples_cgroup; /* from Linux 5.7 on, with CONFIG_CGROUP_PERF */
};

struct switch_records {
    struct switch_records_settings settings;
    int cpu;
    struct ring ring; /* its event is a dummy that reports switches, forks, names and cgroups */
    int timer_fd;     /* a cpu-clock event that samples once, to identify a task that is never switched out */
    uint64_t timer_id;
    struct accounting accounting;
    uint64_t lost_records;
};

/* A group on one CPU. If it has `records`, it is sampled at each context switch. */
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

/* The context-switch event that must lead a group for switch_records_join to accept it. */
struct perf_event_attr switch_records_leader(struct switch_records_settings settings);
int switch_records_join(struct switch_records *records, struct cpu_group *group); /* 0 or an errno */

#endif
