/* Follows the task switches of one CPU, and feeds its ledger. */
#ifndef MISSTOP_SOURCE_PERF_ATTRIBUTION_SWITCH_RECORDS_H
#define MISSTOP_SOURCE_PERF_ATTRIBUTION_SWITCH_RECORDS_H

#include "accounting.h"
#include "source/perf/ring.h"

/* What this kernel and the limit on locked memory allow every tracker. */
struct tracker_settings {
    size_t ring_bytes;
    bool samples_cgroup; /* from Linux 5.7 on, with CONFIG_CGROUP_PERF */
};

struct tracker {
    struct tracker_settings settings;
    int cpu;
    int switches_fd; /* reports switches and what the roster needs, and owns the ring */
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

/* Finds the settings with which `count` trackers can be open at once. Returns 0 or an errno, as ring_share does. */
int tracker_probe(int count, struct tracker_settings *settings);

/* NULL, with an errno in *error, on failure. */
struct tracker *tracker_open(int cpu, struct tracker_settings settings, struct roster *roster, int *error);
void tracker_close(struct tracker *tracker);
void tracker_drain(struct tracker *tracker);

/* The leader that a group needs in order to join. */
struct perf_event_attr tracker_leader(struct tracker_settings settings);
int tracker_join(struct tracker *tracker, struct tracked_group *group); /* 0 or an errno */

#endif
