/* A feed that adds each frame of another to the run's totals, before the recorder or the output can miss it. */
#include <stdlib.h>

#include "misstop/alloc.h"
#include "run.h"

struct totals_feed {
    struct feed feed;
    struct feed_ops ops;
    struct feed *inner;
    const struct run *run;
    long frames;
    bool ended;
    atomic_bool interrupted; /* the recorder's thread may be the one that reads */
};

static enum feed_result next(struct feed *feed, struct frame **frame, struct error *error)
{
    struct totals_feed *self = (struct totals_feed *)feed;
    if (self->interrupted && feed->replayed && !self->ended) {
        /* A pipe may have no end but a signal. A file has ticks that were not read. */
        if (self->inner->playback)
            run_totals_note_loss(self->run->totals, "the replay was interrupted");
        self->ended = true;
    }
    enum feed_result result = self->ended ? FEED_END : self->inner->ops->next(self->inner, frame, error);
    if (result == FEED_FRAME) {
        run_totals_add(self->run->totals, *frame);
        self->frames++;
    }
    self->ended = result == FEED_END;
    if (self->ended && self->inner->cut_short)
        run_totals_note_cut(self->run->totals);
    return result;
}

static void request(struct feed *feed, const struct request *wanted)
{
    struct feed *inner = ((struct totals_feed *)feed)->inner;
    inner->ops->request(inner, wanted);
}

/* The first signal that is not for a command ends the feed in good order, so that the totals can still be given. */
static bool interrupt(struct feed *feed, const struct caught_signal *caught)
{
    struct totals_feed *self = (struct totals_feed *)feed;
    if (self->run->has_child)
        return self->inner->ops->interrupt(self->inner, caught);
    if (atomic_exchange(&self->interrupted, true))
        return false;
    if (self->run->live)
        live_feed_finish(self->run->live);
    return true;
}

static void close_feed(struct feed *feed)
{
    struct totals_feed *self = (struct totals_feed *)feed;
    long limit = self->run->options->iterations;
    if (!self->ended && !(limit && self->frames >= limit))
        run_totals_note_loss(self->run->totals, "the run was stopped before its end");
    self->inner->ops->close(self->inner);
    free(self);
}

void run_start_totals(struct run *run)
{
    const struct selection *selection = &run->selection;
    struct run_totals_settings settings = {.lists_tasks = true, .code_column = NO_COLUMN};
    if (run_prints_whole_run(run) && selection->ranking) {
        settings.code_column = selection->sort;
    } else if (run_prints_whole_run(run)) {
        settings.scopes = 1U << selection->scope;
        settings.columns = bits_with(column_list_bits(&run->printed), COL_COVERAGE_PCT);
        settings.columns =
            selection->sort == NO_COLUMN ? settings.columns : bits_with(settings.columns, selection->sort);
    }
    run->totals = run_totals_new(&settings);

    struct feed *inner = run->feed;
    struct totals_feed *self = xcalloc(1, sizeof *self);
    self->ops = (struct feed_ops){next, close_feed, inner->ops->request ? request : NULL, interrupt};
    self->feed = (struct feed){.ops = &self->ops, .fd = inner->fd, .plan = inner->plan, .replayed = inner->replayed};
    self->inner = inner;
    self->run = run;
    run->feed = &self->feed;
}
