/* A recording as a feed, and as a baseline. */
#include <inttypes.h>
#include <stdlib.h>

#include "index.h"
#include "misstop/alloc.h"
#include "misstop/record.h"
#include "reader.h"
#include "timeline.h"

struct replay {
    struct feed feed;
    struct recording recording;
    struct cursor cursor;
    struct index index;
    struct timeline timeline; /* it starts when it or the span is first wanted */
    bool played;
};

static enum feed_result next(struct feed *feed, struct frame **frame, struct error *error)
{
    struct replay *replay = (struct replay *)feed;
    enum feed_result result = cursor_next(&replay->cursor, frame, error);
    replay->played = replay->played || result == FEED_FRAME;
    if (result != FEED_END || replay->played)
        return result;
    error_set(error, EXIT_USAGE, "%s holds no complete tick: the run ended before its first", replay->recording.name);
    replay->cursor.cut_line = 0;
    return FEED_ERROR;
}

/* A recording that is cut short is reported only here, after the screen has closed. */
static void close_feed(struct feed *feed)
{
    struct replay *replay = (struct replay *)feed;
    if (replay->cursor.cut_line)
        report("%s is cut short in line %" PRId64 "; every tick before that is complete", replay->recording.name,
               replay->cursor.cut_line);
    timeline_free(&replay->timeline);
    cursor_free(&replay->cursor);
    recording_close(&replay->recording);
    free(replay);
}

static struct timeline *timeline_of(struct feed *feed)
{
    struct replay *replay = (struct replay *)feed;
    if (!replay->timeline.cursor.recording)
        timeline_start(&replay->timeline, &replay->recording);
    return &replay->timeline;
}

static void span(struct feed *feed, int64_t *first_ms, int64_t *last_ms)
{
    *first_ms = timeline_of(feed)->first_ms;
    *last_ms = timeline_of(feed)->last_ms;
}

static bool seek(struct feed *feed, int64_t wall_ms, struct error *error)
{
    struct replay *replay = (struct replay *)feed;
    struct bookmark bookmark;
    return index_find(&replay->index, &replay->recording, wall_ms, &bookmark, error) &&
           cursor_seek(&replay->cursor, &bookmark, error);
}

static bool timeline(struct feed *feed, int column, double peaks[TIMELINE_PARTS])
{
    return timeline_advance(timeline_of(feed), column, peaks);
}

struct feed *replay_feed(const char *path, struct settings *recorded, struct error *error)
{
    static const struct feed_ops ops = {.next = next, .close = close_feed};
    static const struct playback_ops playback = {span, seek, timeline};
    struct replay *replay = xcalloc(1, sizeof *replay);
    if (!recording_open(&replay->recording, path, &replay->cursor, recorded, error)) {
        close_feed(&replay->feed);
        return NULL;
    }
    replay->feed = (struct feed){.ops = &ops,
                                 .playback = replay->recording.seekable ? &playback : NULL,
                                 .fd = replay->recording.fd,
                                 .plan = replay->recording.plan,
                                 .replayed = true};
    return &replay->feed;
}

static bool average_frames(struct replay *replay, struct baseline *baseline, struct error *error)
{
    for (;;) {
        struct frame *frame = NULL;
        enum feed_result result = next(&replay->feed, &frame, error);
        if (result == FEED_END || result == FEED_ERROR)
            return result == FEED_END;
        if (frame)
            baseline_add(baseline, frame);
        frame_release(frame);
        /* A file never blocks, so this only checks it for signals. A pipe is waited for once its buffered lines are
         * read. */
        if ((result == FEED_WAIT || replay->recording.seekable) && !recording_wait(&replay->recording, error))
            return false;
    }
}

struct baseline *replay_baseline(const char *path, struct error *error)
{
    struct feed *feed = replay_feed(path, NULL, error);
    if (!feed)
        return NULL;
    struct baseline *baseline = baseline_new();
    bool complete = average_frames((struct replay *)feed, baseline, error);
    close_feed(feed);
    if (complete)
        return baseline;
    baseline_free(baseline);
    return NULL;
}
