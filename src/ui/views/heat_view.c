/* The heat map: a tile for each CPU, whose height and colour show the value of one column. */
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <uchar.h>

#include "misstop/alloc.h"
#include "misstop/idmap.h"
#include "misstop/verdict.h"
#include "widgets.h"

enum { HEATS = 5, LEGEND_LINES = 1, SUMMARY_LINES = 2 };

static const uint32_t heights[HEATS] = {U'▁', U'▂', U'▄', U'▆', U'█'};
static const double limits[HEATS - 1] = {0.10, 0.25, 0.50, 0.75}; /* as shares of the scale */

struct heat {
    const struct screen *screen;
    const struct table *table;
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
    /* The heat colours are for columns in which more is worse, which a high IPC is not. */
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
    bool is_rate = unit_infos[heat->screen->catalog->columns[heat->column].unit].per_second;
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

/* A block or the idle sign is repeated across the tile. A letter is drawn once. */
static void draw_sign(const struct box *tile, int y, struct tile_sign sign)
{
    box_repeat(tile, 0, y, sign.role, sign.code, sign.code != '-' && sign.code < 0x80 ? 1 : tile->width);
}

/* A small tile has no number to carry a mark, so the mark takes its first cell, in the colour of its heat. */
static void draw_small_tile(const struct box *tile, struct tile_sign sign)
{
    draw_sign(tile, 0, sign);
    if (sign.mark)
        box_put(tile, 0, 0, sign.role, (uint32_t)sign.mark);
}

static bool has_inner_number(const struct heat_layout *layout)
{
    return !layout->left_edge && layout->tile_width >= layout->digits + 2 && layout->tile_width < HEAT_LABELLED_WIDTH;
}

/* A tile with room for its CPU's number has it. Otherwise the ends of each line of tiles do. */
static void draw_number(const struct heat_layout *layout, const struct box *map, const struct heat_tile *tile)
{
    if (layout->left_edge && tile->starts_line)
        box_print(map, tile->x - layout->left_edge, tile->y, ROLE_DIM, "%*d", layout->digits, tile->cpu.id);
    if (layout->right_edge && tile->ends_line)
        box_print(map, tile->x + layout->tile_width + 1 - heat_tile_gap(layout), tile->y, ROLE_DIM, "%d", tile->cpu.id);
    if (has_inner_number(layout))
        box_print(map, tile->x, tile->y, ROLE_DIM, "%*d", layout->digits, tile->cpu.id);
}

static void draw_large_tile(const struct heat *heat, const struct box *tile, const struct listed_row *listed,
                            struct tile_sign sign)
{
    const struct table_row *row = listed->row;
    unsigned style = sign.role == ROLE_DIM ? ROLE_DIM : ROLE_TEXT;
    int digits = heat->screen->layout.heat.digits;
    bool named = tile->height > 1 && tile->width >= cells_wide("CPU ") + digits + BRIEF_WIDTH + 1;
    int x = box_print(tile, 0, 0, ROLE_DIM, "%s%*d", named ? "CPU " : "", tile->height > 1 ? 1 : digits, row->id);
    /* On one line, the value stays beside the CPU's number, and the sign takes the rest. */
    int end = tile->height > 1
                  ? tile->width
                  : lesser(x + 1 + (heat->screen->comparison.baseline ? CHANGE_WIDTH : BRIEF_WIDTH), tile->width - 1);
    struct box rest = box_part(tile, lesser(end + 1, tile->width - 1), 0, greater(tile->width - end - 1, 1), 1);
    draw_sign(tile->height > 1 ? tile : &rest, tile->height > 1, sign);
    draw_cell(heat->screen, tile, end, 0, end - x - 1, listed, heat->column, style);
    if (tile->height > 2)
        draw_verdict(tile, verdict_of(row, SCOPE_CPU).estimate ? 0 : -1, 2, listed, tile->width);
    if (tile->height > 1)
        box_outside(tile, x + 1, 0, ROLE_DIM, kind_label(heat->screen->catalog, row->kind),
                    tile->width - x - BRIEF_WIDTH - 2);
}

static void draw_tile(const struct heat *heat, const struct box *map, const struct heat_tile *tile)
{
    const struct heat_layout *layout = &heat->screen->layout.heat;
    const struct listed_row *listed = &heat->screen->rows.listed[tile->index];
    bool selected = tile->index == heat->screen->scroll.cursor.index;
    struct tile_sign sign = sign_of(heat, listed->row);
    struct box box = box_part(map, tile->x, tile->y, layout->tile_width - heat_tile_gap(layout),
                              greater(layout->tile_height - 1, 1));
    box_hotspot(map, (struct rect){tile->x, tile->y, layout->tile_width, box.height}, CLICK_ROW, tile->index);
    bool labelled = layout->tile_width >= HEAT_LABELLED_WIDTH;
    int indent = has_inner_number(layout) ? layout->digits : 0;
    struct box after_number = box_part(&box, indent, 0, box.width - indent, 1);
    if (labelled)
        draw_large_tile(heat, &box, listed, sign);
    else
        draw_small_tile(&after_number, sign);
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
    const struct screen *screen = heat->screen;
    struct cpulist cpus = {{0}};
    struct text text = {0};
    char name[NAME_BYTES];
    for (int i = 0; i < screen->layout.heat.tile_count; i++) {
        if (screen->layout.heat.tiles[i].cpu.socket == socket)
            cpulist_add(&cpus, screen->layout.heat.tiles[i].cpu.id);
    }
    row_name(SCOPE_SOCKET, socket, name);
    int x = draw_rule_title(line, 0, name);
    cpulist_format(&cpus, &text);
    x = box_outside(line, box_text(line, x, 0, ROLE_DIM, "· CPUs "), 0, ROLE_DIM, text_string(&text), line->width / 4);
    x = box_put(line, x, 0, ROLE_DIM, ' ');
    text_free(&text);

    int value_width = screen->comparison.baseline ? CHANGE_WIDTH + 1 : BRIEF_WIDTH + 1;
    int label_width = column_label_width(screen, heat->column, 24), start = line->width - 3 - value_width - label_width;
    if (!listed->row || start <= x + 1)
        return;
    box_repeat(line, start - 1, 0, ROLE_TEXT, ' ', label_width + value_width + 2);
    draw_column_label(screen, line, start, 0, ROLE_DIM, heat->column, label_width);
    draw_cell(screen, line, line->width - 3, 0, value_width, listed, heat->column, STYLE_BOLD);
}

static void draw_titles(const struct heat *heat, const struct box *map)
{
    const struct screen *screen = heat->screen;
    for (const struct heat_title *title = screen->layout.heat.titles;
         title < screen->layout.heat.titles + screen->layout.heat.title_count; title++) {
        const struct table *table = rows_table(&screen->rows, title->scope);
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

static bool has_sign(const struct heat *heat, uint32_t code)
{
    for (int i = 0; i < heat->table->row_count; i++) {
        if (sign_of(heat, &heat->table->rows[i]).code == code)
            return true;
    }
    return false;
}

static void draw_legend(const struct heat *heat, const struct box *line)
{
    const struct column *column = &heat->screen->catalog->columns[heat->column];
    int x = draw_column_label(heat->screen, line, 1, 0, ROLE_HEADING, heat->column, 24);
    bool has_scale = unit_infos[column->unit].whole > 0 || !isnan(table_highest(heat->table, heat->column));
    int levels = has_scale ? HEATS : 0;
    for (int level = 0; level < levels; level++) {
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
        if (i == 0 || has_sign(heat, others[i].code))
            x = box_text(line, box_put(line, x + 2, 0, ROLE_DIM, others[i].code) + 1, 0, ROLE_DIM, others[i].meaning);
    }
}

static const struct heat_tile *selected_tile(const struct screen *screen)
{
    for (int i = 0; i < screen->layout.heat.tile_count; i++) {
        if (screen->layout.heat.tiles[i].index == screen->scroll.cursor.index)
            return &screen->layout.heat.tiles[i];
    }
    return NULL;
}

static void index_tiles(struct heat_layout *layout, const struct rows *rows)
{
    struct idmap indices = {0};
    for (int i = 0; i < rows->count; i++)
        idmap_add(&indices, rows->listed[i].row->id);
    for (int i = 0; i < layout->tile_count; i++)
        layout->tiles[i].index = idmap_find(&indices, layout->tiles[i].cpu.id);
    idmap_free(&indices);
}

static int lay_out(struct screen *screen, const struct box *box)
{
    struct heat_layout *layout = &screen->layout.heat;
    const struct table *table = rows_table(&screen->rows, SCOPE_CPU);
    struct cpulist cpus = {{0}};
    for (int i = 0; i < table->row_count; i++)
        cpulist_add(&cpus, table->rows[i].id);
    int room = box->height > LEGEND_LINES + 1 ? box->height - LEGEND_LINES : box->height;
    heat_lay_out(layout, screen_plan(screen)->machine, &cpus, box->width, room - SUMMARY_LINES);
    index_tiles(layout, &screen->rows);
    for (int i = 0; i < layout->title_count; i++)
        rows_build(&screen->rows, layout->titles[i].scope);

    const struct heat_tile *selected = selected_tile(screen);
    int shown = lesser(room, layout->height), *top = &screen->scroll.cursor.top;
    if (selected)
        *top = clamped(*top, selected->y - shown + 1, selected->y);
    screen->layout.lines = scroll_fit(top, shown, layout->height);
    bool spaced = box->height > shown + LEGEND_LINES + SUMMARY_LINES;
    return shown + spaced + LEGEND_LINES;
}

static void draw(const struct screen *screen, const struct box *box)
{
    const struct heat_layout *layout = &screen->layout.heat;
    struct heat heat = {screen, rows_table(&screen->rows, SCOPE_CPU), .column = screen->columns.focus};
    heat.top = scale_top(screen->catalog->columns[heat.column].unit, table_highest(heat.table, heat.column));
    struct box window = box_part(box, 0, 0, box->width, screen->layout.lines.shown);
    struct box map = box_part(&window, 0, -screen->layout.lines.first, box->width, layout->height);
    draw_titles(&heat, &map);
    for (const struct heat_tile *tile = layout->tiles; tile < layout->tiles + layout->tile_count; tile++) {
        draw_number(layout, &map, tile);
        if (tile->index >= 0)
            draw_tile(&heat, &map, tile);
    }
    struct box legend = box_part(box, 0, screen->layout.view_lines - LEGEND_LINES, box->width, LEGEND_LINES);
    draw_legend(&heat, &legend);
}

/* How far a tile is from another for a key that moves that way; -1 if it lies another way. */
static long heat_distance(const struct heat_tile *from, const struct heat_tile *to, int key)
{
    enum { LINE = 1 << 13 };
    long across = to->x - from->x, down = to->y - from->y, reading = down * LINE + across;
    switch (key) {
    case INPUT_LEFT:
    case INPUT_RIGHT:
        return greater(-1, (int)(key == INPUT_RIGHT ? reading : -reading) - 1);
    case INPUT_UP:
    case INPUT_WHEEL_UP:
        return down < 0 ? -down * LINE + labs(across) : -1;
    case INPUT_DOWN:
    case INPUT_WHEEL_DOWN:
        return down > 0 ? down * LINE + labs(across) : -1;
    case INPUT_PAGE_UP:
    case INPUT_PAGE_DOWN: {
        bool next = key == INPUT_PAGE_DOWN;
        bool beyond = next ? to->cpu.socket > from->cpu.socket : to->cpu.socket < from->cpu.socket;
        return beyond ? labs(down) * LINE + labs(across) : -1;
    }
    default:
        return key == INPUT_HOME ? (long)to->y * LINE + to->x : INT_MAX - ((long)to->y * LINE + to->x);
    }
}

static void move(struct screen *screen, int key)
{
    struct heat_layout *layout = &screen->layout.heat;
    index_tiles(layout, &screen->rows); /* the map is not laid out while a row's detail covers it */
    const struct heat_tile *from = selected_tile(screen), *nearest = NULL;
    if (!from)
        return;
    for (const struct heat_tile *tile = layout->tiles; tile < layout->tiles + layout->tile_count; tile++) {
        long distance = heat_distance(from, tile, key);
        if (distance >= 0 && tile->index >= 0 && (!nearest || distance < heat_distance(from, nearest, key)))
            nearest = tile;
    }
    screen_select(screen, (nearest ? nearest : from)->index);
}

/* clang-format off */
static const struct hint hints[] = {
    HINT_HELP, {"←↑↓→", "Move", 0, 3}, HINT_RANKINGS, {"F6", "Column", INPUT_F(6), 3},
    HINT_VIEW, HINT_CODE, HINT_COMMON, HINT_QUIT, {0}};
/* clang-format on */

const struct view heat_view = {
    .name = "Heat",
    .hints = hints,
    .scope = always_cpus,
    .list = rows_list,
    .lay_out = lay_out,
    .draw = draw,
    .move = move,
};
