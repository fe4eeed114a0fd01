/* One CPU's counts, shared out among its tasks. Pure: the `switch_records` tells it what happened, in order.
 *
 * Each group is led by the context-switch event, so every switch samples it, and the task that leaves owns what
 * the group counted since the sample before. What follows a group's last sample belongs to the task that then
 * came in.
 *
 * A task has an account for each cgroup that it was sampled in. What it is charged with between samples waits in an
 * account with no cgroup, until its next sample or the end of the tick shows where it is. */
#ifndef MISSTOP_SOURCE_PERF_ATTRIBUTION_ACCOUNTING_H
#define MISSTOP_SOURCE_PERF_ATTRIBUTION_ACCOUNTING_H

#include "task_names.h"

enum { UNKNOWN_TASK = -1 }; /* also the kernel's id for one that is being reaped */

struct accounted_group {
    const counters *handle;
    uint64_t id; /* of its samples */
    int event_count;
    struct totals charged; /* up to here it has been charged */
    struct task_id task;   /* of what it counts after that */
    bool awaits_task;      /* it has been sampled, and the next task is not yet known */
    bool after_loss;       /* records were lost, so its next difference may be several tasks' */
    bool on;
    bool unbroken;              /* it has counted without a break since the tick began */
    struct task_counts *shares; /* by account */
    int share_count;
    struct accounted_group *next;
};

/* Start from {.task names, .running = {UNKNOWN_TASK, UNKNOWN_TASK}, .since_ns}. */
struct accounting {
    struct task_names *task_names;
    struct task_id running;
    int running_cgroup; /* known only from its sample to the switch that follows */
    uint64_t since_ns;
    bool after_loss; /* records were lost since then */
    bool lost_work;  /* in this tick, lost records have kept some time or counts from their tasks */
    bool rotated;    /* a group has stopped in this tick, so one that starts now starts late */
    struct accounted_group *groups;
    struct task_account *accounts;
    int account_count;
    struct idmap index; /* by tid, into the next */
    int *newest;        /* each thread's newest account */
};

void accounting_add(struct accounting *accounting, struct accounted_group *group);
void accounting_remove(struct accounting *accounting, struct accounted_group *group);
void accounting_free(struct accounting *accounting);

void accounting_sample(struct accounting *accounting, struct accounted_group *group, struct task_id leaving, int cgroup,
                       const struct totals *totals);
void accounting_switch(struct accounting *accounting, struct task_id leaving, struct task_id coming, uint64_t time_ns);
void accounting_timer_sample(struct accounting *accounting, struct task_id running,
                             uint64_t time_ns); /* seen other than at a switch */
void accounting_records_lost(struct accounting *accounting);

/* After the records up to a group's start, or up to its being read or stopped. */
void accounting_started(struct accounting *accounting, struct accounted_group *group);
void accounting_stopped(struct accounting *accounting, struct accounted_group *group);
void accounting_read(struct accounting *accounting, struct accounted_group *group, const struct totals *totals);

/* Visits the charges up to now, and starts afresh. */
void accounting_collect(struct accounting *accounting, int cpu, uint64_t now_ns, task_sample_visitor *visit,
                        void *context);

#endif
