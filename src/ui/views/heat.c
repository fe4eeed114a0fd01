/* The heat map: a tile for each CPU, by the height and colour of one column. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <uchar.h>

#include "draw.h"
#include "misstop/alloc.h"
#include "misstop/verdict.h"
#include "ui/actions/actions.h"
#include "widgets.h"

enum { HEATS = 5, LEGEND_LINES = 1, SUMMARY_LINES = 2 };

static const uint32_t heights[HEATS] = {U'▁', U'▂', U'▄', U'▆', U'█'};
static const double limits[HEATS - 1] = {0.10, 0.25, 0.50, 0.75}; /* as shares of the scale */

struct heat {
    struct screen *screen;
    const struct table *table;
    const struct table_row **rows; /* by CPU number */
    int column;
    double top;
};

struct tile_sign {
    uint32_t code;
    enum role role;
    char mark; /* of a height that is partial or unsteady; or '\0' */
};

static enum role heat_role(const struct heat *heat, int level)
{
    /* Red is for what costs; a high IPC does not. */
    return column_merit(heat->column) < 0 || heat->column >= BUILT_IN_COLUMNS ? ROLE_HEAT1 + level : ROLE_GRAPH;
}

static uint32_t idle_code(const struct heat *heat)
{
    return heat->screen->ascii ? '-' : U'·';
}

static struct tile_sign sign_of(const struct heat *heat, const struct table_row *row)
{
    const struct cell *cell = &row->cells[heat->column];
    if (row->status == STATUS_OFFLINE || row->status == STATUS_ISOLATED)
        return (struct tile_sign){row->status == STATUS_OFFLINE ? 'x' : 'i', ROLE_DIM, 0};
    if (cell->status != STATUS_OK && cell->status != STATUS_UNDEFINED)
        return (struct tile_sign){'?', ROLE_DIM, 0};
    bool is_rate = heat->screen->catalog->columns[heat->column].unit == UNIT_RATE;
    if (cell->status == STATUS_UNDEFINED || (cell->marks & MARK_FEW) ||
        (row_is_idle(row, SCOPE_CPU) && (!is_rate || cell->value < limits[0] * heat->top)))
        return (struct tile_sign){idle_code(heat), ROLE_DIM, 0};
    if (cell->marks & MARK_IMPOSSIBLE)
        return (struct tile_sign){'!', ROLE_NOTICE, 0};
    int level = 0;
    while (level < HEATS - 1 && cell->value >= limits[level] * heat->top)
        level++;
    return (struct tile_sign){heights[level], heat_role(heat, level),
                              mark_sign(cell->marks & (MARK_PARTIAL | MARK_UNSTEADY))};
}

/* A height or the sign of idleness fills its tile; any other stands once. */
static void draw_sign(const struct box *tile, int y, struct tile_sign sign)
{
    box_repeat(tile, 0, y, sign.role, sign.code, sign.code != '-' && sign.code < 0x80 ? 1 : tile->width);
}

/* It has no number to carry a mark, so the mark takes its first cell, in the colour of its heat. */
static void draw_small_tile(const struct box *tile, struct tile_sign sign)
{
    draw_sign(tile, 0, sign);
    if (sign.mark)
        box_put(tile, 0, 0, sign.role, (uint32_t)sign.mark);
}

static void draw_large_tile(const struct heat *heat, const struct box *tile, const struct listed_row *listed,
                            struct tile_sign sign)
{
    const struct table_row *row = listed->row;
    unsigned style = sign.role == ROLE_DIM ? ROLE_DIM : ROLE_TEXT;
    int x = box_print(tile, 0, 0, ROLE_DIM, tile->height > 2 ? "CPU %d" : tile->height > 1 ? "%d" : "%4d", row->id);
    if (tile->height == 1)
        box_put(tile, x, 0, sign.role, sign.code);
    else
        draw_sign(tile, 1, sign);
    draw_cell(heat->screen, tile, tile->width, 0, tile->width - x - 1, listed, heat->column, style);
    if (tile->height > 2)
        draw_verdict(tile, verdict_of(row, SCOPE_CPU).estimate ? 0 : -1, 2, listed, tile->width);
    if (tile->height > 1)
        box_outside(tile, x + 1, 0, ROLE_DIM, screen_kind_label(heat->screen, row), tile->width - x - BRIEF_WIDTH - 2);
}

