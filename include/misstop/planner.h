/* The planner, which packs the events of the wanted columns into groups that fit the counters. It does no I/O. */
#ifndef MISSTOP_PLANNER_H
#define MISSTOP_PLANNER_H

#include "misstop/plan.h"

/* The counters that are free on a kind of core. */
struct capacity {
    const struct profile *profile;
    int general;
    uint32_t fixed_taken; /* a bit for each fixed counter that is missing, or held by someone else */
    int silent;           /* counters beyond `general` that run and count nothing, because a guest's host holds them */
    bool halved;          /* the core's other thread may be counting an event that halves the counters */
    bool in_order;        /* the kernel knows no constraints, and gives a group's events the counters from 0 upward */
    const struct bits *misfits; /* sets of events that have been seen not to run together; or NULL */
    int misfit_count;
    struct bits sampled; /* events that are sampled beside every group, each on a counter of its own */
};

struct capacity capacity_of(const struct profile *profile);              /* all that the profile names */
bool capacity_fits(const struct capacity *capacity, struct bits events); /* whether they can run together */

/* The general counters that these events take, however many are free; -1 if they cannot all be given one. */
int capacity_needed(const struct capacity *capacity, struct bits events);
uint32_t capacity_counters_for(const struct profile *profile, const struct event *event);

/* Lists the events so that those which only the first counters can count come first. Returns how many there are. */
int capacity_order(const struct profile *profile, struct bits events, int ordered[MAX_EVENTS]);

/* Packs the events of the wanted columns into as few groups as it can. Refused events are left out. */
void plan_pack(struct plan *plan, int kind, const struct capacity *capacity);

/* The same for groups that will run on every thread of a core. It works out `halved` and `in_order` itself. */
void plan_pack_for_all_threads(struct plan *plan, int kind, struct capacity capacity);

/* Who rotates the groups unless the user chooses. */
enum mux mux_default(const struct machine *machine);

/* A bound plan made from the profiles alone, with no probes. */
struct plan *plan_on_paper(struct machine *machine, struct catalog *catalog, const struct method *method,
                           struct bits wanted);

#endif
