#include "player.h"

#include <math.h>

#include "misstop/clock.h"
#include "screen.h"

/* Reading costs by the row, so budgets are in rows: for one go at high speed, and for the graphs after a seek. */
enum { ROWS_AT_ONCE = 2048, MAX_FRAMES_AT_ONCE = 120, MIN_REDRAW_MS = 40, MAX_SPIKE_SEARCH = HISTORY_FRAMES };

void player_start(struct player *player, struct feed *feed)
{
    player->peak_column = NO_COLUMN;
    if (!feed->playback)
        return;
    player->feed = feed;
    feed->playback->span(feed, &player->first_ms, &player->last_ms);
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

static int frames_at_once(const struct screen *screen)
{
    int rows = screen->frame ? screen->frame->row_count : 1;
    return clamped(ROWS_AT_ONCE / greater(rows, 1), 1, MAX_FRAMES_AT_ONCE);
}

static void report_damage(struct screen *screen, const struct error *error)
{
    if (!screen->player.damage.status)
        screen->player.damage = *error;
    screen_note(screen, error->text);
}

/* Adds the file's next frame to the history. */
static struct frame *read_frame(struct screen *screen)
{
    struct feed *feed = screen->player.feed;
    struct frame *frame = NULL;
    struct error error = {0};
    enum feed_result result = feed->ops->next(feed, &frame, &error);
    if (result == FEED_ERROR)
        report_damage(screen, &error);
    if (result != FEED_FRAME)
        return NULL;
    screen_take(screen, frame);
    frame_release(frame);
    return history_at(&screen->history, screen->history.end - 1);
}

static bool step_forward(struct screen *screen)
{
    int64_t next = screen->frame ? screen->frame_number + 1 : screen->history.end;
    screen->ended = next >= screen->history.end && !read_frame(screen);
    if (!screen->ended)
        screen_show(screen, next);
    return !screen->ended;
}

static int64_t showing_ns(const struct screen *screen)
{
    double duration_ns = screen->frame ? fmin((double)screen->frame->duration_ns, (double)MAX_TICK_NS) : 0;
    return (int64_t)ldexp(duration_ns, -screen->player.speed);
}

void player_restart_clock(struct screen *screen)
{
    screen->player.due_ns = screen->now_ns + showing_ns(screen);
}

static void play(struct screen *screen)
{
    struct player *player = &screen->player;
    long limit = screen->settings->iterations;
    if (!screen->frame)
        player->due_ns = screen->now_ns;
    for (int left = frames_at_once(screen); player->due_ns <= screen->now_ns; left--) {
        if (left == 0 || (limit && screen->frames_taken >= limit)) {
            player->due_ns = screen->now_ns;
            return;
        }
        if (!step_forward(screen)) {
            screen->paused = true;
            return;
        }
        player->due_ns += showing_ns(screen);
    }
}

/* True once the timeline is whole. */
static bool work_on_timeline(struct screen *screen)
{
    struct player *player = &screen->player;
    int column = screen_focus(screen);
    if (column != player->peak_column) {
        player->peak_column = column;
        player->peaks_done = false;
        for (int i = 0; i < TIMELINE_PARTS; i++)
            player->peaks[i] = NAN;
    }
    if (!player->peaks_done)
        player->peaks_done = player->feed->playback->timeline(player->feed, column, player->peaks, TIMELINE_PARTS);
    return player->peaks_done;
}

int64_t player_run(struct screen *screen, bool *changed)
{
    struct player *player = &screen->player;
    if ((!screen->paused || (!screen->frame && !screen->ended)) && player->due_ns <= screen->now_ns) {
        play(screen);
        *changed = true;
    }
    bool was_whole = player->peaks_done && player->peak_column == screen_focus(screen);
    if (!work_on_timeline(screen))
        return screen->now_ns;
    *changed |= !was_whole;
    if (screen->paused)
        return INT64_MAX;
    int64_t soonest_ns = screen->now_ns + MIN_REDRAW_MS * NS_PER_MS;
    return player->due_ns > soonest_ns ? player->due_ns : soonest_ns;
}

/* Fills the history from `from_ms` up to the first frame at or after `to_ms`, and shows that frame. */
static bool load(struct screen *screen, int64_t from_ms, int64_t to_ms)
{
    struct feed *feed = screen->player.feed;
    struct error error = {0};
    if (!feed->playback->seek(feed, from_ms, &error)) {
        report_damage(screen, &error);
        return false;
    }
    long taken = screen->frames_taken;
    history_clear(&screen->history);
    for (const struct frame *frame; (frame = read_frame(screen)) && frame->wall_ms < to_ms;)
        continue;
    screen->frames_taken = taken;
    screen->ended = false;
    screen_show(screen, screen->history.end - 1);
    player_restart_clock(screen);
    return true;
}

static int64_t lead_in_ms(const struct screen *screen)
{
    int64_t tick_ms = screen->frame ? screen->frame->tick_ns / NS_PER_MS : 0;
    return (frames_at_once(screen) + 1) * (tick_ms > 0 ? tick_ms : 1);
}

void player_seek(struct screen *screen, int64_t wall_ms)
{
    const struct player *player = &screen->player;
    wall_ms = wall_ms < player->first_ms ? player->first_ms : wall_ms > player->last_ms ? player->last_ms : wall_ms;
    load(screen, wall_ms - lead_in_ms(screen), wall_ms);
}

static void step_back(struct screen *screen)
{
    int64_t wall_ms = screen->frame->wall_ms;
    /* The frame before may be a long way off, if the machine was suspended. */
    for (int64_t back_ms = lead_in_ms(screen); screen->frame_number <= screen->history.first; back_ms *= 2) {
        if (wall_ms <= screen->player.first_ms || !load(screen, wall_ms - back_ms, wall_ms) ||
            wall_ms - back_ms <= screen->player.first_ms)
            break;
    }
    screen->ended = false;
    screen_show(screen, screen->frame_number - 1);
}

void player_step(struct screen *screen, int direction)
{
    if (direction > 0)
        step_forward(screen);
    else if (screen->frame)
        step_back(screen);
}

static double highest_shown(struct screen *screen, int column)
{
    return table_highest(screen_table(screen, screen_has_only_tasks(screen) ? SCOPE_THREAD : SCOPE_CPU), column);
}

/* The top of the next run of parts that are nearer to the highest peak than to the mean; -1 if there is none. */
static int find_spike(const struct player *player, int from)
{
    double sum = 0, highest = 0;
    int count = 0, top = -1;
    for (int i = 0; i < TIMELINE_PARTS; i++) {
        count += !isnan(player->peaks[i]);
        sum += isnan(player->peaks[i]) ? 0 : player->peaks[i];
        highest = fmax(highest, player->peaks[i]);
    }
    double threshold = count ? (sum / count + highest) / 2 : 0;
    bool left_this_one = false;
    for (int step = 0; step < 2 * TIMELINE_PARTS; step++) {
        int i = (from + step) % TIMELINE_PARTS;
        bool low = player->peaks[i] <= threshold, high = player->peaks[i] > threshold; /* NAN is neither */
        if (low && top >= 0)
            break;
        left_this_one |= low;
        if (high && left_this_one && (top < 0 || player->peaks[i] > player->peaks[top]))
            top = i;
    }
    return top;
}

void player_next_spike(struct screen *screen)
{
    struct player *player = &screen->player;
    if (!screen->frame || !work_on_timeline(screen)) {
        screen_say(screen, "The timeline is still being read.");
        return;
    }
    int part = find_spike(player, player_part(player, screen->frame->wall_ms, TIMELINE_PARTS));
    if (part < 0) {
        screen_say(screen, "%s has no spike in this recording.", screen->catalog->columns[player->peak_column].label);
        return;
    }
    screen->paused = true;
    player_seek(screen, player_time(player, part, TIMELINE_PARTS));
    /* In a long recording a part holds many frames. */
    int64_t end_ms = player_time(player, part + 1, TIMELINE_PARTS);
    for (int i = 0; i < MAX_SPIKE_SEARCH && screen->frame->wall_ms < end_ms; i++) {
        if (highest_shown(screen, player->peak_column) >= player->peaks[part] * 0.999 || !step_forward(screen))
            break;
    }
}
