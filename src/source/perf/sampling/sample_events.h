/* Opens the sampling events, with a ring buffer for each CPU, and queues their records. */
#ifndef MISSTOP_SOURCE_PERF_SAMPLING_SAMPLE_EVENTS_H
#define MISSTOP_SOURCE_PERF_SAMPLING_SAMPLE_EVENTS_H

#include "../kernel/ring.h"
#include "misstop/sampling.h"
#include "sample_records.h"

/* Whom to sample. The `cpu` of each place is ignored. */
struct sampled_places {
    const struct perf_place *items;
    int count;
};

/* Start from {0}. */
struct sample_events {
    struct ring *rings;
    struct ring_origin *origins; /* of each ring */
    int ring_count;
    struct sample_event *events;
    int event_count;
    int cpus_per_task; /* how many events follow one task, if those of all CPUs do; otherwise 0 */
    bool of_tasks;
};

/* What the events have done since the last read. */
struct sampled_totals {
    double enabled_ns, running_ns; /* of those that take counters */
    double count;                  /* of the quantity */
};

/* After a failure they are closed. */
bool sample_events_open(struct sample_events *events, const struct source *source, const struct sampling_plan *plan,
                        struct sampled_places places, struct error *error);
void sample_events_drain(struct sample_events *events, struct sample_records *records);
struct sampled_totals sample_events_read(struct sample_events *events);
void sample_events_close(struct sample_events *events);

#endif
