/* Parses the records of a sampling event, and queues them with the task records. */
#ifndef MISSTOP_SOURCE_PERF_SAMPLING_SAMPLE_RECORDS_H
#define MISSTOP_SOURCE_PERF_SAMPLING_SAMPLE_RECORDS_H

#include "../kernel/ring.h"
#include "../kernel/task_records.h"
#include "misstop/symbols.h"

/* What is the same for all the samples in a ring buffer. */
struct ring_origin {
    int cpu;
    double factor; /* how much of the quantity one event stands for */
    bool software, data_addresses;
};

/* The `detail` of a TASK_SAMPLE record. That of a TASK_MMAP is a mapping_record, with its path in the same block. */
struct code_sample {
    uint64_t address;
    uint64_t data_address; /* 0 if there is none */
    uint64_t count;
    int cpu;
    int mode; /* such as PERF_RECORD_MISC_KERNEL */
    bool exact;
};

/* Start from {0}. */
struct sample_records {
    struct task_records queue;
    size_t queued_bytes;
    uint64_t lost, throttled;
    bool had_samples;
    bool overflowed; /* records are missing, and perhaps not counted in `lost` */
};

/* Sets the attribute's sample_type and clock, and disables it. */
void sample_records_ask(struct perf_event_attr *attr);
void sample_records_drain(struct sample_records *records, struct ring *ring, const struct ring_origin *origin);

/* Moves the records up to a time, in order, to the end of `taken`. */
void sample_records_take(struct sample_records *records, uint64_t until_ns, struct task_records *taken);

#endif
