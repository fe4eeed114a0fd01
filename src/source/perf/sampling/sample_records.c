#include "sample_records.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "misstop/alloc.h"

/* The queue grows only while symbols are being read. */
enum { MOST_QUEUED_BYTES = 16 << 20 };

enum { SAMPLE_ID, SAMPLE_IP, SAMPLE_TASK, SAMPLE_TIME, SAMPLE_ADDRESS, SAMPLE_PERIOD, SAMPLE_WORDS };

/* The start of PERF_RECORD_MMAP2, which its path follows. */
struct mmap2_fields {
    struct task_id task;
    uint64_t start, length, offset;
    uint32_t major, minor;
    uint64_t inode, generation;
    uint32_t protection, flags;
};

struct drain {
    struct sample_records *records;
    const struct ring_origin *origin;
};

void sample_records_ask(struct perf_event_attr *attr)
{
    task_records_ask(attr);
    attr->sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD;
}

static void add_sample(const struct drain *drain, const struct perf_event_header *header, const uint64_t *words)
{
    const struct ring_origin *origin = drain->origin;
    struct code_sample *sample = xcalloc(1, sizeof *sample);
    *sample = (struct code_sample){.address = words[SAMPLE_IP],
                                   .count = (uint64_t)round((double)words[SAMPLE_PERIOD] * origin->factor),
                                   .cpu = origin->cpu,
                                   .mode = header->misc & PERF_RECORD_MISC_CPUMODE_MASK,
                                   .exact = header->misc & PERF_RECORD_MISC_EXACT_IP};
    if (origin->data_addresses && (origin->software || sample->exact))
        sample->data_address = words[SAMPLE_ADDRESS];
    task_records_push(&drain->records->queue, (struct task_record){.type = TASK_SAMPLE,
                                                                   .time_ns = words[SAMPLE_TIME],
                                                                   .task = task_id_in(words[SAMPLE_TASK]),
                                                                   .detail = sample});
}

static void add_mapping(struct sample_records *records, const uint64_t *words, size_t count)
{
    struct mmap2_fields fields;
    memcpy(&fields, words, sizeof fields);
    const char *path = (const char *)words + sizeof fields;
    size_t length = strnlen(path, (count - TRAILER_WORDS) * sizeof *words - sizeof fields);
    uint64_t time_ns = words[count - TRAILER_WORDS + TRAILER_TIME];
    struct mapping_record *mapping = xcalloc(1, sizeof *mapping + length + 1);
    *mapping = (struct mapping_record){.start = fields.start,
                                       .end = fields.start + fields.length,
                                       .offset = fields.offset,
                                       .device = makedev(fields.major, fields.minor),
                                       .inode = fields.inode,
                                       .protection = (int)fields.protection,
                                       .path = memcpy(mapping + 1, path, length),
                                       .time_ns = (int64_t)time_ns};
    task_records_push(
        &records->queue,
        (struct task_record){.type = TASK_MMAP, .time_ns = time_ns, .task = fields.task, .detail = mapping});
}

static void take_record(void *context, const struct perf_event_header *header, const uint64_t *words, size_t count)
{
    const struct drain *drain = context;
    struct sample_records *records = drain->records;
    bool has_room = records->queued_bytes < MOST_QUEUED_BYTES;
    records->queued_bytes += sizeof(struct task_record) + header->size;
    records->overflowed |= !has_room || header->type == PERF_RECORD_LOST;
    records->had_samples |= header->type == PERF_RECORD_SAMPLE;
    records->throttled += header->type == PERF_RECORD_THROTTLE;
    if (header->type == PERF_RECORD_LOST)
        records->lost += words[1];
    else if (header->type == PERF_RECORD_LOST_SAMPLES)
        records->lost += words[0];
    else if (!has_room)
        records->lost += header->type == PERF_RECORD_SAMPLE;
    else if (header->type == PERF_RECORD_SAMPLE && count >= SAMPLE_WORDS)
        add_sample(drain, header, words);
    else if (header->type == PERF_RECORD_MMAP2 && count > sizeof(struct mmap2_fields) / sizeof *words + TRAILER_WORDS)
        add_mapping(records, words, count);
    else
        task_records_add(&records->queue, header, words, count);
}

void sample_records_drain(struct sample_records *records, struct ring *ring, const struct ring_origin *origin)
{
    if (ring_drain(ring, take_record, &(struct drain){records, origin}))
        records->overflowed = true;
}

static void move_record(void *context, const struct task_record *record)
{
    task_records_push(context, *record);
}

void sample_records_take(struct sample_records *records, uint64_t until_ns, struct task_records *taken)
{
    task_records_take(&records->queue, until_ns, move_record, taken);
    records->queued_bytes = 0;
}
