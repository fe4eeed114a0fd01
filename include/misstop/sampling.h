/* Which events to sample in order to rank code by a column, and where. */
#ifndef MISSTOP_SAMPLING_H
#define MISSTOP_SAMPLING_H

#include "misstop/plan.h"

struct sampling_plan {
    const struct catalog *catalog;
    const char *quantity;          /* the column's numerator */
    struct bits events[MAX_KINDS]; /* whose sum that is; none on a kind of core that cannot sample it */
    double factors[MAX_KINDS];     /* how much of the quantity one event stands for */
    unsigned marks;
    const char *partial;           /* why some of the work cannot be sampled; or NULL */
    const struct machine *machine; /* with the CPUs that came online late; valid only while sampling starts */
    struct cpulist cpus;
    int frequency_hz; /* samples a second of each event, on each busy CPU */
};

/* Sets all but the last three fields. It fails if no kind of core can sample the column. */
bool sampling_choose(const struct plan *plan, int column, struct sampling_plan *sampling, struct error *error);

/* The names of the events, as in "A + B", with " or " between those of different kinds of core. */
void sampling_name_events(const struct sampling_plan *sampling, struct text *out);

#endif
