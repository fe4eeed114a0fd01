/* One group, opened on each instance of its PMU and read as one. Most groups have a single instance; one on
 * uncore_imc has an instance for each memory channel of the socket. */
#ifndef MISSTOP_SAMPLER_INSTANCES_H
#define MISSTOP_SAMPLER_INSTANCES_H

#include "misstop/source.h"

struct instance {
    counters *handle;
    struct totals last;
};

/* Zeroed while it is closed. */
struct instances {
    struct source *source;
    struct instance *items;
    int count, event_count;
};

/* Opens all instances, stopped, or none of them. */
bool instances_open(struct instances *instances, struct source *source, const struct plan *plan,
                    struct target_spec spec, int group, struct open_failure *failure);
void instances_close(struct instances *instances);

/* Both return 0 or an errno. A read gives the growth since the last one, or ERANGE if a total fell or leapt. */
int instances_switch(struct instances *instances, bool on);
int instances_read(struct instances *instances, struct totals *growth);

#endif
