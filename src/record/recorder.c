/* A feed that writes down the frames of another. */
#include <stdlib.h>
#include <unistd.h>

#include "format.h"
#include "misstop/alloc.h"
#include "misstop/record.h"
#include "misstop/sink.h"
#include "write.h"

struct recorder {
    struct feed feed;
    struct feed_ops ops; /* with those that the inner feed lacks left out */
    struct feed *inner;
    struct sink sink;
    struct machine *first_machine;
    struct plan *plan; /* the last one written */
    struct text lines;
    char *empty_file; /* the path of a file that was made here and has no tick yet; or NULL */
};

static bool record_frame(struct recorder *recorder, const struct frame *frame, struct error *error)
{
    struct text *lines = &recorder->lines;
    text_clear(lines);
    if (frame->plan != recorder->plan) {
        write_plan(lines, frame->plan, recorder->first_machine);
        plan_release(recorder->plan);
        recorder->plan = plan_hold(frame->plan);
    }
    write_frame(lines, frame);
    if (!line_is_reasonable(lines->data, lines->length))
        return FAIL(error, EXIT_FAILED, "a tick with %d rows is too large to be replayed; use a shorter --delay",
                    frame->row_count);
    if (!sink_write(&recorder->sink, lines, error))
        return false;
    xreplace(&recorder->empty_file, NULL);
    return true;
}

static enum feed_result next(struct feed *feed, struct frame **frame, struct error *error)
{
    struct recorder *recorder = (struct recorder *)feed;
    if (recorder->sink.gone)
        return FEED_END;
    enum feed_result result = recorder->inner->ops->next(recorder->inner, frame, error);
    if (result != FEED_FRAME)
        return result;
    bool recorded = record_frame(recorder, *frame, error);
    if (recorded && !recorder->sink.gone)
        return FEED_FRAME;
    frame_release(*frame);
    *frame = NULL;
    return recorded ? FEED_END : FEED_ERROR;
}

static void close_feed(struct feed *feed)
{
    struct recorder *recorder = (struct recorder *)feed;
    struct error error;
    /* It could not be replayed, and would stand in the way once the user has mended what ended this run. */
    if (recorder->empty_file && sink_names(recorder->empty_file, recorder->sink.fd))
        unlink(recorder->empty_file);
    free(recorder->empty_file);
    if (!sink_close(&recorder->sink, &error))
        report("%s", error.text);
    plan_release(recorder->plan);
    machine_release(recorder->first_machine);
    text_free(&recorder->lines);
    recorder->inner->ops->close(recorder->inner);
    free(recorder);
}

static void request(struct feed *feed, const struct request *wanted)
{
    struct feed *inner = ((struct recorder *)feed)->inner;
    inner->ops->request(inner, wanted);
}

static bool interrupt(struct feed *feed, const struct caught_signal *caught)
{
    struct feed *inner = ((struct recorder *)feed)->inner;
    return inner->ops->interrupt && inner->ops->interrupt(inner, caught);
}

static bool check_distinct(const struct feed *inner, const char *path, struct error *error)
{
    return !inner->playback || sink_is_standard(path) || !sink_names(path, inner->fd) ||
           FAIL(error, EXIT_USAGE, "%s is being replayed, so it cannot be recorded to; choose another name", path);
}

struct feed *record_feed(struct feed *inner, const char *path, bool overwrite, const struct selection *selection,
                         struct error *error)
{
    struct recorder *recorder = xcalloc(1, sizeof *recorder);
    *recorder = (struct recorder){
        .feed = {.ops = &recorder->ops, .fd = inner->fd, .plan = inner->plan, .replayed = inner->replayed},
        .ops = {next, close_feed, inner->ops->request ? request : NULL, interrupt},
        .inner = inner,
        .first_machine = machine_hold(inner->plan->machine),
        .plan = plan_hold(inner->plan),
    };
    write_header(&recorder->lines, inner->plan, selection);
    bool opened = check_distinct(inner, path, error) && sink_open(&recorder->sink, path, overwrite, error);
    if (opened && recorder->sink.owned && recorder->sink.regular && !overwrite)
        recorder->empty_file = xstrdup(path);
    if (opened && sink_write(&recorder->sink, &recorder->lines, error))
        return &recorder->feed;
    close_feed(&recorder->feed);
    return NULL;
}