static void draw_tile(const struct heat *heat, const struct box *map, const struct heat_tile *tile, bool selected)
{
    const struct heat_layout *layout = &heat->screen->heat;
    struct listed_row listed = {.table = heat->table, .row = heat->rows[tile->cpu.id]};
    if (!screen_lists(heat->screen, heat->table, listed.row))
        return;
    struct tile_sign sign = sign_of(heat, listed.row);
    struct box box = box_part(map, tile->x, tile->y, layout->tile_width - heat_tile_gap(layout),
                              greater(layout->tile_height - 1, 1));
    box_hotspot(map, (struct rect){tile->x, tile->y, layout->tile_width, box.height}, act_click_cpu, tile->cpu.id);
    bool labelled = layout->tile_width >= HEAT_LABELLED_WIDTH;
    if (labelled)
        draw_large_tile(heat, &box, &listed, sign);
    else
        draw_small_tile(&box, sign);
    if (selected && layout->tile_width > 1) {
        box_put(map, tile->x - 1, tile->y, ROLE_KEY, '[');
        box_put(map, tile->x + box.width, tile->y, ROLE_KEY, ']');
    } else if (selected) { /* no room for brackets, and a tint would not show behind a full block */
        box_put(&box, 0, 0, ROLE_TITLE, '+');
    }
    if (selected && labelled)
        box_restyle(&box, (struct rect){0, 0, box.width, 1}, STYLE_SELECTED);
}

static void draw_socket_title(const struct heat *heat, const struct box *line, int socket,
                              const struct listed_row *listed)
{
    struct screen *screen = heat->screen;
    struct cpulist cpus = {{0}};
    struct text text = {0};
    char name[NAME_BYTES];
    for (int i = 0; i < screen->heat.tile_count; i++) {
        if (screen->heat.tiles[i].cpu.socket == socket)
            cpulist_add(&cpus, screen->heat.tiles[i].cpu.id);
    }
    row_name(SCOPE_SOCKET, socket, name);
    int x = draw_rule_title(line, 0, name);
    cpulist_format(&cpus, &text);
    x = box_outside(line, box_text(line, x, 0, ROLE_DIM, "· CPUs "), 0, ROLE_DIM, text_string(&text), line->width / 4);
    x = box_put(line, x, 0, ROLE_DIM, ' ');
    text_free(&text);

    int value_width = screen->baseline ? CHANGE_WIDTH + 1 : BRIEF_WIDTH + 1;
    int label_width = column_label_width(screen, heat->column, 24), start = line->width - 3 - value_width - label_width;
    if (!listed->row || start <= x + 1)
        return;
    box_repeat(line, start - 1, 0, ROLE_TEXT, ' ', label_width + value_width + 2);
    draw_column_label(screen, line, start, 0, ROLE_DIM, heat->column, label_width);
    draw_cell(screen, line, line->width - 3, 0, value_width, listed, heat->column, STYLE_BOLD);
}

static void draw_titles(const struct heat *heat, const struct box *map)
{
    struct screen *screen = heat->screen;
    for (const struct heat_title *title = screen->heat.titles; title < screen->heat.titles + screen->heat.title_count;
         title++) {
        if (!box_shows_line(map, title->y))
            continue;
        const struct table *table = screen_table(screen, title->scope);
        struct listed_row listed = {.table = table, .row = table_find(table, title->id)};
        struct box line = box_part(map, title->x, title->y, title->width, 1);
        char name[NAME_BYTES];
        if (title->scope == SCOPE_SOCKET) {
            draw_socket_title(heat, &line, title->id, &listed);
            continue;
        }
        row_name(SCOPE_L3, title->id, name);
        int x = box_text(&line, 0, 0, ROLE_L3, name);
        int end = lesser(line.width, x + 12);
        if (listed.row)
            draw_cell(screen, &line, end, 0, end - x - 1, &listed, heat->column, ROLE_TEXT);
    }
}

