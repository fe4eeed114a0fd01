/* Pausing, history, the length of a tick, a recording's controls, and the baseline. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "actions.h"
#include "misstop/alloc.h"
#include "misstop/clock.h"

enum { LEAP_FRAMES = 30, LEAPS_IN_RECORDING = 20, BASELINE_ROWS_AT_ONCE = 256 };

void act_pause(struct screen *screen, int unused)
{
    (void)unused;
    screen->paused = !screen->paused;
    if (screen->paused)
        return;
    if (!screen->player.feed)
        screen_show(screen, screen->history.end - 1);
    else if (screen->ended)
        player_seek(screen, screen->player.first_ms);
    player_restart_clock(screen);
}

static void step_through_history(struct screen *screen, int frames)
{
    int64_t before = screen->frame_number;
    screen->paused = true;
    screen_show(screen, before + frames);
    if (screen->frame_number == before)
        screen_say(screen, frames < 0 ? "This is the oldest tick that is kept." : "This is the latest tick.");
}

void act_step(struct screen *screen, int direction)
{
    screen->paused = true;
    if (screen->player.feed)
        player_step(screen, direction);
    else
        step_through_history(screen, direction);
}

void act_leap(struct screen *screen, int direction)
{
    const struct player *player = &screen->player;
    if (!player->feed) {
        step_through_history(screen, direction * LEAP_FRAMES);
    } else if (screen->frame) {
        int64_t from_ms = screen->frame->wall_ms,
                leap_ms = player_time(player, 1, LEAPS_IN_RECORDING) - player->first_ms;
        player_seek(screen, from_ms + direction * leap_ms);
        if (screen->frame->wall_ms == from_ms) /* frames are further apart than that */
            player_step(screen, direction);
    }
}

static int64_t next_tick_ns(int64_t tick_ns, int direction)
{
    static const int ladder_ms[] = {50,    100,   250,   500,    1000,   2000,   3000,    5000,
                                    10000, 30000, 60000, 120000, 300000, 600000, 1800000, 3600000};
    for (int i = 0; i < COUNT_OF(ladder_ms); i++) {
        int64_t rung_ns = ladder_ms[direction > 0 ? i : COUNT_OF(ladder_ms) - 1 - i] * NS_PER_MS;
        if (direction > 0 ? rung_ns > tick_ns : rung_ns < tick_ns)
            return rung_ns;
    }
    return tick_ns;
}

void act_tick_step(struct screen *screen, int direction)
{
    if (screen->player.feed) {
        screen->player.speed = clamped(screen->player.speed + direction, SLOWEST, FASTEST);
        player_restart_clock(screen);
    } else if (screen->takes_requests) {
        screen->selection.tick_ns = next_tick_ns(screen->selection.tick_ns, direction);
    } else {
        screen_refuse_tick(screen);
    }
}

void act_seek_part(struct screen *screen, int part)
{
    player_seek(screen, player_time(&screen->player, part, TIMELINE_PARTS));
}

void act_next_spike(struct screen *screen, int unused)
{
    (void)unused;
    if (screen->player.feed)
        player_next_spike(screen);
    else
        screen_say(screen, "Spikes are looked for in a recording; see --record and --replay.");
}

/* HH:MM or HH:MM:SS, in local time: the first such moment that is not before the recording's first minute. */
static bool parse_time_of_day(const char *typed, int64_t first_ms, int64_t *wall_ms)
{
    time_t first = (time_t)(first_ms / 1000);
    struct tm moment;
    if (!localtime_r(&first, &moment))
        return false;
    moment.tm_sec = 0;
    const char *rest = strptime(typed, "%H:%M", &moment);
    if (rest && *rest)
        rest = strptime(rest, ":%S", &moment);
    if (!rest || *rest)
        return false;
    moment.tm_isdst = -1;
    if (mktime(&moment) + 60 <= first) {
        moment.tm_mday++;
        moment.tm_isdst = -1;
    }
    *wall_ms = (int64_t)mktime(&moment) * 1000;
    return true;
}

void screen_jump(struct screen *screen, const char *typed)
{
    const struct player *player = &screen->player;
    char *rest;
    long percent = strtol(typed, &rest, 10);
    int64_t wall_ms;
    if (rest != typed && strcmp(rest, "%") == 0 && percent >= 0 && percent <= 100)
        player_seek(screen, player_time(player, (int)percent, 100));
    else if (!parse_time_of_day(typed, player->first_ms, &wall_ms))
        screen_say(screen, "'%s' is neither a time such as 03:15 or 03:15:20, nor a share such as 50%%.", typed);
    else if (wall_ms > player->last_ms)
        screen_say(screen, "%s is not in this recording.", typed);
    else
        player_seek(screen, wall_ms);
}

void screen_drop_baseline(struct screen *screen)
{
    while (screen->unaveraged_count > 0)
        frame_release(screen->unaveraged[--screen->unaveraged_count]);
    baseline_free(screen->own_baseline);
    screen->baseline = screen->own_baseline = NULL;
}

bool screen_work_on_baseline(struct screen *screen)
{
    if (screen->unaveraged_count == 0)
        return false;
    for (int rows = 0; screen->unaveraged_count > 0 && rows < BASELINE_ROWS_AT_ONCE;) {
        struct frame *frame = screen->unaveraged[--screen->unaveraged_count];
        baseline_add(screen->own_baseline, frame);
        rows += frame->row_count;
        frame_release(frame);
    }
    screen->baseline = screen->unaveraged_count == 0 ? screen->own_baseline : NULL;
    return true;
}

void act_baseline(struct screen *screen, int unused)
{
    (void)unused;
    bool clearing = screen->baseline || screen->own_baseline;
    screen_drop_baseline(screen);
    if (clearing || !screen->frame)
        return;
    screen->own_baseline = baseline_new();
    for (int back = 0; back < BASELINE_FRAMES; back++) {
        struct frame *frame = back ? history_at(&screen->history, screen->frame_number - back) : screen->frame;
        if (frame)
            screen->unaveraged[screen->unaveraged_count++] = frame_hold(frame);
    }
    if (screen->frame->row_count * BASELINE_FRAMES <= BASELINE_ROWS_AT_ONCE)
        screen_work_on_baseline(screen);
}

void act_given_baseline(struct screen *screen, int unused)
{
    (void)unused;
    if (!screen->settings->baseline) {
        screen_say(screen, "No recording was given with --baseline; b sets one from the last ticks.");
        return;
    }
    screen_drop_baseline(screen);
    screen->baseline = screen->settings->baseline;
}
