/* Opens, enables and reads groups of events with perf_event_open. */
#ifndef MISSTOP_SOURCE_PERF_KERNEL_PERF_GROUP_H
#define MISSTOP_SOURCE_PERF_KERNEL_PERF_GROUP_H

#include <linux/perf_event.h>

#include "misstop/source.h"

/* The arguments of perf_event_open that say whom to count, and how. */
struct perf_place {
    int pid, cpu;                      /* -1: any */
    bool cgroup;                       /* pid is a cgroup's descriptor */
    bool inherit;                      /* also counts the threads and children that the task starts from now on */
    bool on_exec;                      /* starts by itself when the task calls exec */
    const struct shared_pmu *instance; /* for events that name a shared PMU; else NULL */
};

struct perf_group {
    int fds[MAX_GROUP_EVENTS + 1];
    int fd_count;
    int first; /* the index of the first event that was asked for; 1 if the caller gave a leader */
};

/* A zeroed attribute for a software event. */
struct perf_event_attr perf_software_attr(uint64_t config, enum mode mode);

/* Returns 0, or an errno if the event cannot be asked for. */
int perf_event_attr_for(const struct source *source, int kind, const struct shared_pmu *shared,
                        const struct event *event, struct perf_event_attr *attr);

/* Returns a descriptor, or minus an errno. */
int perf_open_one(struct perf_event_attr *attr, const struct perf_place *place, int leader);

/* Where to count a CPU, an L3, a socket or the calling thread. */
struct perf_place perf_place_of(const struct target_spec *target);

/* Opens the events, stopped, behind `leader` if that is not NULL. */
bool perf_group_open(struct perf_group *group, const struct source *source, int kind, const struct perf_place *place,
                     const struct perf_event_attr *leader, const struct event *const *events, int count,
                     struct open_failure *failure);

/* Opens and enables a task-clock event, whose time_running is the time for which the place's tasks were on a CPU. */
bool perf_clock_open(struct perf_group *clock, const struct perf_place *place, struct open_failure *failure);

int perf_group_switch(const struct perf_group *group, bool on);
int perf_group_read(const struct perf_group *group, struct totals *totals);

/* Decodes PERF_FORMAT_GROUP from a read or a sample. ENODEV if the kernel has broken up the group, as it does when a
 * CPU goes offline. */
int perf_group_decode(const struct perf_group *group, const uint64_t *words, size_t word_count, struct totals *totals);
void perf_group_close(struct perf_group *group);

#endif
