/* Divides one CPU's counts among its tasks. It does no I/O: switch_records.c tells it what happened, in order.
 *
 * Each group's leader is the context-switch event, so every switch samples the group. The task that leaves is charged
 * with what the group counted since the sample before. What the group counts after its last sample is charged to the
 * task that then came in.
 *
 * A task has an account for each cgroup that it was sampled in. Charges made between samples wait in an account with no
 * cgroup, until the task's next sample or the end of the tick shows which cgroup it is in. */
#ifndef MISSTOP_SOURCE_PERF_ATTRIBUTION_ACCOUNTING_H
#define MISSTOP_SOURCE_PERF_ATTRIBUTION_ACCOUNTING_H

#include "task_names.h"

enum { UNKNOWN_TASK = -1 }; /* also the kernel's id for one that is being reaped */

struct accounted_group {
    const counters *handle;
    uint64_t id; /* of its samples */
    int event_count;
    struct totals charged; /* the totals that have been charged to tasks so far */
    struct task_id task;   /* the task to charge with what it counts after that */
    bool awaits_task;      /* it has been sampled, and the next task is not yet known */
    bool after_loss;       /* records were lost, so its next difference may be several tasks' */
    bool on;
    bool unbroken;              /* it has counted without a break since the tick began */
    struct task_counts *shares; /* by account */
    int share_count;
    struct accounted_group *next;
};

/* Start from {.task_names, .running = {UNKNOWN_TASK, UNKNOWN_TASK}, .since_ns}. */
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
    struct idmap index; /* by tid, into `newest` */
    int *newest;        /* each thread's newest account */
};

void accounting_add(struct accounting *accounting, struct accounted_group *group);
void accounting_remove(struct accounting *accounting, struct accounted_group *group);
void accounting_free(struct accounting *accounting);

/* These pass on what the ring buffer holds: a group's sample, a switch, the one-shot timer's sample, or a loss. */
void accounting_sample(struct accounting *accounting, struct accounted_group *group, struct task_id leaving, int cgroup,
                       const struct totals *totals);
void accounting_switch(struct accounting *accounting, struct task_id leaving, struct task_id coming, uint64_t time_ns);
void accounting_timer_sample(struct accounting *accounting, struct task_id running, uint64_t time_ns);
void accounting_records_lost(struct accounting *accounting);

/* Call these after passing on the records that precede the group's start, stop or read. */
void accounting_started(struct accounting *accounting, struct accounted_group *group);
void accounting_stopped(struct accounting *accounting, struct accounted_group *group);
void accounting_read(struct accounting *accounting, struct accounted_group *group, const struct totals *totals);

/* Visits each task's time and counts up to now, and starts a new tick. */
void accounting_collect(struct accounting *accounting, int cpu, uint64_t now_ns, task_sample_visitor *visit,
                        void *context);

#endif
