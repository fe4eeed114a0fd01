/* Collects the records of some tasks and of all that they start. The kernel gives an inherited event a ring buffer
 * only if the event is bound to one CPU, so this takes an event for each task and CPU, and a ring for each CPU. */
#ifndef MISSTOP_SOURCE_PERF_TASK_RINGS_H
#define MISSTOP_SOURCE_PERF_TASK_RINGS_H

#include "kernel/ring.h"
#include "kernel/task_records.h"

/* Start from {.machine}. */
struct task_rings {
    const struct machine *machine;
    struct ring *rings; /* one for each CPU; poll their descriptors */
    int ring_count;
    struct ids events; /* the descriptors of the tasks' events */
    struct task_records records;
    bool lost; /* records have been lost at some time */
};

/* These return 0 or an errno. */
int task_rings_open(struct task_rings *rings);
int task_rings_add(struct task_rings *rings, int tid);

/* Whether the events of so many more tasks would leave the counters enough descriptors. */
bool task_rings_have_room(const struct task_rings *rings, int task_count);

/* Visits the new records in the order of their times. */
void task_rings_drain(struct task_rings *rings, task_record_visitor *visit, void *context);
void task_rings_close(struct task_rings *rings);

#endif
