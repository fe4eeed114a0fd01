#include "task_feed.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/simulator.h"
#include "misstop/tasks.h"
#include "misstop/thread.h"

struct follower {
    struct feed feed;
    struct feed *live;
    struct sampler *sampler; /* until the live feed runs */
    struct source *source;
    struct child *child;
    struct summary *summary;
    pthread_t waiter;
    bool awaited, ended, had_rows;
    int64_t gone_ms; /* or 0 */
};

static void *await_exit(void *context)
{
    struct follower *follower = context;
    child_await(follower->child);
    if (follower->source->origin == ORIGIN_SIMULATED)
        simulator_exited(follower->source);
    live_feed_finish(follower->live);
    return NULL;
}

static bool begin_command(struct follower *follower, struct error *error)
{
    sampler_begin_again(follower->sampler);
    if (!child_release(follower->child, error))
        return false;
    if (follower->source->origin != ORIGIN_SIMULATED)
        tasks_command_began(follower->source);
    if (!live_feed_run(follower->live, error))
        return false;
    int failure = thread_start(&follower->waiter, await_exit, follower);
    follower->awaited = !failure;
    return !failure || FAIL(error, EXIT_FAILED, "cannot start a thread to wait for the command: %s", strerror(failure));
}

/* The time from which a frame is the last. Where the reader lags, older ones are still waiting. */
static int64_t note_disappearance(struct follower *follower, const struct frame *frame)
{
    if (!follower->gone_ms)
        follower->gone_ms = clock_system()->wall_ms(clock_system()) - frame->tick_ns / NS_PER_MS / 2;
    return follower->gone_ms;
}

/* Valgrind starts even if the command cannot. Its one empty tick is then not worth writing over a file for. */
static bool never_ran(struct follower *follower, const struct frame *frame)
{
    follower->had_rows |= frame->row_count > 0;
    return follower->child && follower->child->exited && follower->source->origin == ORIGIN_SIMULATED &&
           !follower->had_rows;
}

static enum feed_result next(struct feed *feed, struct frame **frame, struct error *error)
{
    struct follower *follower = (struct follower *)feed;
    if (follower->ended)
        return FEED_END;
    if (follower->child && !follower->child->started && !begin_command(follower, error)) {
        follower->ended = true;
        return FEED_ERROR;
    }
    enum feed_result result = follower->live->ops->next(follower->live, frame, error);
    while (result == FEED_FRAME && never_ran(follower, *frame)) {
        summary_add(follower->summary, *frame);
        frame_release(*frame);
        *frame = NULL;
        result = follower->live->ops->next(follower->live, frame, error);
    }
    if (result == FEED_FRAME && follower->child)
        summary_add(follower->summary, *frame);
    else if (result == FEED_FRAME && !tasks_remain(follower->source))
        follower->ended = (*frame)->wall_ms >= note_disappearance(follower, *frame);
    follower->ended |= result == FEED_END;
    return result;
}

static void request(struct feed *feed, const struct request *wish)
{
    const struct follower *follower = (struct follower *)feed;
    struct request whole = *wish;
    if (follower->child)
        whole.columns = summary_columns(wish->columns);
    follower->live->ops->request(follower->live, &whole);
}

static bool interrupt(struct feed *feed, const struct caught_signal *caught)
{
    const struct follower *follower = (struct follower *)feed;
    if (!follower->child || !follower->child->started)
        return false;
    if (!caught->from_terminal)
        kill(follower->child->pid, caught->number);
    return true;
}

static void close_feed(struct feed *feed)
{
    struct follower *follower = (struct follower *)feed;
    if (follower->awaited)
        pthread_join(follower->waiter, NULL);
    follower->live->ops->close(follower->live);
    free(follower);
}

struct feed *follower_feed(struct sampler *sampler, struct source *source, struct child *child, struct summary *summary,
                           struct error *error)
{
    static const struct feed_ops ops = {next, close_feed, request, interrupt};
    struct feed *live = child ? live_feed_prepare(sampler, error) : live_feed_start(sampler, error);
    if (!live)
        return NULL;
    struct follower *follower = xcalloc(1, sizeof *follower);
    follower->feed = (struct feed){.ops = &ops, .fd = live->fd, .plan = live->plan};
    follower->live = live;
    follower->sampler = sampler;
    follower->source = source;
    follower->child = child;
    follower->summary = summary;
    if (child) {
        signals_catch(SIGUSR1);
        signals_catch(SIGUSR2);
    }
    return &follower->feed;
}
