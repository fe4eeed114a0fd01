/* A recording as a feed, and as a baseline. */
#include <inttypes.h>
#include <stdlib.h>

#include "misstop/alloc.h"
#include "misstop/record.h"
#include "timeline.h"

struct replay {
    struct feed feed;
    struct recording recording;
    struct excerpt excerpt;
    struct index index;
    struct timeline timeline; /* it starts when it or the span is first wanted */
    struct plan *first_plan;  /* of a part that was chosen; or NULL */
    int64_t file_first_ms;
    bool played;
};

static enum feed_result next(struct feed *feed, struct frame **frame, struct error *error)
{
    struct replay *replay = (struct replay *)feed;
    enum feed_result result = excerpt_next(&replay->excerpt, frame, error);
    replay->played = replay->played || result == FEED_FRAME;
    feed->cut_short = replay->excerpt.cursor.cut_line;
    if (result != FEED_END || replay->played)
        return result;
    error_set(error, EXIT_USAGE, "%s holds no complete tick: the run ended before its first", replay->recording.name);
    replay->excerpt.cursor.cut_line = 0;
    return FEED_ERROR;
}

/* A recording that is cut short is reported only here, after the screen has closed. */
static void close_feed(struct feed *feed)
{
    struct replay *replay = (struct replay *)feed;
    if (replay->excerpt.cursor.cut_line)
        report("%s is cut short in line %" PRId64 "; every tick before that is complete", replay->recording.name,
               replay->excerpt.cursor.cut_line);
    timeline_free(&replay->timeline);
    excerpt_free(&replay->excerpt);
    plan_release(replay->first_plan);
    recording_close(&replay->recording);
    free(replay);
}

static bool is_whole(const struct excerpt_bounds *bounds)
{
    return bounds->from_ms == INT64_MIN && bounds->to_ms == INT64_MAX && !bounds->tick_ns;
}

/* Damage is reported only when it is played. */
static void narrow_span(struct replay *replay, struct timeline *timeline)
{
    struct excerpt excerpt = {.bounds = timeline->bounds};
    struct checkpoint after;
    struct frame *first = NULL;
    struct error ignored;
    if (excerpt.bounds.to_ms < timeline->last_ms &&
        index_find(&replay->index, &replay->recording, excerpt.bounds.to_ms + 1, &after, &ignored))
        timeline->last_ms = after.latest_before_ms;
    cursor_open(&excerpt.cursor, &replay->recording);
    if (excerpt_seek(&excerpt, &replay->index, 0, &ignored) && excerpt_next(&excerpt, &first, &ignored) == FEED_FRAME)
        timeline->first_ms = first->wall_ms;
    timeline->last_ms = timeline->last_ms > timeline->first_ms ? timeline->last_ms : timeline->first_ms;
    frame_release(first);
    excerpt_free(&excerpt);
}

static struct timeline *timeline_of(struct feed *feed)
{
    struct replay *replay = (struct replay *)feed;
    struct timeline *timeline = &replay->timeline;
    if (timeline->recording)
        return timeline;
    timeline->recording = &replay->recording;
    timeline->index = &replay->index;
    timeline->bounds = replay->excerpt.bounds;
    index_span(&replay->recording, &timeline->first_ms, &timeline->last_ms);
    replay->file_first_ms = timeline->first_ms;
    if (!is_whole(&timeline->bounds))
        narrow_span(replay, timeline);
    return timeline;
}

static struct playback_span span(struct feed *feed)
{
    const struct timeline *timeline = timeline_of(feed);
    return (struct playback_span){timeline->first_ms, timeline->last_ms, ((struct replay *)feed)->file_first_ms};
}

static bool seek(struct feed *feed, int64_t wall_ms, struct error *error)
{
    struct replay *replay = (struct replay *)feed;
    if (!is_whole(&replay->excerpt.bounds) && wall_ms > timeline_of(feed)->last_ms)
        wall_ms = timeline_of(feed)->last_ms;
    return excerpt_seek(&replay->excerpt, &replay->index, wall_ms, error);
}

static const struct peaks *timeline(struct feed *feed, enum scope scope, int column)
{
    return timeline_advance(timeline_of(feed), scope, column);
}

