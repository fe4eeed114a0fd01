/* Parses PERF_RECORD_FORK, COMM, MMAP and EXIT. Each CPU writes to a ring buffer of its own, so the records are queued
 * here and handed on in the order of their times. */
#ifndef MISSTOP_SOURCE_PERF_KERNEL_TASK_RECORDS_H
#define MISSTOP_SOURCE_PERF_KERNEL_TASK_RECORDS_H

#include "perf_group.h"
#include "procfs.h"

struct task_id {
    int pid, tid;
};

struct task_record {
    enum { TASK_FORK, TASK_RENAME, TASK_EXEC, TASK_MMAP, TASK_EXIT, TASK_SAMPLE } type;
    uint64_t time_ns;
    int arrival; /* orders records with the same time */
    struct task_id task;
    struct task_id parent;      /* FORK */
    char name[TASK_NAME_BYTES]; /* RENAME and EXEC; outside text */
    void *detail; /* SAMPLE and MMAP, from task_records_push; or NULL. It is freed if the record is never taken */
};

/* Start from {0}. */
struct task_records {
    struct task_record *items;
    int count;
    uint64_t latest_ns;
};

/* The sample_id fields that end each record other than a sample, for an event that has task_records_attr. */
enum { TRAILER_TASK, TRAILER_TIME, TRAILER_ID, TRAILER_WORDS };

/* Disables an event, and makes its records carry their task, time and event id. */
void task_records_ask(struct perf_event_attr *attr);

/* A software event with those settings. */
struct perf_event_attr task_records_attr(uint64_t config, enum mode mode);

/* The pid and tid that a word of a record holds. */
struct task_id task_id_in(uint64_t word);

/* Queues a record if it is of one of these types, and returns it until the next call; otherwise returns NULL. */
const struct task_record *task_records_add(struct task_records *records, const struct perf_event_header *header,
                                           const uint64_t *words, size_t count);

/* Queues a record that the caller has parsed. */
const struct task_record *task_records_push(struct task_records *records, struct task_record record);

typedef void task_record_visitor(void *context, const struct task_record *record);

/* Visits and removes the records up to a time. To be sure that no earlier one is still in a ring buffer, drain them
 * all, take `latest_ns`, drain them all again, and give that time. */
void task_records_take(struct task_records *records, uint64_t until_ns, task_record_visitor *visit, void *context);
void task_records_free(struct task_records *records);

#endif
