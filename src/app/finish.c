/* After the screen or the output has ended, this lets the user's command and the recording run to their end. */
#include <poll.h>
#include <signal.h>

#include "misstop/alloc.h"
#include "run.h"

enum { KEPT_OUTPUT_MS = 100 };

/* Returns true if a signal has come that the feed does not pass on to a command. The signals that the screen catches
 * may still be queued, and are ignored. */
static bool must_stop(struct feed *feed)
{
    for (struct caught_signal caught; signals_next(&caught);) {
        if (caught.number == SIGWINCH || caught.number == SIGTSTP || caught.number == SIGCONT)
            continue;
        if (!feed->ops->interrupt || !feed->ops->interrupt(feed, &caught))
            return true;
    }
    return false;
}

/* The frames are discarded here. Reading them is what feeds the summary and the recording. */
static bool read_to_end(struct run *run, struct feed *feed)
{
    struct pollfd waits[] = {{feed->fd, POLLIN, 0}, {signals_fd(), POLLIN, 0}};
    while (!must_stop(feed)) {
        struct frame *frame = NULL;
        struct error error;
        enum feed_result result = feed->ops->next(feed, &frame, &error);
        frame_release(frame);
        if (result == FEED_ERROR)
            report("%s", error.text);
        if (result == FEED_ERROR || result == FEED_END)
            return result == FEED_END;
        child_print_kept(&run->child);
        if (result == FEED_WAIT)
            poll(waits, COUNT_OF(waits), run->child.kept ? KEPT_OUTPUT_MS : -1);
    }
    return true;
}

/* The error is reported now, because the program may not exit for hours. */
static void report_what_continues(const struct run *run, struct error *error)
{
    if (error->status)
        report("%s", error->text);
    error->status = 0;
    if (run->child.started && !run->child.exited)
        report("showing no more; waiting for %s to end", run->child.name);
    else if (!run->child.started && !run->options->replay)
        report("the output has ended, and the recording goes on%s",
               run->options->iterations ? " until its last tick" : "; Ctrl-C ends it");
}

int run_finish(struct run *run, struct error *error)
{
    int status = error->status;
    bool goes_on = run->child.started || (run->recorder && run->output_lost);
    if (goes_on)
        report_what_continues(run, error);
    if (run->recorder) {
        if (goes_on && !read_to_end(run, run->recorder))
            status = EXIT_FAILED;
        run->recorder->ops->close(run->recorder);
        run->recorder = NULL;
    }
    if (!run->child.started)
        return status;
    read_to_end(run, run->feed);
    return EXIT_DONE;
}
