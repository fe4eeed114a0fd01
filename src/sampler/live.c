/* The sampler's thread, and the queue through which its frames reach the reader. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/sampler.h"
#include "misstop/thread.h"

enum { QUEUE_FRAMES = 64 };

struct live_feed {
    struct feed feed;
    struct sampler *sampler;
    pthread_t thread;
    bool running;
    struct wakeup wakeup; /* the reader's */

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    struct frame *queue[QUEUE_FRAMES];
    int first, count;
    struct request request;
    bool requested, finishing, closing, ended;
};

static void publish(struct live_feed *live, struct frame *frame)
{
    while (live->count == QUEUE_FRAMES && !live->closing)
        pthread_cond_wait(&live->changed, &live->lock);
    if (live->closing) {
        frame_release(frame);
        return;
    }
    live->queue[(live->first + live->count++) % QUEUE_FRAMES] = frame;
    wakeup_send(&live->wakeup);
}

/* Works without the lock, so that the reader never waits for it. Returns the next deadline. */
static int64_t work(struct live_feed *live)
{
    struct request request = live->request;
    bool requested = live->requested, last = live->finishing;
    struct frame *frame;
    int64_t deadline_ns = 0;
    live->requested = false;
    pthread_mutex_unlock(&live->lock);
    if (requested)
        sampler_request(live->sampler, &request);
    if (last)
        frame = sampler_finish(live->sampler);
    else
        deadline_ns = sampler_step(live->sampler, &frame);
    pthread_mutex_lock(&live->lock);
    if (frame) {
        frame->is_final = last;
        publish(live, frame);
    }
    live->ended = last;
    return deadline_ns;
}

static void *run(void *context)
{
    struct live_feed *live = context;
    pthread_mutex_lock(&live->lock);
    while (!live->closing && !live->ended) {
        struct timespec deadline = clock_timespec(work(live));
        if (!live->closing && !live->finishing && !live->requested)
            pthread_cond_timedwait(&live->changed, &live->lock, &deadline);
    }
    pthread_mutex_unlock(&live->lock);
    return NULL;
}

static enum feed_result live_next(struct feed *feed, struct frame **frame, struct error *error)
{
    struct live_feed *live = (struct live_feed *)feed;
    (void)error;
    pthread_mutex_lock(&live->lock);
    enum feed_result result = live->count ? FEED_FRAME : live->ended ? FEED_END : FEED_WAIT;
    if (result == FEED_FRAME) {
        *frame = live->queue[live->first];
        live->first = (live->first + 1) % QUEUE_FRAMES;
        if (live->count-- == QUEUE_FRAMES)
            pthread_cond_signal(&live->changed);
    } else if (result == FEED_WAIT) {
        wakeup_drain(&live->wakeup);
    }
    pthread_mutex_unlock(&live->lock);
    return result;
}

static void raise_flag(struct live_feed *live, bool *flag, const struct request *request)
{
    pthread_mutex_lock(&live->lock);
    *flag = true;
    if (request)
        live->request = *request;
    pthread_cond_signal(&live->changed);
    pthread_mutex_unlock(&live->lock);
}

static void live_request(struct feed *feed, const struct request *request)
{
    struct live_feed *live = (struct live_feed *)feed;
    raise_flag(live, &live->requested, request);
}

void live_feed_finish(struct feed *feed)
{
    struct live_feed *live = (struct live_feed *)feed;
    raise_flag(live, &live->finishing, NULL);
}

static void live_close(struct feed *feed)
{
    struct live_feed *live = (struct live_feed *)feed;
    raise_flag(live, &live->closing, NULL);
    if (live->running)
        pthread_join(live->thread, NULL);
    for (int i = 0; i < live->count; i++)
        frame_release(live->queue[(live->first + i) % QUEUE_FRAMES]);
    pthread_cond_destroy(&live->changed);
    pthread_mutex_destroy(&live->lock);
    wakeup_close(&live->wakeup);
    plan_release(live->feed.plan);
    sampler_free(live->sampler);
    free(live);
}

bool live_feed_run(struct feed *feed, struct error *error)
{
    struct live_feed *live = (struct live_feed *)feed;
    int failure = thread_start(&live->thread, run, live);
    live->running = !failure;
    return !failure || FAIL(error, EXIT_FAILED, "cannot start the sampler's thread: %s", strerror(failure));
}

struct feed *live_feed_prepare(struct sampler *sampler, struct error *error)
{
    static const struct feed_ops ops = {.next = live_next, .close = live_close, .request = live_request};
    struct live_feed *live = xcalloc(1, sizeof *live);
    live->feed = (struct feed){.ops = &ops, .plan = plan_hold(sampler_plan(sampler))};
    live->sampler = sampler;
    live->wakeup = NO_WAKEUP;
    thread_cond_init(&live->changed);
    pthread_mutex_init(&live->lock, NULL);
    if (!wakeup_open(&live->wakeup, error)) {
        live_close(&live->feed);
        return NULL;
    }
    live->feed.fd = live->wakeup.read_fd;
    return &live->feed;
}

struct feed *live_feed_start(struct sampler *sampler, struct error *error)
{
    struct feed *feed = live_feed_prepare(sampler, error);
    if (!feed || live_feed_run(feed, error))
        return feed;
    live_close(feed);
    return NULL;
}
