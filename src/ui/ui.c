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
#include "ui/actions/keys.h"
#include "ui/terminal/terminal.h"
#include "ui/views/draw.h"

/* Frames that never stop coming must leave room for keys, and for drawing. */
enum { TURN_MS = 10, MAX_EMPTY_READS = 100 };

enum { WAIT_SIGNALS, WAIT_KEYS, WAIT_OUTPUT, WAIT_FEED, WAIT_COUNT };

static const int screen_signals[] = {SIGWINCH, SIGTSTP, SIGCONT};

struct session {
    struct feed *feed;
    struct screen *screen;
    struct canvas canvas;
    struct request requested;
    bool changed, unshown; /* the canvas is behind the screen; the terminal is behind the canvas */
    bool feed_ready;
    int empty_reads;
    int64_t started_ns, wake_ns;
    double fed_s;
};

bool ui_terminal_draws(void)
{
    return terminal_can_draw();
}

struct names ui_theme_names(void)
{
    return theme_names();
}

bool ui_theme_is_path(const char *name)
{
    return theme_is_path(name);
}

struct bits ui_first_columns(const struct selection *selection, const struct catalog *catalog)
{
    return selection_counted(selection, catalog);
}

static void draw(struct session *session)
{
    int width, height;
    if (!session->changed)
        return;
    terminal_size(&width, &height);
    screen_draw(session->screen, &session->canvas, width, height);
    session->changed = session->screen->history.unfinished;
    session->unshown = true;
}

static void show(struct session *session)
{
    struct screen *screen = session->screen;
    if (screen->redraw)
        terminal_refit();
    if (screen->theme_changed)
        terminal_use_theme(&screen->theme);
    session->changed |= screen->redraw;
    screen->redraw = screen->theme_changed = false;
    terminal_use_mouse(screen->mouse);
    draw(session);
    if (session->unshown)
        terminal_show(&session->canvas);
    session->unshown = false;
}

static void steer(struct session *session)
{
    struct request wanted = screen_request(session->screen), *requested = &session->requested;
    if (!session->screen->steerable || (bits_equal(wanted.columns, requested->columns) &&
                                        wanted.tick_ns == requested->tick_ns && wanted.tasks == requested->tasks))
        return;
    *requested = wanted;
    session->feed->ops->request(session->feed, requested);
}

static void take_signals(struct session *session)
{
    struct feed *feed = session->feed;
    for (struct caught_signal caught; signals_next(&caught);) {
        if (caught.number == SIGTSTP)
            terminal_suspend();
        if (caught.number == SIGTSTP || caught.number == SIGWINCH || caught.number == SIGCONT)
            session->screen->redraw = true;
        else if (!feed->ops->interrupt || !feed->ops->interrupt(feed, &caught))
            session->screen->quit = true;
    }
}

static bool turn_is_over(const struct session *session)
{
    return clock_now_ns() - session->screen->now_ns > TURN_MS * NS_PER_MS;
}

static void take_keys(struct session *session)
{
    struct screen *screen = session->screen;
    bool first = session->canvas.cells != NULL;
    session->empty_reads++;
    for (struct input input; !screen->quit && terminal_read(&input);) {
        if (!first) /* what a key does may depend on where things are */
            draw(session);
        first = false;
        screen_input(screen, &session->canvas, input);
        session->changed = true;
        session->empty_reads = 0;
    }
    /* Not every system reports a hang-up; some only say for ever that there is something to read. */
    screen->quit |= session->empty_reads > MAX_EMPTY_READS;
}

static bool has_enough(const struct screen *screen)
{
    return screen->settings->iterations && screen->frames_taken >= screen->settings->iterations;
}

/* A piped file arrives all at once, and would be gone before it was seen. */
static bool came_faster_than_life(const struct session *session)
{
    double elapsed_s = (double)(session->screen->now_ns - session->started_ns) / NS_PER_S;
    return session->feed->replayed && session->fed_s > 2 * elapsed_s + 1;
}

