/* The loop of batch output, which all formats share: read a frame, build its table, and print it. */
#include "misstop/output.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "destination.h"
#include "misstop/alloc.h"
#include "misstop/verdict.h"
#include "notes.h"
#include "printer.h"

struct batch {
    struct feed *feed;
    const struct output_settings *settings;
    struct printer printer;
    struct destination destination;
    struct notes notes;
    struct table table;
    bool signalled, lost;
    bool ended; /* the feed or the iterations did */
    bool had_code;
    char *why_no_code; /* in the last frame that had none */
};

static bool flush(struct batch *batch, struct error *error)
{
    bool written = batch->settings->silent || destination_write(&batch->destination, &batch->printer.out, error);
    text_clear(&batch->printer.out);
    batch->lost = !written || (batch->destination.sink.gone && !batch->destination.sink.stalled);
    return written;
}

static bool fail_without_code(const struct batch *batch, struct error *error)
{
    const char *by = printer_scope_name(&batch->printer);
    if (batch->why_no_code)
        return FAIL(error, EXIT_UNCOUNTABLE, "there are no rows by %s: %s", by, batch->why_no_code);
    return FAIL(error, EXIT_UNCOUNTABLE, "the recording has no rows by %s; record with --by %s or --simulate", by, by);
}

/* A recording of the screen may have code rows in only some of its ticks, so a replay fails only at its end. */
static bool print_code(struct batch *batch, const struct frame *frame, struct error *error)
{
    const struct output_settings *settings = batch->settings;
    struct code_sum *sum = code_sum_new(settings->sort, NULL);
    struct code_table table = {0};
    code_sum_add(sum, frame);
    code_table_build(&table, sum, settings->ranking, settings->sort, NULL);
    if (!table.method.absent) {
        batch->had_code = true;
        notes_on_code(&batch->notes, &table);
        settings->format->print_code(&batch->printer, &table);
    } else if (frame->code) {
        if (batch->had_code)
            notes_on_missing_code(&batch->notes, table.method.absent);
        xreplace(&batch->why_no_code, table.method.absent);
    }
    code_table_free(&table);
    code_sum_free(sum);
    return batch->had_code ? flush(batch, error) : batch->feed->replayed || fail_without_code(batch, error);
}

static bool print_table(struct batch *batch, struct error *error)
{
    notes_on_table(&batch->notes, &batch->table);
    if (batch->settings->sort != NO_COLUMN || batch->settings->scope == SCOPE_CGROUP)
        table_sort(&batch->table, batch->settings->sort, false);
    batch->settings->format->print(&batch->printer, &batch->table);
    return flush(batch, error);
}

static bool print_frame(struct batch *batch, struct frame *frame, struct error *error)
{
    if (!batch->settings->quiet)
        notes_on_frame(&batch->notes, frame);
    if (batch->settings->silent || batch->settings->totals)
        return true;
    if (batch->settings->ranking)
        return print_code(batch, frame, error);
    table_build(&batch->table, frame, batch->settings->scope, verdict_add_evaluated(batch->printer.columns));
    return print_table(batch, error);
}

static bool print_code_totals(struct batch *batch, struct error *error)
{
    const struct output_settings *settings = batch->settings;
    struct code_table table = {0};
    run_totals_code_table(settings->totals, settings->ranking, settings->sort, &table);
    batch->had_code = !table.method.absent;
    if (batch->had_code) {
        notes_on_code(&batch->notes, &table);
        settings->format->print_code(&batch->printer, &table);
    } else if (run_totals_facts(settings->totals)->had_code) {
        xreplace(&batch->why_no_code, table.method.absent);
    }
    code_table_free(&table);
    return batch->had_code ? flush(batch, error) : fail_without_code(batch, error);
}

/* Until the feed has ended, another thread may be adding to the totals. */
static bool print_totals(struct batch *batch, struct error *error)
{
    const struct output_settings *settings = batch->settings;
    if (!batch->ended || !run_totals_facts(settings->totals)->plan)
        return FAIL(error, EXIT_FAILED, "there are no totals, as the run was interrupted");
    if (!run_totals_facts(settings->totals)->had_rows)
        return true; /* the command never started, and an output file stays as it was */
    /* The header depends on how many runs there were, which is known only now. */
    batch->printer.repeated = run_totals_facts(settings->totals)->runs > 1;
    text_clear(&batch->printer.out);
    if (!settings->format->begin(&batch->printer, batch->feed->plan, error))
        return false;
    if (settings->ranking)
        return print_code_totals(batch, error);
    run_totals_table(settings->totals, settings->scope, &batch->table);
    return print_table(batch, error);
}

/* Returns true if a signal has come that the feed does not pass on to a command. */
static bool must_stop(struct batch *batch)
{
    struct caught_signal caught;
    while (signals_next(&caught)) {
        batch->signalled = true;
        if (!batch->feed->ops->interrupt || !batch->feed->ops->interrupt(batch->feed, &caught))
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

static bool print_frames(struct batch *batch, struct error *error)
{
    long limit = batch->settings->iterations;
    for (long printed = 0; limit == 0 || printed < limit;) {
        if (batch->destination.sink.gone || must_stop(batch))
            return true;
        struct frame *frame = NULL;
        enum feed_result result = batch->feed->ops->next(batch->feed, &frame, error);
        if (result == FEED_ERROR)
            return false;
        if (result == FEED_END)
            break;
        bool fine = result == FEED_FRAME ? print_frame(batch, frame, error) : wait_for_frame(batch->feed, error);
        frame_release(frame);
        if (!fine)
            return false;
        printed += result == FEED_FRAME;
    }
    batch->ended = true;
    return true;
}

static bool print_to_destination(struct batch *batch, struct error *error)
{
    if (!destination_open(&batch->destination, batch->settings, error))
        return false;
    if (!batch->settings->quiet)
        notes_begin(&batch->notes, batch->feed->plan);
    /* A header waits for the first tick, so that a run which fails to start writes nothing. */
    bool fine = print_frames(batch, error);
    if (fine && batch->settings->totals)
        fine = print_totals(batch, error);
    else if (fine && batch->settings->ranking && !batch->settings->silent && batch->feed->replayed && !batch->had_code)
        fine = fail_without_code(batch, error);
    notes_end(&batch->notes);
    return destination_close(&batch->destination, batch->signalled || !fine, fine ? error : NULL) && fine;
}

bool output_run(struct feed *feed, const struct output_settings *settings, bool *lost, struct error *error)
{
    struct batch batch = {
        .feed = feed,
        .settings = settings,
        .printer = {.settings = settings, .catalog = feed->plan->catalog},
        .notes = {.settings = settings},
    };
    batch.printer.columns = column_list_bits(&settings->columns);
    if (settings->sort != NO_COLUMN)
        batch.printer.columns = bits_with(batch.printer.columns, settings->sort);

    bool fine = settings->format->begin(&batch.printer, feed->plan, error) && print_to_destination(&batch, error);
    if (settings->format->end)
        settings->format->end(&batch.printer);
    table_free(&batch.table);
    free(batch.why_no_code);
    text_free(&batch.printer.out);
    *lost = batch.lost;
    return fine;
}
