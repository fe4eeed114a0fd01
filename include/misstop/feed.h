/* A stream of frames, live or replayed. The screen and batch output know nothing else of where they come from. */
#ifndef MISSTOP_FEED_H
#define MISSTOP_FEED_H

#include <stdbool.h>
#include <stdint.h>

#include "misstop/frame.h"
#include "misstop/peaks.h"
#include "misstop/wakeup.h"

#define MIN_TICK_NS (50 * INT64_C(1000000))
#define MAX_TICK_NS (3600 * INT64_C(1000000000))

/* What the reader wants from now on. */
struct request {
    struct bits columns;
    int64_t tick_ns;
    bool tasks;      /* attribute counts to the machine's tasks; a frame's notice says if that cannot be done */
    bool code;       /* give each frame its counts by function and line; their `absent` says if that cannot be done */
    int code_column; /* with `code`: the column whose numerator is sampled, where only one event can be */
};

/* Whether both ask for the same counts, whatever the length of their ticks. */
static inline bool request_counts_same(const struct request *a, const struct request *b)
{
    return bits_equal(a->columns, b->columns) && a->tasks == b->tasks && a->code == b->code &&
           (!a->code || a->code_column == b->code_column);
}

/* The screen has short ticks at its start and around a change, to answer quickly. They do not count for -n. */
static inline bool frame_is_whole_tick(const struct frame *frame)
{
    return frame->duration_ns >= frame->tick_ns / 4 * 3;
}

enum feed_result { FEED_FRAME, FEED_WAIT, FEED_END, FEED_ERROR };

struct feed;

struct feed_ops {
    /* Never blocks. FEED_FRAME gives the caller a reference; after FEED_WAIT, poll `fd` for input. */
    enum feed_result (*next)(struct feed *feed, struct frame **frame, struct error *error);
    /* Frees the feed. */
    void (*close)(struct feed *feed);
    /* Never blocks; later frames follow it. NULL if what is counted cannot be changed. */
    void (*request)(struct feed *feed, const struct request *request);
    /* Offers a signal that would end the program. True: it was passed on, so keep reading. May be NULL. */
    bool (*interrupt)(struct feed *feed, const struct caught_signal *caught);
};

/* The wall times of the first and the last frame that are replayed, and of the file's first frame. */
struct playback_span {
    int64_t first_ms, last_ms, file_first_ms;
};

/* A recording in a file. Its `next` has a frame at once, so the reader sets the pace. */
struct playback_ops {
    struct playback_span (*span)(struct feed *feed);
    /* Makes `next` go on from the first frame at or after this time, or else from the last. */
    bool (*seek)(struct feed *feed, int64_t wall_ms, struct error *error);
    /* The peaks of a column on the rows of a scope, as far as they are known. Each call does a few milliseconds of the
     * work, until they are complete. They last until the next call. */
    const struct peaks *(*timeline)(struct feed *feed, enum scope scope, int column);
};

/* The first member of each feed's own structure. */
struct feed {
    const struct feed_ops *ops;
    const struct playback_ops *playback; /* or NULL */
    int fd;
    struct plan *plan; /* the first frame's; its catalog is that of every frame */
    bool replayed;
    bool cut_short; /* once it has ended: the recording stopped in the middle of a tick */
};

#endif
