/* The sampler's state, shared by the files that each do a part of its work. */
#ifndef MISSTOP_SAMPLER_STATE_H
#define MISSTOP_SAMPLER_STATE_H

#include "instances.h"
#include "misstop/sampler.h"
#include "probe.h"
#include "silenced.h"

/* One of the plan's groups on one target. */
struct open_group {
    struct instances instances; /* none if it is not counted here, or failed to open */
    int64_t read_ns;            /* when it was last read */
    uint64_t starved_ns;
    uint64_t passed_over_ns;   /* for which the target's other groups have run since this one last did */
    bool started, interrupted; /* now; stopped at some time in this tick */
    bool failed;               /* in this tick */
};

/* A second copy of a group, which delays the kernel's rotation while it is started. */
struct spare {
    struct instances instances;
    int group, descriptors;
    bool started;
};

/* A target with its open groups. */
struct target {
    struct target_spec spec;
    int id;                    /* of its row */
    bool counted;              /* false for an isolated CPU */
    struct open_group *groups; /* one for each group; NULL while it is closed */
    int group_count;           /* 0 while it is closed */
    bool broken;               /* to be opened anew after this tick */
    bool complained;           /* its present trouble has been reported */
    bool late;                 /* a task that was found only at the end of this tick, and so has no row in it */
    struct spare spare;
};

/* Groups that compete for the same counters, when the sampler rotates them. */
struct rotation {
    int order[MAX_GROUPS];
    int group_count;      /* under 2: nothing to rotate */
    int first;            /* the place in `order` of the first turn of this tick */
    int turn, turn_count; /* in this tick */
    int64_t until_ns;
    int64_t switch_ns; /* the least time that a switch of all targets has taken lately; 0 if none has been timed */
};

/* When the spares of a kind of core are started and stopped, while the kernel rotates the groups. */
struct delays {
    int64_t spacing_ns; /* 0: there are none in this tick */
    int64_t next_ns;
    int64_t stop_ns; /* 0 while the spares are stopped */
};

/* The evidence from which dead.c decides whether the events of a kind of core really count. */
struct event_history {
    struct bits planned;        /* the events that the evidence is about */
    struct bits silenced;       /* kept when those change */
    struct event_counts seen;   /* on all rows */
    double busy_ns[MAX_EVENTS]; /* for which an always-counting event has run on busy CPUs */
};

/* The sampling of one quantity, by which code is ranked. */
struct sampling {
    struct sampling_plan plan;
    bool wanted, open;
    bool stale;    /* its events are to be opened anew */
    char *refusal; /* why it is not open although code is wanted */
    int64_t opened_ns;
};

struct sampler {
    struct source *source;
    struct catalog *catalog;
    struct clock *clock;
    struct machine *machine;
    struct request request, next_request;
    bool requested, quick_first_tick;
    enum mux chosen_mux;
    struct method method;
    struct plan *plan;
    struct text notices;

    struct target *targets;
    int target_count;
    struct cpu_state *states, *last_states; /* by the machine's CPUs */

    struct probes probes[MAX_KINDS];
    int starved_on[MAX_KINDS]; /* a CPU whose groups starved, for the next probes; or NOWHERE */
    bool must_replan;
    int64_t reprobe_at_ns, reprobe_pause_ns; /* for counters that others may have freed */
    struct rotation rotations[MAX_KINDS][OWNER_COUNT];
    struct delays delays[MAX_KINDS];
    bool rotation_stalled; /* the kernel has left a task's groups unrotated, so the sampler rotates them */
    uint64_t seed;
    struct event_history event_history[MAX_KINDS];

    int free_descriptors, spares_descriptors; /* beside the plan's groups; those that spares have taken of them */
    bool spares_refused;

    bool attributing;
    char *unattributed; /* why counts cannot be attributed, if that was asked for */

    struct sampling sampling;

