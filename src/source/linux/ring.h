/* A perf ring buffer. */
#ifndef MISSTOP_SOURCE_RING_H
#define MISSTOP_SOURCE_RING_H

#include "perf.h"

struct ring {
    struct perf_event_mmap_page *control; /* NULL if it is not mapped */
    size_t data_bytes;
};

/* `words` are what follows the header. */
typedef void record_visitor(void *context, const struct perf_event_header *header, const uint64_t *words, size_t count);

int ring_map(struct ring *ring, int fd); /* 0 or an errno */
void ring_unmap(struct ring *ring);

/* Visits and frees the records. Returns whether the buffer was full: the kernel says so only with its next record. */
bool ring_drain(struct ring *ring, record_visitor *visit, void *context);

#endif
