#include "player.h"

#include <math.h>

#include "misstop/clock.h"
#include "misstop/integers.h"

/* The time to read a frame grows with its rows. ROWS_AT_ONCE therefore limits how much is read between two looks at
 * the keys: at high speed, and to fill the graphs after a seek. */
enum { ROWS_AT_ONCE = 2048, MAX_FRAMES_AT_ONCE = 120, MIN_REDRAW_MS = 40, CODE_ROWS_AT_ONCE = 8192 };

void player_start(struct player *player)
{
    struct playback_span span = player->feed->playback->span(player->feed);
    player->first_ms = span.first_ms;
    player->last_ms = span.last_ms;
    player->file_first_ms = span.file_first_ms;
}

int player_part(const struct player *player, int64_t wall_ms, int parts)
{
    double span = (double)player->last_ms - (double)player->first_ms;
    double share = span > 0 ? ((double)wall_ms - (double)player->first_ms) / span : 0;
    return (int)fmax(0, fmin(share * parts, parts - 1));
}

int64_t player_time(const struct player *player, int part, int parts)
{
    return player->first_ms + (int64_t)(((double)player->last_ms - (double)player->first_ms) * part / parts);
}

static int frames_at_once(const struct player *player)
{
    int rows = player->history->shown ? player->history->shown->row_count : 1;
    return clamped(ROWS_AT_ONCE / greater(rows, 1), 1, MAX_FRAMES_AT_ONCE);
}

/* Code rows take time to read too, and a simulator's frame can have tens of thousands. */
static int frames_to_play(const struct player *player)
{
    const struct code *code = player->history->shown ? player->history->shown->code : NULL;
    return clamped(CODE_ROWS_AT_ONCE / (code ? code->row_count + 1 : 1), 1, frames_at_once(player));
}

static void report_damage(struct player *player, const struct error *error)
{
    if (!player->damage.status)
        player->damage = *error;
    messages_note(player->messages, error->text);
}

/* Adds the file's next frame to the history. */
static struct frame *read_frame(struct player *player)
{
    struct feed *feed = player->feed;
    struct frame *frame = NULL;
    struct error error = {0};
    enum feed_result result = feed->ops->next(feed, &frame, &error);
    if (result == FEED_ERROR)
        report_damage(player, &error);
    if (result != FEED_FRAME)
        return NULL;
    history_add(player->history, frame);
    messages_note(player->messages, frame->notice);
    frame_release(frame);
    return history_at(player->history, player->history->end - 1);
}

static bool step_forward(struct player *player)
{
    int64_t next = player->history->shown ? player->history->shown_number + 1 : player->history->end;
    player->history->ended = next >= player->history->end && !read_frame(player);
    if (!player->history->ended)
        history_show(player->history, next);
    return !player->history->ended;
}

static int64_t showing_ns(const struct player *player)
{
    double duration_ns =
        player->history->shown ? fmin((double)player->history->shown->duration_ns, (double)MAX_TICK_NS) : 0;
    return (int64_t)ldexp(duration_ns, -player->speed);
}

static void play(struct player *player, int64_t now_ns)
{
    long limit = player->max_iterations;
    if (!player->history->shown)
        player->due_ns = now_ns;
    for (int left = frames_to_play(player); player->due_ns <= now_ns; left--) {
        if (left == 0 || (limit && player->history->iterations >= limit)) {
            player->due_ns = now_ns;
            return;
        }
        if (!step_forward(player)) {
            player->history->paused = true;
            return;
        }
        player->due_ns += showing_ns(player);
    }
}

/* Returns true once the timeline is complete. */
static bool work_on_timeline(struct player *player, enum scope scope, int column, bool *changed)
{
    bool same = player->peaks && player->peaks->scope == scope && player->peaks->column == column;
    player->peaks = player->feed->playback->timeline(player->feed, scope, column);
    *changed |= !same || player->peaks->complete != player->peaks_drawn;
    return player->peaks_drawn = player->peaks->complete;
}

int64_t player_run(struct player *player, enum scope scope, int column, int64_t now_ns, bool *changed)
{
    if (player->restart_clock)
        player->due_ns = now_ns + showing_ns(player);
    player->restart_clock = false;
    if ((!player->history->paused || (!player->history->shown && !player->history->ended)) &&
        player->due_ns <= now_ns) {
        play(player, now_ns);
        *changed = true;
    }
    if (!work_on_timeline(player, scope, column, changed))
        return now_ns;
    if (player->history->paused)
        return INT64_MAX;
    int64_t soonest_ns = now_ns + MIN_REDRAW_MS * NS_PER_MS;
    return player->due_ns > soonest_ns ? player->due_ns : soonest_ns;
}

/* Fills the history from `from_ms` up to the first frame at or after `to_ms`, and shows that frame. */
static bool load(struct player *player, int64_t from_ms, int64_t to_ms)
{
    struct feed *feed = player->feed;
    struct error error = {0};
    if (!feed->playback->seek(feed, from_ms, &error)) {
        report_damage(player, &error);
        return false;
    }
    long taken = player->history->iterations;
    history_clear(player->history);
    for (const struct frame *frame; (frame = read_frame(player));) {
        if (frame->wall_ms >= to_ms)
            break;
    }
    player->history->iterations = taken;
    player->history->ended = false;
    history_show(player->history, player->history->end - 1);
    player->restart_clock = true;
    return true;
}

static int64_t lead_in_ms(const struct player *player)
{
    int64_t tick_ms = player->history->shown ? player->history->shown->tick_ns / NS_PER_MS : 0;
    return (frames_at_once(player) + 1) * (tick_ms > 0 ? tick_ms : 1);
}

/* Reaches a time in or just after the history without reading it all again. That keeps the total of a simulated run. */
static bool seek_in_history(struct player *player, int64_t wall_ms)
{
    struct history *history = player->history;
    const struct frame *oldest = history_at(history, history->first), *latest = history_at(history, history->end - 1);
    if (!history->run || !oldest || wall_ms < oldest->wall_ms || wall_ms - lead_in_ms(player) > latest->wall_ms)
        return false;
    int64_t number = history->first;
    while (number < history->end - 1 && history_at(history, number)->wall_ms < wall_ms)
        number++;
    history_show(history, number);
    long taken = history->iterations;
    while (history->shown->wall_ms < wall_ms && step_forward(player))
        continue;
    history->iterations = taken;
    history->ended = false;
    player->restart_clock = true;
    return true;
}

void player_seek(struct player *player, int64_t wall_ms)
{
    wall_ms = wall_ms < player->first_ms ? player->first_ms : wall_ms > player->last_ms ? player->last_ms : wall_ms;
    if (!seek_in_history(player, wall_ms))
        load(player, wall_ms - lead_in_ms(player), wall_ms);
}

static void step_back(struct player *player)
{
    int64_t wall_ms = player->history->shown->wall_ms;
    /* The frame before may be a long way off, if the machine was suspended. */
    for (int64_t back_ms = lead_in_ms(player); player->history->shown_number <= player->history->first; back_ms *= 2) {
        if (wall_ms <= player->first_ms || !load(player, wall_ms - back_ms, wall_ms) ||
            wall_ms - back_ms <= player->first_ms)
            break;
    }
    player->history->ended = false;
    history_show(player->history, player->history->shown_number - 1);
}

void player_step(struct player *player, int direction)
{
    if (direction > 0)
        step_forward(player);
    else if (player->history->shown)
        step_back(player);
}
