/* Pausing, history, the length of a tick, a recording's controls, and the baseline. */
#include "actions.h"
#include "misstop/alloc.h"
#include "misstop/clock.h"
#include "misstop/moment.h"

enum { LEAP_FRAMES = 30, LEAPS_IN_RECORDING = 20 };

void act_pause(struct screen *screen, int unused)
{
    (void)unused;
    screen->history.paused = !screen->history.paused;
    if (screen->history.paused)
        return;
    if (!screen->player.feed)
        history_show(&screen->history, screen->history.end - 1);
    else if (screen->history.ended)
        player_seek(&screen->player, screen->player.first_ms);
    screen->player.restart_clock = true;
}

static void step_through_history(struct screen *screen, int frames)
{
    int64_t before = screen->history.shown_number;
    screen->history.paused = true;
    history_show(&screen->history, before + frames);
    if (screen->history.shown_number == before)
        messages_say(&screen->messages,
                     frames < 0 ? "This is the oldest tick that is kept." : "This is the latest tick.");
}

void act_step(struct screen *screen, int direction)
{
    screen->history.paused = true;
    if (screen->player.feed)
        player_step(&screen->player, direction);
    else
        step_through_history(screen, direction);
}

void act_leap(struct screen *screen, int direction)
{
    const struct player *player = &screen->player;
    if (!player->feed) {
        step_through_history(screen, direction * LEAP_FRAMES);
    } else if (screen->history.shown) {
        int64_t from_ms = screen->history.shown->wall_ms,
                leap_ms = player_time(player, 1, LEAPS_IN_RECORDING) - player->first_ms;
        player_seek(&screen->player, from_ms + direction * leap_ms);
        if (screen->history.shown->wall_ms == from_ms) /* frames are further apart than that */
            player_step(&screen->player, direction);
    }
}

static int64_t next_tick_ns(int64_t tick_ns, int direction)
{
    static const int choices_ms[] = {50,    100,   250,   500,    1000,   2000,   3000,    5000,
                                     10000, 30000, 60000, 120000, 300000, 600000, 1800000, 3600000};
    for (int i = 0; i < COUNT_OF(choices_ms); i++) {
        int64_t choice_ns = choices_ms[direction > 0 ? i : COUNT_OF(choices_ms) - 1 - i] * NS_PER_MS;
        if (direction > 0 ? choice_ns > tick_ns : choice_ns < tick_ns)
            return choice_ns;
    }
    return tick_ns;
}

void refuse_tick(struct messages *messages)
{
    messages_say(messages, "The length of a tick cannot be changed here.");
}

void act_tick_step(struct screen *screen, int direction)
{
    if (screen->player.feed) {
        screen->player.speed = clamped(screen->player.speed + direction, SLOWEST, FASTEST);
        screen->player.restart_clock = true;
    } else if (screen->takes_requests) {
        screen->choices.selection.tick_ns = next_tick_ns(screen->choices.selection.tick_ns, direction);
    } else {
        refuse_tick(&screen->messages);
    }
}

void act_seek_part(struct screen *screen, int part)
{
    player_seek(&screen->player, player_time(&screen->player, part, TIMELINE_PARTS));
}

void jump_to_typed_time(struct player *player, const char *typed)
{
    struct moment moment;
    struct error error;
    if (!moment_parse(typed, &moment, &error)) {
        messages_say(player->messages, "%s.", error.text);
        return;
    }
    int64_t wall_ms = moment_resolve(&moment, player->first_ms, player->last_ms);
    if (wall_ms > player->last_ms || wall_ms + MINUTE_MS <= player->first_ms)
        messages_say(player->messages, "%s is not in this recording.", typed);
    else
        player_seek(player, wall_ms);
}

void act_baseline(struct screen *screen, int unused)
{
    (void)unused;
    if (screen->comparison.baseline || screen->comparison.own)
        comparison_clear(&screen->comparison);
    else if (screen->history.shown)
        comparison_start(&screen->comparison, &screen->history);
}

void act_given_baseline(struct screen *screen, int unused)
{
    (void)unused;
    if (!screen->settings->baseline) {
        messages_say(&screen->messages, "No recording was given with --baseline; b sets one from the last ticks.");
        return;
    }
    comparison_clear(&screen->comparison);
    screen->comparison.baseline = screen->settings->baseline;
}
