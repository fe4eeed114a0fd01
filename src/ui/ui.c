/* The screen's one loop: it waits for a key, a signal or a frame, and draws. */
#include "misstop/ui.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "misstop/alloc.h"
#include "misstop/clock.h"
#include "ui/actions/actions.h"
#include "ui/terminal/terminal.h"
#include "ui/views/draw.h"

/* Frames are taken for at most MAX_READING_MS at a time, so that a fast feed leaves time for keys and drawing. */
enum { MAX_READING_MS = 10, MAX_EMPTY_READS = 100 };

enum { RANKING_POLL_MS = 10 }; /* between looks at a ranking of code that another thread is building */

enum { WAIT_SIGNALS, WAIT_KEYS, WAIT_OUTPUT, WAIT_FEED, WAIT_SOURCES, WAIT_COUNT };

static const int screen_signals[] = {SIGWINCH, SIGTSTP, SIGCONT};

struct ui_loop {
    struct feed *feed;
    struct screen *screen;
    struct canvas canvas;
    struct request requested;
    bool changed; /* the canvas needs drawing */
    bool stale;   /* a key has come since it was drawn, or it never was */
    bool unshown; /* the terminal is behind the canvas */
    bool feed_ready;
    bool interrupted; /* a signal was passed on to the command */
    int empty_reads;
    int64_t started_ns, wake_ns;
    double fed_s;
};

static void draw(struct ui_loop *loop)
{
    int width, height;
    if (!loop->changed)
        return;
    terminal_size(&width, &height);
    screen_prepare(loop->screen, width, height);
    screen_draw(loop->screen, &loop->canvas);
    loop->changed = loop->screen->graphs.unfinished;
    loop->stale = false;
    loop->unshown = true;
}

static void show(struct ui_loop *loop)
{
    struct screen *screen = loop->screen;
    if (screen->redraw)
        terminal_refit();
    if (screen->theme_changed)
        terminal_use_theme(&screen->choices.theme);
    loop->changed |= screen->redraw;
    screen->redraw = screen->theme_changed = false;
    terminal_use_mouse(screen->choices.mouse);
    draw(loop);
    if (loop->unshown)
        terminal_show(&loop->canvas);
    loop->unshown = false;
}

static void send_request(struct ui_loop *loop)
{
    struct request wanted = screen_request(loop->screen), *requested = &loop->requested;
    if (!loop->screen->takes_requests ||
        (request_counts_same(&wanted, requested) && wanted.tick_ns == requested->tick_ns))
        return;
    *requested = wanted;
    loop->feed->ops->request(loop->feed, requested);
}

static void take_signals(struct ui_loop *loop)
{
    struct feed *feed = loop->feed;
    for (struct caught_signal caught; signals_next(&caught);) {
        if (caught.number == SIGTSTP)
            terminal_suspend();
        if (caught.number == SIGTSTP || caught.number == SIGWINCH || caught.number == SIGCONT)
            loop->screen->redraw = true;
        else if (!loop->screen->history.ended && feed->ops->interrupt && feed->ops->interrupt(feed, &caught))
            loop->interrupted = true;
        else
            loop->screen->quit = true;
    }
}

static bool must_draw(const struct ui_loop *loop)
{
    return clock_now_ns() - loop->screen->now_ns > MAX_READING_MS * NS_PER_MS;
}

static void take_keys(struct ui_loop *loop)
{
    struct screen *screen = loop->screen;

    loop->empty_reads++;
    for (struct input input; terminal_read(&input);) {
        /* A key acts on the rows and the layout, so they must reflect the key before it. */
        if (loop->stale)
            draw(loop);
        screen->player.awaits_spike = false;
        screen_input(screen, &loop->canvas, input);
        loop->changed = loop->stale = true;
        loop->empty_reads = 0;
        if (screen->quit)
            return;
        if (screen->player.awaits_spike) /* it is answered before the next key, if it can be */
            play_recording(screen, &loop->changed);
    }
    /* After a hang-up, poll on some systems reports POLLIN for ever instead of POLLHUP. */
    screen->quit |= loop->empty_reads > MAX_EMPTY_READS;
}

static bool has_enough(const struct screen *screen)
{
    return screen->settings->iterations && screen->history.iterations >= screen->settings->iterations;
}

/* A recording that is piped from a file arrives all at once. The screen then stays open at its end. */
static bool came_faster_than_real_time(const struct ui_loop *loop)
{
    double elapsed_s = (double)(loop->screen->now_ns - loop->started_ns) / NS_PER_S;
    return loop->feed->replayed && loop->fed_s > 2 * elapsed_s + 1;
}

/* The ranking of a command's code is complete only at its end, so the Code view stays open to be read. */
static void take_end(struct ui_loop *loop)
{
    struct screen *screen = loop->screen;
    bool keeps_code = screen_shows_code(screen) && !loop->interrupted;
    screen->history.ended = loop->changed = true;
    screen->takes_requests = false;
    screen->quit |= !keeps_code && !came_faster_than_real_time(loop);
    if (keeps_code)
        messages_say(&screen->messages, "Counting has ended. q closes the screen.");
}

