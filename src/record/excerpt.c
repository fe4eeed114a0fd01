#include "excerpt.h"

#include <math.h>

#include "misstop/clock.h"

/* Keeps the frame in `ahead` if it is within the bounds. */
static void offer(struct excerpt *excerpt, struct frame *frame)
{
    excerpt->begun |= frame->wall_ms >= excerpt->bounds.from_ms;
    if (frame->wall_ms > excerpt->bounds.to_ms)
        excerpt->outcome = FEED_END;
    if (excerpt->begun && excerpt->outcome == FEED_FRAME)
        excerpt->ahead = frame;
    else
        frame_release(frame);
}

enum feed_result excerpt_peek(struct excerpt *excerpt, struct error *error)
{
    if (excerpt->outcome == FEED_WAIT)
        excerpt->outcome = FEED_FRAME;
    while (!excerpt->ahead && excerpt->outcome == FEED_FRAME) {
        struct frame *frame = NULL;
        excerpt->outcome = cursor_next(&excerpt->cursor, &frame, &excerpt->failure);
        if (frame)
            offer(excerpt, frame);
    }
    if (excerpt->outcome == FEED_ERROR)
        *error = excerpt->failure;
    return excerpt->outcome;
}

static struct frame *take_ahead(struct excerpt *excerpt)
{
    struct frame *frame = excerpt->ahead;
    excerpt->ahead = NULL;
    return frame;
}

static int64_t interval_at(const struct excerpt_bounds *bounds, int64_t wall_ms)
{
    return (int64_t)floor((double)(wall_ms - bounds->origin_ms) * NS_PER_MS / (double)bounds->tick_ns);
}

/* Adds the tick that is ahead to the sum, if it belongs there. Returns true if the sum is complete. That is foreseen
 * where it can be, so that a live pipe is not shown a tick late. */
static bool add_ahead(struct excerpt *excerpt)
{
    struct excerpt_bounds *bounds = &excerpt->bounds;
    struct frame *frame = excerpt->ahead;
    if (bounds->origin_ms == INT64_MIN)
        bounds->origin_ms = frame_start_ms(frame);
    int64_t interval = interval_at(bounds, frame->wall_ms - frame->duration_ns / NS_PER_MS / 2);
    if (!excerpt->sum)
        excerpt->sum = frame_sum_new(frame);
    else if (interval != excerpt->interval || !frame_sum_add(excerpt->sum, frame))
        return true;
    excerpt->interval = interval;
    /* The next tick may be shorter than this one, so only a quarter of its length is counted on. */
    bool last = interval_at(bounds, frame->wall_ms + frame->tick_ns / NS_PER_MS / 4) != interval;
    frame_release(take_ahead(excerpt));
    return last;
}

static enum feed_result next_merged(struct excerpt *excerpt, struct frame **frame, struct error *error)
{
    enum feed_result result;
    while ((result = excerpt_peek(excerpt, error)) == FEED_FRAME) {
        bool long_enough = excerpt->ahead->tick_ns >= excerpt->bounds.tick_ns;
        if (long_enough && !excerpt->sum) {
            *frame = take_ahead(excerpt);
            return FEED_FRAME;
        }
        if (long_enough || add_ahead(excerpt))
            break;
    }
    if (result == FEED_WAIT || !excerpt->sum)
        return result;
    *frame = frame_sum_finish(excerpt->sum, excerpt->bounds.tick_ns);
    excerpt->sum = NULL;
    return FEED_FRAME;
}

enum feed_result excerpt_next(struct excerpt *excerpt, struct frame **frame, struct error *error)
{
    for (;;) {
        *frame = NULL;
        enum feed_result result = next_merged(excerpt, frame, error);
        if (!*frame || (*frame)->wall_ms >= excerpt->sought_ms) {
            excerpt->sought_ms = 0;
            return result;
        }
        frame_release(*frame);
    }
}

static void drop_pending(struct excerpt *excerpt)
{
    frame_release(take_ahead(excerpt));
    if (excerpt->sum)
        frame_release(frame_sum_finish(excerpt->sum, excerpt->bounds.tick_ns));
    excerpt->sum = NULL;
    excerpt->outcome = FEED_FRAME;
}

/* The merged tick that is sought has all its ticks within two intervals before the time, so it is read whole. */
bool excerpt_seek(struct excerpt *excerpt, struct index *index, int64_t wall_ms, struct error *error)
{
    const struct excerpt_bounds *bounds = &excerpt->bounds;
    int64_t start_ms = wall_ms - 2 * bounds->tick_ns / NS_PER_MS;
    struct checkpoint found;
    drop_pending(excerpt);
    excerpt->begun = false;
    excerpt->sought_ms = bounds->tick_ns ? wall_ms : 0;
    return index_find(index, excerpt->cursor.recording, start_ms > bounds->from_ms ? start_ms : bounds->from_ms, &found,
                      error) &&
           cursor_seek(&excerpt->cursor, &found.bookmark, error);
}

bool excerpt_start(struct excerpt *excerpt, struct index *index, struct error *error)
{
    if (excerpt->cursor.recording->seekable)
        return excerpt_seek(excerpt, index, 0, error);
    excerpt->begun = false;
    offer(excerpt, take_ahead(excerpt));
    return true;
}

void excerpt_free(struct excerpt *excerpt)
{
    drop_pending(excerpt);
    cursor_free(&excerpt->cursor);
}
