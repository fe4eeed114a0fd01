/* Finds frames by their time, in a file of any size and in a fixed amount of memory. */
#ifndef MISSTOP_RECORD_INDEX_H
#define MISSTOP_RECORD_INDEX_H

#include "reader.h"

enum { MAX_CHECKPOINTS = 1024 };

/* The wall clock can be set back, so the times in a file need not rise. A checkpoint therefore holds the latest time
 * before it, which never falls. */
struct checkpoint {
    struct bookmark bookmark;
    int64_t latest_before_ms;
};

/* Start from {0}. It grows as far into the file as searches have gone, and thins out when it is full. */
struct index {
    struct checkpoint checkpoints[MAX_CHECKPOINTS];
    int count;
    int64_t spacing_bytes;
};

/* The first frame at or after a time, or else the last; the end if there is none. Its `latest_before_ms` is that of
 * all the frames that were passed over. */
bool index_find(struct index *index, const struct recording *recording, int64_t wall_ms, struct checkpoint *found,
                struct error *error);

/* The times of the first and the last frame, from the two ends of the file alone; 0 if it has none. */
void index_span(const struct recording *recording, int64_t *first_ms, int64_t *last_ms);

#endif