static bool take_frames(struct session *session, struct error *error)
{
    struct screen *screen = session->screen;
    enum feed_result result;
    do {
        struct frame *frame = NULL;
        result = session->feed->ops->next(session->feed, &frame, error);
        if (result == FEED_FRAME) {
            session->fed_s += (double)frame->duration_ns / NS_PER_S;
            session->changed |= !screen->paused || !screen->frame;
            screen_take(screen, frame);
            frame_release(frame);
        }
    } while (result == FEED_FRAME && !has_enough(screen) && !turn_is_over(session));
    session->feed_ready = result == FEED_FRAME;
    if (result == FEED_END) {
        screen->ended = session->changed = true;
        screen->quit |= !came_faster_than_life(session);
    }
    return result != FEED_ERROR;
}

static int timeout_ms(const struct session *session)
{
    if (session->feed_ready || session->changed)
        return 0;
    if (session->wake_ns == INT64_MAX)
        return -1;
    int64_t left_ms = (session->wake_ns - clock_now_ns() + NS_PER_MS - 1) / NS_PER_MS;
    return left_ms < 0 ? 0 : left_ms > INT_MAX ? INT_MAX : (int)left_ms;
}

static bool take_turn(struct session *session, struct error *error)
{
    struct screen *screen = session->screen;
    bool streams = !screen->player.feed && !screen->ended;
    struct pollfd waits[WAIT_COUNT] = {
        [WAIT_SIGNALS] = {signals_fd(), POLLIN, 0},
        [WAIT_KEYS] = {terminal_key_fd(), POLLIN, 0},
        [WAIT_OUTPUT] = {STDOUT_FILENO, 0, 0},
        [WAIT_FEED] = {streams ? session->feed->fd : -1, POLLIN, 0},
    };
    if (poll(waits, WAIT_COUNT, timeout_ms(session)) < 0 && errno != EINTR)
        return FAIL(error, EXIT_FAILED, "cannot wait for keys: %s", strerror(errno));
    screen->now_ns = clock_now_ns();
    screen->quit |= ((waits[WAIT_KEYS].revents | waits[WAIT_OUTPUT].revents) & (POLLHUP | POLLERR | POLLNVAL)) != 0;
    if (waits[WAIT_SIGNALS].revents)
        take_signals(session);
    if (waits[WAIT_KEYS].revents && !screen->quit)
        take_keys(session);
    if (screen->quit)
        return true;
    if (screen->player.feed)
        session->wake_ns = player_run(screen, &session->changed);
    else if (streams && (session->feed_ready || waits[WAIT_FEED].revents) && !take_frames(session, error))
        return false;
    show(session);
    steer(session);
    session->changed |= screen_work_on_baseline(screen);
    screen->quit |= has_enough(screen) || (screen->ended && (screen->settings->iterations || terminal_key_fd() < 0));
    return true;
}

static bool run(struct session *session, struct error *error)
{
    struct screen *screen = session->screen;
    screen->ascii = terminal_is_ascii();
    screen->colourless = !terminal_has_colour();
    session->requested = screen_request(screen);
    session->feed_ready = !screen->player.feed;
    session->wake_ns = screen->player.feed ? 0 : INT64_MAX;
    session->started_ns = clock_now_ns();
    session->changed = true;
    bool ok = true;
    while (ok && !screen->quit)
        ok = take_turn(session, error);
    if (ok && screen->player.damage.status) {
        *error = screen->player.damage;
        return false;
    }
    return ok;
}

/* A command that is suspended acts on no signal until it is continued. */
static void stop_command(struct feed *feed)
{
    feed->ops->interrupt(feed, &(struct caught_signal){SIGTERM, false});
    feed->ops->interrupt(feed, &(struct caught_signal){SIGCONT, false});
}

bool ui_run(struct feed *feed, const struct ui_settings *settings, struct error *error)
{
    struct session session = {.feed = feed, .screen = screen_new(feed, settings, clock_now_ns(), error)};
    if (!session.screen)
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
        ok = run(&session, error);
        terminal_close();
    }
    for (int i = 0; i < COUNT_OF(screen_signals); i++)
        sigaction(screen_signals[i], &before[i], NULL);
    if (session.screen->stop_command)
        stop_command(feed);
    canvas_free(&session.canvas);
    screen_free(session.screen);
    return ok;
}