    int64_t start_ns, end_ns; /* of this tick; the end as planned */
    int64_t suspended_ns;
};

/* targets.c: which targets there are. */
void targets_create(struct sampler *sampler, const struct cpulist *cpus);
void targets_update_tasks(struct sampler *sampler);
void targets_refresh(struct sampler *sampler); /* opens and closes them to match the CPUs' states, and starts them */
void targets_close(struct sampler *sampler);
/* Whether an L3 or socket can be counted without interrupting an isolated CPU. */
bool targets_may_count_shared(const struct sampler *sampler, int kind, enum owner owner, int id);
bool targets_any_open(const struct sampler *sampler);

/* cpu_times.c */
void read_states(struct sampler *sampler); /* the present ones become `last_states` */
void set_cpu_times(const struct sampler *sampler, struct row *row);
uint64_t counted_busy_ns(const struct sampler *sampler, int cpu, enum mode mode); /* in this tick and these modes */
const struct cpu_state *state_of(const struct sampler *sampler, const struct cpu_state *states, int cpu);

/* descriptors.c */
void descriptors_raise_limit(void);
bool descriptors_suffice(const struct sampler *sampler, struct error *error);
int descriptors_left(const struct sampler *sampler);

/* target.c: one target's groups. */
bool target_counts(const struct target *target, const struct group *group);
void target_open(struct sampler *sampler, struct target *target);
void target_close(struct sampler *sampler, struct target *target);
void target_switch(struct sampler *sampler, struct target *target, int group, bool on);
void target_stop(struct sampler *sampler, struct target *target);
void target_read(struct sampler *sampler, struct target *target, struct row *row);

/* spare.c */
int kernel_rotated_groups(const struct sampler *sampler, int kind); /* how many; 0 if the kernel rotates none */
int64_t rotation_interval_ns(const struct sampler *sampler, int kind);
void spare_open(struct sampler *sampler, struct target *target); /* if the kernel rotates its groups */
void spare_switch(struct sampler *sampler, struct spare *spare, bool on);
void spare_read(struct sampler *sampler, struct spare *spare, struct row *row); /* adds to its group's reading */
void spare_close(struct sampler *sampler, struct spare *spare);

/* rotation_delay.c */
void delays_begin_tick(struct sampler *sampler);
int64_t delays_step(struct sampler *sampler, int64_t now_ns); /* returns when next to be called */

/* rotation.c */
/* The largest number of rounds in a tick, up to `most`, that shares no factor with ten; at least 1. Timers have round
 * periods, so such a round is seldom in step with one. */
int64_t rounds_out_of_step(int64_t most);
void rotation_reset(struct sampler *sampler);
void rotation_begin_tick(struct sampler *sampler);
void rotation_start_target(struct sampler *sampler, struct target *target); /* the groups that should be running */
void rotation_hurry(struct sampler *sampler, int64_t now_ns);
/* Switches what is due. Returns when next to be called, which is not after now if the tick may end. */
int64_t rotation_step(struct sampler *sampler, int64_t now_ns);

/* code_samples.c */
/* Before a plan is packed. Returns whether sampling takes any counter. */
bool sampling_reserve_counters(struct sampler *sampler, const struct plan *plan);
void sampling_refresh(struct sampler *sampler); /* opens the events, or opens them anew, if that is due */
struct code *sampling_collect(struct sampler *sampler, const struct frame *frame, bool last);
void sampling_stop(struct sampler *sampler);

/* replan.c */
void replan(struct sampler *sampler);
void replan_if_due(struct sampler *sampler, int64_t now_ns);

/* dead.c, task_rows.c and task_samples.c: each completes a frame that has the targets' rows. */
void mark_dead(struct sampler *sampler, struct frame *frame);
void share_time_among_kinds(struct frame *frame);
void subtract_thread_rows(struct sampler *sampler, struct frame *frame); /* may remove rows */
void add_task_samples(struct sampler *sampler, struct frame *frame);

#endif
