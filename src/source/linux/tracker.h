/* Follows the task switches of one CPU, and feeds its ledger. */
#ifndef MISSTOP_SOURCE_TRACKER_H
#define MISSTOP_SOURCE_TRACKER_H

#include "cpu_ledger.h"
#include "ring.h"

struct tracker {
    int cpu;
    int switches_fd; /* reports switches, forks and new names, and owns the ring */
    int spotter_fd;  /* samples once, to name a task that never yields */
    uint64_t spotter_id;
    struct ring ring;
    struct cpu_ledger ledger;
    uint64_t lost_records;
};

/* A group that is sampled at each switch, if it has a tracker. */
struct tracked_group {
    struct ledger_group books; /* first, so that the ledger's list leads back here */
    struct perf_group group;
    struct tracker *tracker; /* or NULL */
};

/* NULL, with an errno in *error, on failure. */
struct tracker *tracker_open(int cpu, struct roster *roster, int *error);
void tracker_close(struct tracker *tracker);
void tracker_drain(struct tracker *tracker);

/* The leader that a group needs in order to join. */
struct perf_event_attr tracker_leader(void);
int tracker_join(struct tracker *tracker, struct tracked_group *group); /* 0 or an errno */

#endif