static bool take_frames(struct ui_loop *loop, struct error *error)
{
    struct screen *screen = loop->screen;
    enum feed_result result;
    do {
        struct frame *frame = NULL;
        result = loop->feed->ops->next(loop->feed, &frame, error);
        if (result == FEED_FRAME) {
            loop->fed_s += (double)frame->duration_ns / NS_PER_S;
            loop->changed |= !screen->history.paused || !screen->history.shown;
            screen_take(screen, frame);
            frame_release(frame);
        }
    } while (result == FEED_FRAME && !has_enough(screen) && !must_draw(loop));
    loop->feed_ready = result == FEED_FRAME;
    if (result == FEED_END)
        take_end(loop);
    return result != FEED_ERROR;
}

static int timeout_ms(const struct ui_loop *loop)
{
    if (loop->feed_ready || loop->changed)
        return 0;
    if (loop->screen->code.next)
        return RANKING_POLL_MS;
    if (loop->wake_ns == INT64_MAX)
        return -1;
    int64_t left_ms = (loop->wake_ns - clock_now_ns() + NS_PER_MS - 1) / NS_PER_MS;
    return left_ms < 0 ? 0 : left_ms > INT_MAX ? INT_MAX : (int)left_ms;
}

static bool handle_events(struct ui_loop *loop, struct error *error)
{
    struct screen *screen = loop->screen;
    bool streams = !screen->player.feed && !screen->history.ended;
    struct pollfd waits[WAIT_COUNT] = {
        [WAIT_SIGNALS] = {signals_fd(), POLLIN, 0},
        [WAIT_KEYS] = {terminal_key_fd(), POLLIN, 0},
        [WAIT_OUTPUT] = {STDOUT_FILENO, 0, 0},
        [WAIT_FEED] = {streams ? loop->feed->fd : -1, POLLIN, 0},
        [WAIT_SOURCES] = {source_files_fd(screen->sources), POLLIN, 0},
    };
    if (poll(waits, WAIT_COUNT, timeout_ms(loop)) < 0 && errno != EINTR)
        return FAIL(error, EXIT_FAILED, "cannot wait for keys: %s", strerror(errno));
    screen->now_ns = clock_now_ns();
    screen->quit |= ((waits[WAIT_KEYS].revents | waits[WAIT_OUTPUT].revents) & (POLLHUP | POLLERR | POLLNVAL)) != 0;
    if (waits[WAIT_SIGNALS].revents)
        take_signals(loop);
    loop->changed |= code_rows_have_next(&screen->code);
    if (waits[WAIT_SOURCES].revents) {
        source_files_take(screen->sources);
        loop->changed = true;
    }
    if (waits[WAIT_KEYS].revents && !screen->quit)
        take_keys(loop);
    if (screen->quit)
        return true;
    if (screen->player.feed)
        loop->wake_ns = play_recording(screen, &loop->changed);
    else if (streams && (loop->feed_ready || waits[WAIT_FEED].revents) && !take_frames(loop, error))
        return false;
    show(loop);
    send_request(loop);
    loop->changed |= comparison_work(&screen->comparison);
    screen->quit |=
        has_enough(screen) || (screen->history.ended && (screen->settings->iterations || terminal_key_fd() < 0));
    return true;
}

static bool run(struct ui_loop *loop, struct error *error)
{
    struct screen *screen = loop->screen;
    screen->ascii = terminal_is_ascii();
    screen->colourless = !terminal_has_colour();
    loop->requested = screen_request(screen);
    loop->requested.code_column = screen->settings->selection.sort; /* the feed knows of no other yet */
    loop->feed_ready = !screen->player.feed;
    loop->wake_ns = screen->player.feed ? 0 : INT64_MAX;
    loop->started_ns = clock_now_ns();
    loop->changed = loop->stale = true;
    while (!screen->quit) {
        if (!handle_events(loop, error))
            return false;
    }
    if (screen->player.damage.status) {
        *error = screen->player.damage;
        return false;
    }
    return true;
}

/* A command that is suspended acts on no signal until it is continued. */
static void stop_command(struct feed *feed)
{
    feed->ops->interrupt(feed, &(struct caught_signal){SIGTERM, false});
    feed->ops->interrupt(feed, &(struct caught_signal){SIGCONT, false});
}

bool ui_run(struct feed *feed, const struct ui_settings *settings, struct error *error)
{
    struct ui_loop loop = {.feed = feed, .screen = screen_new(feed, settings, &key_table, clock_now_ns(), error)};
    if (!loop.screen)
        return false;
    /* Before curses starts, or it would install handlers of its own. */
    struct sigaction before[COUNT_OF(screen_signals)];
    for (int i = 0; i < COUNT_OF(screen_signals); i++) {
        sigaction(screen_signals[i], NULL, &before[i]);
        if (screen_signals[i] != SIGTSTP || before[i].sa_handler != SIG_IGN)
            signals_catch(screen_signals[i]);
    }
    bool ok = terminal_open(error);
    if (ok) {
        ok = run(&loop, error);
        terminal_close();
    }
    for (int i = 0; i < COUNT_OF(screen_signals); i++)
        sigaction(screen_signals[i], &before[i], NULL);
    if (loop.screen->stop_command)
        stop_command(feed);
    canvas_free(&loop.canvas);
    screen_free(loop.screen);
    return ok;
}