struct feed *replay_feed(const char *path, struct settings *recorded, struct error *error)
{
    static const struct feed_ops ops = {.next = next, .close = close_feed};
    static const struct playback_ops playback = {span, seek, timeline};
    struct replay *replay = xcalloc(1, sizeof *replay);
    replay->excerpt.bounds = WHOLE_RECORDING;
    if (!recording_open(&replay->recording, path, &replay->excerpt.cursor, recorded, error)) {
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

/* Returns FEED_FRAME once the next tick is in `excerpt.ahead`. */
static enum feed_result wait_for_tick(struct replay *replay, struct error *error)
{
    enum feed_result result;
    while ((result = excerpt_peek(&replay->excerpt, error)) == FEED_WAIT)
        if (!recording_wait(&replay->recording, error))
            return FEED_ERROR;
    return result;
}

/* A time without a fraction of a second stands for that whole second, as on the screen. */
static void set_range(struct excerpt_bounds *bounds, const struct replay_part *part, int64_t first_ms, int64_t last_ms)
{
    if (part->from.type)
        bounds->from_ms = moment_resolve(&part->from, first_ms, last_ms);
    bool of_day = part->to.type == MOMENT_TIME_OF_DAY;
    if (part->to.type)
        bounds->to_ms =
            moment_resolve(&part->to, of_day && bounds->from_ms > first_ms ? bounds->from_ms : first_ms, last_ms);
    if (part->to.type > MOMENT_SHARE && part->to.milliseconds < 0)
        bounds->to_ms += 999;
}

static bool fail_empty(const struct replay *replay, int64_t first_ms, int64_t last_ms, struct error *error)
{
    const struct excerpt_bounds *bounds = &replay->excerpt.bounds;
    char first[ISO_TIME_BYTES], last[ISO_TIME_BYTES];
    clock_format_local(first_ms, first);
    clock_format_local(last_ms, last);
    bool known = replay->recording.seekable;
    return FAIL(error, EXIT_USAGE, "%s; %s runs from %s%s%s",
                bounds->to_ms < bounds->from_ms ? "--to is before --from" : "no tick lies within --from and --to",
                replay->recording.name, first, known ? " to " : "", known ? last : "");
}

/* The end of a pipe is not known. With this in its place, a time of day up to an hour before its start means that day,
 * and any other means the next such time. */
enum { PIPE_SPAN_MS = 22 * 3600 * 1000 };

static bool go_to_range(struct replay *replay, const struct replay_part *part, struct error *error)
{
    struct excerpt *excerpt = &replay->excerpt;
    int64_t first_ms = excerpt->ahead->wall_ms, last_ms = first_ms + PIPE_SPAN_MS;
    if (replay->recording.seekable)
        index_span(&replay->recording, &first_ms, &last_ms);
    set_range(&excerpt->bounds, part, first_ms, last_ms);
    if (!excerpt_start(excerpt, &replay->index, error))
        return false;
    enum feed_result result = wait_for_tick(replay, error);
    return result == FEED_FRAME || (result == FEED_END && fail_empty(replay, first_ms, last_ms, error));
}

bool replay_choose_part(struct feed *feed, const struct replay_part *part, struct error *error)
{
    struct replay *replay = (struct replay *)feed;
    struct excerpt *excerpt = &replay->excerpt;
    bool has_range = part->from.type || part->to.type, seekable = replay->recording.seekable;
    if (!seekable && (part->from.type == MOMENT_SHARE || part->to.type == MOMENT_SHARE))
        return FAIL(error, EXIT_USAGE, "%s is a pipe, whose length is not known; give --from and --to as times",
                    replay->recording.name);
    if (has_range || (seekable && part->tick_ns)) {
        enum feed_result result = wait_for_tick(replay, error);
        if (result != FEED_FRAME)
            return result == FEED_END; /* `next` says that it holds no tick */
        if (has_range && !go_to_range(replay, part, error))
            return false;
        excerpt->bounds.origin_ms = frame_start_ms(excerpt->ahead);
        feed->plan = replay->first_plan = plan_hold(excerpt->ahead->plan);
    }
    excerpt->bounds.tick_ns = part->tick_ns;
    return true;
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
    if (feed->cut_short)
        baseline_note_cut(baseline);
    close_feed(feed);
    if (complete)
        return baseline;
    baseline_free(baseline);
    return NULL;
}
