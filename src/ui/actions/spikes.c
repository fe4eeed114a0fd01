/* The key p, which goes from spike to spike in a recording, highest first. */
#include <limits.h>

#include "actions.h"
#include "misstop/moment.h"
#include "ui/views/draw.h"
#include "ui/views/widgets.h"

/* A part that is cut out has this many ticks around the spike, to show the usual level. */
enum { MARGIN_TICKS = 10 };

static int64_t top_ms(const struct peaks *peaks, const struct spike *spike)
{
    return peaks_part_start_ms(peaks, spike->top) + spike->row->parts[spike->top].offset_ms;
}

static int index_after_last_visit(const struct screen *screen)
{
    const struct player *player = &screen->player;
    const struct shown_peaks *shown = &screen->shown_peaks;
    for (int i = 0; i < shown->spike_count; i++) {
        const struct spike *spike = &shown->spikes[i];
        if (spike->row->id == player->spike_row.id && top_ms(player->peaks, spike) == screen->history.shown->wall_ms)
            return (i + 1) % shown->spike_count;
    }
    return 0;
}

static void add_levels(struct text *out, const struct screen *screen, const struct spike *spike)
{
    const struct column *column = &screen->catalog->columns[screen->player.peaks->column];
    char top[NUMBER_BYTES], usual[NUMBER_BYTES];
    number_brief(spike->row->parts[spike->top].value, column->unit, top);
    number_brief(spike->row->usual, column->unit, usual);
    add_peak_row_name(out, screen->player.peaks->scope, spike->row, screen->ascii);
    text_add(out, ", %s %s, usually up to %s", column->label, top, usual);
    if (spike->other_rows)
        text_add(out, ", with %d more row%s", spike->other_rows, spike->other_rows == 1 ? "" : "s");
}

static void add_cut(struct text *out, const struct screen *screen, const struct spike *spike)
{
    const struct player *player = &screen->player;
    int64_t margin_ms = MARGIN_TICKS * screen->history.shown->tick_ns / NS_PER_MS;
    int64_t from_ms = peaks_part_start_ms(player->peaks, spike->first) - margin_ms;
    int64_t to_ms = peaks_part_start_ms(player->peaks, spike->last + 1) + margin_ms;
    char from[ISO_TIME_BYTES], to[ISO_TIME_BYTES];
    moment_format(from_ms > player->first_ms ? from_ms : player->first_ms, player->file_first_ms, player->last_ms,
                  from);
    moment_format(to_ms < player->last_ms ? to_ms : player->last_ms, player->file_first_ms, player->last_ms, to);
    text_add(out, "To cut it out, replay with --from %s --to %s --record FILE", from, to);
}

static void select_row(struct screen *screen, struct row_key key)
{
    screen->player.spike_row = key;
    if (screen->shown_peaks.selected || key.scope != screen_scope(screen) || screen_shows_code(screen))
        return;
    screen->scroll.cursor.key = key;
    screen->scroll.cursor.top = INT_MAX; /* scroll it to the top, as the message lies over the last lines */
    screen->scroll.cursor.pinned = screen->scroll.cursor.follows = screen->player.selected_by_spike = true;
}

static void go_to_spike(struct screen *screen, int index)
{
    const struct spike *spike = &screen->shown_peaks.spikes[index];
    const struct peaks *peaks = screen->player.peaks;
    screen->history.paused = true;
    player_seek(&screen->player, top_ms(peaks, spike));
    select_row(screen, (struct row_key){peaks->scope, spike->row->id});
    struct text message = {0};
    text_add(&message, "Spike %d of %d: ", index + 1, screen->shown_peaks.spike_count);
    add_levels(&message, screen, spike);
    text_add(&message, ".\n");
    add_cut(&message, screen, spike);
    messages_say(&screen->messages, "%s", message.data);
    text_free(&message);
}

void act_next_spike(struct screen *screen, int unused)
{
    (void)unused;
    if (!screen->player.feed) {
        messages_say(&screen->messages, "Spikes are looked for in a recording's file; see --record and --replay.");
        return;
    }
    screen->player.awaits_spike = true;
    messages_say(&screen->messages, "Reading the recording for spikes…");
}

static void answer_spike_key(struct screen *screen)
{
    screen->player.awaits_spike = false;
    prepare_timeline(screen);
    const char *label = screen->catalog->columns[screen->player.peaks->column].label;
    bool all_cpus = screen->player.peaks->scope == SCOPE_CPU && !screen->choices.filter[0];
    if (screen->shown_peaks.spike_count)
        go_to_spike(screen, index_after_last_visit(screen));
    else if (screen->shown_peaks.selected)
        messages_say(&screen->messages, "%s has no spike on the selected row. Esc lets go of the row.", label);
    else
        messages_say(&screen->messages, "%s has no spike %s.", label,
                     all_cpus ? "in the ticks that are replayed" : "on the rows that are shown");
}

int64_t play_recording(struct screen *screen, bool *changed)
{
    struct player *player = &screen->player;
    int column = screen_columns(screen).focus;
    int64_t wake_ns = player_run(player, timeline_scope(screen, column), column, screen->now_ns, changed);
    if (player->awaits_spike && player->peaks->complete && screen->history.shown) {
        answer_spike_key(screen);
        *changed = true;
    }
    return wake_ns;
}
