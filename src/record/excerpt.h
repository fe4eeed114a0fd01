/* Reads the part of a recording that --from and --to choose, with its ticks merged as -d asks. */
#ifndef MISSTOP_RECORD_EXCERPT_H
#define MISSTOP_RECORD_EXCERPT_H

#include "index.h"
#include "misstop/frame_sum.h"

/* The ticks whose middles lie in one interval of `tick_ns` are merged. The intervals are counted from `origin_ms`, so
 * they are the same wherever reading starts. */
struct excerpt_bounds {
    int64_t from_ms, to_ms; /* it runs from the first tick at or after one, and ends before the first after the other */
    int64_t tick_ns;        /* or 0 */
    int64_t origin_ms;      /* the start of its first tick; INT64_MIN until that is read */
};

#define WHOLE_RECORDING ((struct excerpt_bounds){INT64_MIN, INT64_MAX, 0, INT64_MIN})

/* Start with `cursor` and `bounds` set. */
struct excerpt {
    struct cursor cursor;
    struct excerpt_bounds bounds;
    bool begun;               /* a tick at or after `from_ms` has been read */
    struct frame *ahead;      /* the next recorded tick, if it has been read; or NULL */
    struct frame_sum *sum;    /* or NULL */
    int64_t interval;         /* of the ticks in `sum` */
    int64_t sought_ms;        /* merged ticks before this are dropped; 0 once one has been given out */
    enum feed_result outcome; /* FEED_END or FEED_ERROR once there are no more recorded ticks */
    struct error failure;
};

/* Puts the next recorded tick within the bounds in `ahead`, unless the result is another than FEED_FRAME. */
enum feed_result excerpt_peek(struct excerpt *excerpt, struct error *error);

/* As a feed's `next`. */
enum feed_result excerpt_next(struct excerpt *excerpt, struct frame **frame, struct error *error);

/* As playback_ops has it. If ticks are merged, `origin_ms` must be known, and the time must not be after the last. */
bool excerpt_seek(struct excerpt *excerpt, struct index *index, int64_t wall_ms, struct error *error);

/* Applies bounds that were set after the recording's first tick was peeked at. */
bool excerpt_start(struct excerpt *excerpt, struct index *index, struct error *error);
void excerpt_free(struct excerpt *excerpt);

#endif