static void draw_legend(const struct heat *heat, const struct box *line)
{
    const struct column *column = &heat->screen->catalog->columns[heat->column];
    int x = draw_column_label(heat->screen, line, 1, 0, ROLE_HEADING, heat->column, 24);
    bool has_scale = column->unit == UNIT_PERCENT || !isnan(table_highest(heat->table, heat->column));
    for (int level = 0; has_scale && level < HEATS; level++) {
        char text[NUMBER_BYTES];
        format_scale(limits[lesser(level, HEATS - 2)] * heat->top, column->unit, text);
        x = box_put(line, x + 2, 0, heat_role(heat, level), heights[level]);
        x = box_print(line, x + 1, 0, ROLE_DIM, level < HEATS - 1 ? "<%s" : "%s+", text);
    }
    const struct {
        uint32_t code;
        const char *meaning;
    } others[] = {
        {idle_code(heat), "idle"}, {'x', "offline"}, {'i', "isolated"}, {'?', "no value"}, {'!', "impossible"}};
    for (int i = 0; i < COUNT_OF(others); i++) {
        bool seen = i == 0;
        for (int row = 0; row < heat->table->row_count && !seen; row++)
            seen = sign_of(heat, &heat->table->rows[row]).code == others[i].code;
        if (seen)
            x = box_text(line, box_put(line, x + 2, 0, ROLE_DIM, others[i].code) + 1, 0, ROLE_DIM, others[i].meaning);
    }
}

/* Returns the lines of the map that can be seen. */
static int lay_out(const struct heat *heat, const struct box *box)
{
    struct screen *screen = heat->screen;
    struct cpulist cpus = {{0}};
    for (int i = 0; i < heat->table->row_count; i++) {
        heat->rows[heat->table->rows[i].id] = &heat->table->rows[i];
        cpulist_add(&cpus, heat->table->rows[i].id);
    }
    int room = box->height > LEGEND_LINES + 1 ? box->height - LEGEND_LINES : box->height;
    heat_lay_out(&screen->heat, screen_plan(screen)->machine, &cpus, box->width, room - SUMMARY_LINES);
    return lesser(room, screen->heat.height);
}

int draw_heat(struct screen *screen, const struct box *box)
{
    const struct listed_row *selected = screen_selected(screen);
    const struct machine *machine = screen_plan(screen)->machine;
    struct heat heat = {screen, screen_table(screen, SCOPE_CPU), .column = screen_focus(screen)};
    heat.rows = xcalloc((size_t)machine->cpus[machine->cpu_count - 1].id + 1, sizeof *heat.rows);
    heat.top = scale_top(screen->catalog->columns[heat.column].unit, table_highest(heat.table, heat.column));
    int shown = lay_out(&heat, box);

    const struct heat_layout *layout = &screen->heat;
    struct row_cursor *cursor = screen_cursor(screen);
    for (int i = 0; i < layout->tile_count; i++) {
        if (selected && layout->tiles[i].cpu.id == selected->row->id)
            cursor->top = clamped(cursor->top, layout->tiles[i].y - shown + 1, layout->tiles[i].y);
    }
    cursor->top = clamped(cursor->top, 0, layout->height - shown);
    screen->lines = (struct extent){cursor->top, shown, layout->height};

    struct box window = box_part(box, 0, 0, box->width, shown);
    struct box map = box_part(&window, 0, -cursor->top, box->width, layout->height);
    draw_titles(&heat, &map);
    for (const struct heat_tile *tile = layout->tiles; tile < layout->tiles + layout->tile_count; tile++)
        draw_tile(&heat, &map, tile, selected && tile->cpu.id == selected->row->id);
    int y = shown + (box->height > shown + LEGEND_LINES + SUMMARY_LINES);
    struct box legend = box_part(box, 0, y, box->width, LEGEND_LINES);
    draw_legend(&heat, &legend);
    free(heat.rows);
    return y + LEGEND_LINES;
}
