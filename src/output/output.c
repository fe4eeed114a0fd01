/* The loop that all four formats share. */
#include "misstop/output.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

#include "destination.h"
#include "misstop/alloc.h"
#include "notes.h"
#include "printer.h"

struct run {
    struct feed *feed;
    const struct output_settings *settings;
    const struct printer_ops *ops;
    struct printer printer;
    struct destination destination;
    struct notes notes;
    struct table table;
    bool signalled, lost;
};

static bool flush(struct run *run, struct error *error)
{
    bool written = run->settings->silent || destination_write(&run->destination, &run->printer.out, error);
    text_clear(&run->printer.out);
    run->lost = !written || (run->destination.sink.gone && !run->destination.sink.stalled);
    return written;
}

static bool print_frame(struct run *run, struct frame *frame, struct error *error)
{
    notes_on_frame(&run->notes, frame);
    if (run->settings->silent)
        return true;
    table_build(&run->table, frame, run->settings->scope, run->printer.columns);
    notes_on_table(&run->notes, &run->table);
    if (run->settings->sort != NO_COLUMN || run->settings->scope == SCOPE_CGROUP)
        table_sort(&run->table, run->settings->sort, false);
    run->ops->print(&run->printer, &run->table);
    return flush(run, error);
}

/* True if a signal has come that the feed does not pass on. */
static bool must_stop(struct run *run)
{
    struct caught_signal caught;
    while (signals_next(&caught)) {
        run->signalled = true;
        if (!run->feed->ops->interrupt || !run->feed->ops->interrupt(run->feed, &caught))
            return true;
    }
    return false;
}

static bool wait_for_frame(const struct feed *feed, struct error *error)
{
    struct pollfd waits[] = {{.fd = feed->fd, .events = POLLIN}, {.fd = signals_fd(), .events = POLLIN}};
    return poll(waits, COUNT_OF(waits), -1) >= 0 || errno == EINTR ||
           FAIL(error, EXIT_FAILED, "cannot wait for the next tick: %s", strerror(errno));
}

static bool print_frames(struct run *run, struct error *error)
{
    long limit = run->settings->iterations;
    for (long printed = 0; limit == 0 || printed < limit;) {
        if (run->destination.sink.gone || must_stop(run))
            break;
        struct frame *frame = NULL;
        enum feed_result result = run->feed->ops->next(run->feed, &frame, error);
        if (result == FEED_END || result == FEED_ERROR)
            return result == FEED_END;
        bool fine = result == FEED_FRAME ? print_frame(run, frame, error) : wait_for_frame(run->feed, error);
        frame_release(frame);
        if (!fine)
            return false;
        printed += result == FEED_FRAME;
    }
    return true;
}

static bool print_to_destination(struct run *run, struct error *error)
{
    if (!destination_open(&run->destination, run->settings, error))
        return false;
    notes_begin(&run->notes, run->feed->plan);
    /* A header waits for the first tick, so that a run which fails to start writes nothing. */
    bool fine = print_frames(run, error);
    notes_end(&run->notes);
    return destination_close(&run->destination, run->signalled || !fine, fine ? error : NULL) && fine;
}

bool output_run(struct feed *feed, const struct output_settings *settings, bool *lost, struct error *error)
{
    struct run run = {
        .feed = feed,
        .settings = settings,
        .ops = settings->format->ops,
        .printer = {.settings = settings, .catalog = feed->plan->catalog},
        .notes = {.settings = settings},
    };
    run.printer.columns = column_list_bits(&settings->columns);
    if (settings->sort != NO_COLUMN)
        run.printer.columns = bits_with(run.printer.columns, settings->sort);

    bool fine = run.ops->begin(&run.printer, feed->plan, error) && print_to_destination(&run, error);
    if (run.ops->end)
        run.ops->end(&run.printer);
    table_free(&run.table);
    text_free(&run.printer.out);
    *lost = run.lost;
    return fine;
}
