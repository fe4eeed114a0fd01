/* A recording's timeline: a graph of its peaks, over a ruler that marks the spikes and the tick that is shown. */
#include <math.h>
#include <uchar.h>

#include "draw.h"
#include "widgets.h"

enum { LEFT = 11, RIGHT = 10, MAX_ROW_NAME_WIDTH = 24 };

/* The row that `p` has selected does not narrow the timeline, or no other row's spike could be reached. */
static const struct row_key *narrowing_row(const struct screen *screen)
{
    const struct row_cursor *cursor = &screen->scroll.cursor;
    bool by_spike = screen->player.selected_by_spike && row_key_equal(cursor->key, screen->player.spike_row);
    return cursor->pinned && !by_spike && !screen_shows_code(screen) ? &cursor->key : NULL;
}

/* The Code view lists no rows of its own to follow. A column of an L3 or a socket has no values on smaller rows. */
enum scope timeline_scope(const struct screen *screen, int column)
{
    const struct row_key *selected = narrowing_row(screen);
    enum scope scope = selected ? selected->scope : screen_scope(screen);
    if (screen_shows_code(screen))
        scope = frame_has_only_tasks(screen->history.shown) ? SCOPE_PROCESS : SCOPE_CPU;
    enum scope least = scope_of_owner(screen->catalog->columns[column].owner);
    return scope > least ? scope : least;
}

void prepare_timeline(struct screen *screen)
{
    const struct peaks *peaks = screen->player.peaks;
    const struct row_key *selected = narrowing_row(screen);
    if (selected || !screen->scroll.cursor.pinned)
        screen->player.selected_by_spike = false;
    bool filtered = peaks && peaks->scope == screen_scope(screen) && !screen_shows_code(screen);
    shown_peaks_build(&screen->shown_peaks, peaks, screen->catalog, &screen->rows,
                      filtered ? screen->choices.filter : "",
                      peaks && selected && selected->scope == peaks->scope ? selected : NULL);
}

void add_peak_row_name(struct text *out, enum scope scope, const struct peak_row *row, bool ascii)
{
    char name[NAME_BYTES];
    struct table_row task = {.id = row->id, .command = row->command, .cgroup = row->cgroup};
    row_name(scope, row->id, name);
    text_add_clean(out, scope_of_tasks(scope) ? task_name(scope, &task) : name, MAX_ROW_NAME_WIDTH, ascii);
    if (scope_of_tasks(scope) && scope != SCOPE_CGROUP && row->id != UNATTRIBUTED)
        text_add(out, " (%d)", row->id);
}

static void draw_peaks(const struct screen *screen, const struct box *box, int width)
{
    const struct peaks *peaks = screen->player.peaks;
    float values[TIMELINE_PARTS];
    for (int x = 0; x < width; x++)
        values[x] = NAN;
    for (int part = 0; part < TIMELINE_PARTS; part++) {
        int x = part * width / TIMELINE_PARTS;
        values[x] = fmaxf(values[x], screen->shown_peaks.highest[part]);
    }
    double highest = highest_of(values, width);
    struct box graph = box_part(box, LEFT, 0, width, 1);
    draw_graph(&graph, values, highest > 0 ? highest : 1, column_role(screen, peaks->column));
    draw_column_label(screen, box, 1, 0, ROLE_DIM, peaks->column, LEFT - 2);
    char text[NUMBER_BYTES];
    struct cell peak = {.status = isnan(highest) ? STATUS_OFF : STATUS_OK, .value = highest};
    cell_brief(&peak, screen->catalog->columns[peaks->column].unit, text);
    box_print(box, LEFT + width + 1, 0, ROLE_DIM, "↑ %s", peaks->complete ? text : "…");
}

static void draw_selected_name(const struct screen *screen, const struct box *ruler)
{
    struct text name = {0};
    add_peak_row_name(&name, screen->scroll.cursor.key.scope, screen->shown_peaks.selected, screen->ascii);
    text_add(&name, " only ");
    box_text(ruler, box_put(ruler, 2, 0, ROLE_NOTICE, ' '), 0, ROLE_NOTICE, name.data);
    text_free(&name);
}

static void draw_ruler(const struct screen *screen, const struct box *ruler)
{
    const struct shown_peaks *shown = &screen->shown_peaks;
    int at = screen->history.shown ? player_part(&screen->player, screen->history.shown->wall_ms, ruler->width) : 0;
    for (int x = 0; x < ruler->width; x++)
        box_put(ruler, x, 0, x <= at ? ROLE_KEY : ROLE_RULE, U'─');
    if (shown->selected)
        draw_selected_name(screen, ruler);
    for (int i = 0; i < shown->spike_count; i++)
        box_put(ruler, shown->spikes[i].top * ruler->width / TIMELINE_PARTS, 0, ROLE_NOTICE, U'●');
    box_put(ruler, at, 0, ROLE_KEY, U'▲');
}

void draw_timeline(const struct screen *screen, const struct box *box)
{
    const struct player *player = &screen->player;
    int width = lesser(box->width - LEFT - RIGHT, TIMELINE_PARTS);
    if (width < 1)
        return;
    if (player->peaks)
        draw_peaks(screen, box, width);
    char text[NAME_BYTES];
    format_wall_time(player->first_ms, false, text);
    box_text(box, 1, 1, ROLE_DIM, text);
    format_wall_time(player->last_ms, false, text);
    box_text(box, LEFT + width + 1, 1, ROLE_DIM, text);
    struct box ruler = box_part(box, LEFT, 1, width, 1);
    draw_ruler(screen, &ruler);
    for (int x = 0; x < width; x++)
        box_hotspot(box, (struct rect){LEFT + x, 0, 1, 2}, CLICK_TIMELINE, x * TIMELINE_PARTS / width);
}
