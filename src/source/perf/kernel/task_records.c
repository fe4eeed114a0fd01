#include "task_records.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "misstop/alloc.h"

void task_records_ask(struct perf_event_attr *attr)
{
    attr->sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    attr->sample_id_all = attr->use_clockid = attr->disabled = 1;
    attr->clockid = CLOCK_MONOTONIC;
}

struct perf_event_attr task_records_attr(uint64_t config, enum mode mode)
{
    struct perf_event_attr attr = perf_software_attr(config, mode);
    attr.sample_period = 1;
    task_records_ask(&attr);
    return attr;
}

/* The two 32-bit numbers are in the order of memory, whatever the machine's byte order. */
struct task_id task_id_in(uint64_t word)
{
    struct task_id task;
    memcpy(&task, &word, sizeof task);
    return task;
}

/* `count` leaves out the trailer. */
static bool parse(const struct perf_event_header *header, const uint64_t *words, size_t count,
                  struct task_record *record)
{
    struct task_id first = task_id_in(words[0]), second = task_id_in(words[1]);
    switch (header->type) {
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        /* These hold the pid, the parent's pid, the tid and the parent's tid. */
        record->type = header->type == PERF_RECORD_FORK ? TASK_FORK : TASK_EXIT;
        record->task = (struct task_id){first.pid, second.pid};
        record->parent = (struct task_id){first.tid, second.tid};
        return true;
    case PERF_RECORD_COMM:
        record->type = header->misc & PERF_RECORD_MISC_COMM_EXEC ? TASK_EXEC : TASK_RENAME;
        record->task = first;
        snprintf(record->name, sizeof record->name, "%.*s", (int)((count - 1) * sizeof *words),
                 (const char *)(words + 1));
        return true;
    case PERF_RECORD_MMAP:
        record->type = TASK_MMAP;
        record->task = first;
        return true;
    default:
        return false;
    }
}

const struct task_record *task_records_push(struct task_records *records, struct task_record record)
{
    record.arrival = records->count;
    if (record.time_ns > records->latest_ns)
        records->latest_ns = record.time_ns;
    records->items = xgrow(records->items, records->count, sizeof record);
    records->items[records->count] = record;
    return &records->items[records->count++];
}

const struct task_record *task_records_add(struct task_records *records, const struct perf_event_header *header,
                                           const uint64_t *words, size_t count)
{
    struct task_record record = {0};
    /* A task outside our pid namespace has the id 0. */
    if (count <= TRAILER_WORDS || !parse(header, words, count - TRAILER_WORDS, &record) || record.task.tid <= 0)
        return NULL;
    record.time_ns = words[count - TRAILER_WORDS + TRAILER_TIME];
    return task_records_push(records, record);
}

static int compare_times(const void *left, const void *right)
{
    const struct task_record *a = left, *b = right;
    return a->time_ns == b->time_ns ? a->arrival - b->arrival : a->time_ns < b->time_ns ? -1 : 1;
}

void task_records_take(struct task_records *records, uint64_t until_ns, task_record_visitor *visit, void *context)
{
    if (!records->count)
        return;
    qsort(records->items, (size_t)records->count, sizeof *records->items, compare_times);
    int kept = 0;
    for (int i = 0; i < records->count; i++) {
        if (records->items[i].time_ns <= until_ns) {
            visit(context, &records->items[i]);
        } else {
            records->items[kept] = records->items[i];
            records->items[kept].arrival = kept;
            kept++;
        }
    }
    records->count = kept;
}

void task_records_free(struct task_records *records)
{
    for (int i = 0; i < records->count; i++)
        free(records->items[i].detail);
    free(records->items);
    *records = (struct task_records){0};
}
