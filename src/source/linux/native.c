/* The perf_event source for whole CPUs. */
#include <stdlib.h>

#include "misstop/alloc.h"
#include "perf.h"

static counters *native_open(struct source *source, const struct target *target, const struct event *const *events,
                             int count, struct open_failure *failure)
{
    bool self = target->type == TARGET_SELF;
    struct perf_place place = {.pid = self ? 0 : -1, .cpu = self ? -1 : target->cpu};
    struct perf_group *group = xcalloc(1, sizeof *group);
    if (perf_group_open(group, source, target->kind, &place, NULL, events, count, failure))
        return group;
    free(group);
    return NULL;
}

static int native_start(struct source *source, counters *group)
{
    (void)source;
    return perf_group_switch(group, true);
}

static int native_stop(struct source *source, counters *group)
{
    (void)source;
    return perf_group_switch(group, false);
}

static int native_read(struct source *source, counters *group, struct totals *totals)
{
    (void)source;
    return perf_group_read(group, totals);
}

static void native_close(struct source *source, counters *group)
{
    (void)source;
    perf_group_close(group);
    free(group);
}

static void native_destroy(struct source *source)
{
    machine_release(source->machine);
    free(source);
}

struct source *source_open_native(struct machine *machine, enum mode mode, struct error *error)
{
    static const struct source_ops ops = {native_open, native_start, native_stop,
                                          native_read, native_close, .destroy = native_destroy};
    (void)error;
    struct source *source = xcalloc(1, sizeof *source);
    *source = (struct source){.ops = &ops,
                              .name = "perf_event",
                              .mode = mode,
                              .multiplexes = true,
                              .one_descriptor_per_event = true,
                              .machine = machine_hold(machine)};
    return source;
}
