/* Where counts come from: it opens, starts, stops, reads and closes a group of events on a target. */
#ifndef MISSTOP_SOURCE_H
#define MISSTOP_SOURCE_H

#include <stdbool.h>
#include <stdint.h>

#include "misstop/clock.h"
#include "misstop/code.h"
#include "misstop/machine.h"
#include "misstop/plan.h"
#include "misstop/sampling.h"

struct target_spec {
    enum owner owner;
    bool self; /* TASK: the calling thread, wherever it runs; otherwise thread `tid` on one kind of core */
    int kind;
    int cpu;                           /* unless TASK: the CPU, or one that shares the L3 or socket */
    const struct shared_pmu *instance; /* L3 and SOCKET: which instance of the events' PMU, if they name one */
    int tid, pid;                      /* TASK */
    char name[32];                     /* TASK; outside text */
    unsigned reuses;     /* TASK: goes up when its id passes to another thread, which then needs groups of its own */
    bool ended;          /* TASK: read it once more, then close it */
    bool from_open;      /* TASK: what it did before its groups opened is not counted */
    bool probe;          /* the group is only being tried */
    const char *partial; /* TASK: why some of its work in this tick is missing, as a static text; or NULL */
};

/* Since the group was opened. */
struct totals {
    uint64_t enabled_ns; /* time for which it was started */
    uint64_t running_ns; /* the part of that in which it had counters */
    uint64_t active_ns;  /* sources that follow tasks: their time on this CPU or kind of core, started or not */
    uint64_t counts[MAX_GROUP_EVENTS];
    const char *partial; /* why work since the last read is missing from the counts, as a static text; or NULL */
};

/* a - b, or 0 if b is the larger. Times from different clocks, or read at different moments, can be out of order. */
static inline uint64_t excess(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

enum open_fault {
    FAULT_EVENT,   /* this event cannot be counted here */
    FAULT_GROUP,   /* the events do not fit together */
    FAULT_OFFLINE, /* the CPU is offline, or the task has gone */
    FAULT_DENIED,  /* no permission */
    FAULT_BUSY,    /* someone else holds the counters */
    FAULT_DESCRIPTORS,
    FAULT_OTHER,
};

struct open_failure {
    enum open_fault fault;
    int member; /* the event that failed */
    int error;  /* an errno; EDOM if the event cannot be counted in one mode alone */
};

/* One open group; each source has its own definition behind this pointer. */
typedef void counters;

/* What one task did on one CPU since the last collection. */
struct task_sample {
    int cpu;
    int tid, pid;                                    /* 0: what could not be attributed */
    const char *thread_name, *process_name, *cgroup; /* outside text; or NULL */
    uint64_t active_ns;
    const counters *group; /* NULL if only active_ns is known */
    uint64_t running_ns;   /* the part of active_ns in which the group ran */
    const uint64_t *counts;
    bool lost_records; /* on this CPU, so that some task lacks work that it did there */
};

typedef void task_sample_visitor(void *context, const struct task_sample *task_sample);

struct source;

/* One thread at a time calls these. Those that return an int give 0 or an errno. */
struct source_ops {
    /* The events outlive the group, which starts stopped. */
    counters *(*open)(struct source *source, const struct target_spec *target, const struct event *const *events,
                      int count, struct open_failure *failure);
    /* A source that cannot multiplex may take its counters at start, giving EBUSY without them, and free them at stop.
     */
    int (*start)(struct source *source, counters *group);
    int (*stop)(struct source *source, counters *group);
    /* Started or stopped. ENODEV: the group has fallen apart, as when its CPU went offline.
     * ESTALE: the kernel has detached it from its task, as it does when the task runs a setuid program. */
    int (*read)(struct source *source, counters *group, struct totals *totals);
    void (*close)(struct source *source, counters *group);
    void (*destroy)(struct source *source);

    /* The rest may be NULL. */

    /* In place of platform_cpu_states. */
    void (*cpu_states)(struct source *source, const struct machine *machine, struct cpu_state *states);
    /* The tasks to count in place of CPUs; asked before each tick's reads. The source keeps the array. */
    int (*tasks)(struct source *source, const struct target_spec **targets);
    /* `tasks` may list, beside threads, a target with tid 0 that counts their processes whole. This is asked after the
     * reads, and says whether that target may have counted any task that had no groups of its own in this tick. */
    bool (*had_unlisted_tasks)(struct source *source);
    /* Makes groups opened from now on attribute their counts to tasks, or not. They need MUX_SAMPLER. */
    bool (*attribute)(struct source *source, bool on, struct error *error);
    /* Called often while attributing or sampling, to empty buffers. */
    void (*drain)(struct source *source);
    /* After each tick's reads once attribution was asked for; where it failed, it may still say who ran. Samples come
     * CPU by CPU and task by task, each with the task's whole active time. Returns the number of lost records. */
    uint64_t (*collect)(struct source *source, task_sample_visitor *visit, void *context);
    /* Says whether counts by function and line are wanted from the next tick on. */
    void (*want_code)(struct source *source, bool wanted);
    /* After each tick's reads: those counts since the last call, for the frame to own. While they are not wanted it may
     * return NULL. */
    struct code *(*collect_code)(struct source *source);
    /* In place of those two, a source that samples one quantity has the next three. Starting again changes what is
     * sampled. After a failure, sampling is stopped. */
    bool (*start_sampling)(struct source *source, const struct sampling_plan *plan, struct error *error);
    /* Samples that cannot be given their names within that time are left for the next call. */
    struct code *(*collect_samples)(struct source *source, int64_t patience_ns);
    void (*stop_sampling)(struct source *source);
};

/* The first member of each source's own structure. */
struct source {
    const struct source_ops *ops;
    const char *name;
    enum origin origin;
    enum mode mode;
    bool multiplexes; /* started groups that do not fit together take turns by themselves */
    bool per_task;    /* it counts only some tasks, and gives active_ns */
    bool one_descriptor_per_event;
    struct machine *machine;         /* held; may be the source's own */
    const struct embedded *profile;  /* its own profile, for every kind of core; or NULL */
    const struct event_names *names; /* or NULL */
};

/* This operating system's counters: perf_event, hwpmc, or a source that opens nothing. */
struct source *source_open_native(struct machine *machine, enum mode mode);

/* A modelled machine with lively cores. */
struct source *source_open_demo(struct clock *clock, enum mode mode);

#endif
