/* Maps and reads perf_event ring buffers. */
#ifndef MISSTOP_SOURCE_PERF_KERNEL_RING_H
#define MISSTOP_SOURCE_PERF_KERNEL_RING_H

#include "perf_group.h"

/* What to do about ENOMEM from ring_map or ring_share. */
#define RING_REMEDY "raise 'ulimit -l' or kernel.perf_event_mlock_kb, or end this user's other perf sessions"

struct ring {
    int fd;                               /* of the event that owns it; negative if that did not open */
    struct perf_event_mmap_page *control; /* NULL if it is not mapped */
    size_t data_bytes;
};

/* `words` are what follows the header. */
typedef void record_visitor(void *context, const struct perf_event_header *header, const uint64_t *words, size_t count);

/* `data_bytes` is a power of two. Returns 0 or an errno, which is ENOMEM at the limit on locked memory. */
int ring_map(struct ring *ring, size_t data_bytes);
void ring_close(struct ring *ring); /* unmaps it, and closes its event */

/* Maps the rings, whose `fd` is set, all at one size. That is the largest for which they fit in `total`, but at least
 * `smallest` unless the limit on locked memory forces less. Returns 0, or an errno with none mapped. */
int ring_share(struct ring *rings, int count, size_t largest, size_t smallest, size_t total);

/* Visits the records and frees their space. Returns whether the buffer was full, since the kernel writes
 * PERF_RECORD_LOST only when it has another record to write. */
bool ring_drain(struct ring *ring, record_visitor *visit, void *context);

#endif
