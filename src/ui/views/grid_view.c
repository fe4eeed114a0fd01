/* The grid view: a numbered row for each CPU, core, L3, node or socket. */
#include "grid.h"

static enum scope chosen_scope(const struct choices *choices)
{
    return choices->selection.scope;
}

static void draw_label(const struct screen *screen, const struct box *line, int index, unsigned style)
{
    struct row_key key = listed_key(&screen->rows.listed[index]);
    int width = screen->layout.grid.label.name_width;
    if (key.scope == SCOPE_ALL || key.id == NOWHERE)
        box_right(line, width, 0, style, key.scope == SCOPE_ALL ? "all" : "-");
    else
        box_print(line, 0, 0, style, "%*d", width, key.id);
}

static int lay_out(struct screen *screen, const struct box *box)
{
    static const char *const headings[] = {"CPU", "core", "L3", "node", "socket", ""};
    const char *heading = headings[screen_scope(screen)];
    int width = greater(greater(cells_wide("all"), cells_wide(heading)), cpu_digits(screen_plan(screen)->machine));
    return grid_prepare(
        screen, box,
        (struct grid_label){.draw = draw_label, .heading = heading, .number_end = width, .name_width = width});
}

/* clang-format off */
static const struct hint hints[] = {
    HINT_HELP, HINT_RANKINGS, {"c", "CPU", 'c', 9}, {"F6", "Sort", INPUT_F(6), 3}, {"I", "Invert", 'I', 10}, {"0-9", "Groups", 0, 3},
    {"o", "Only", 'o', 9}, HINT_VIEW, HINT_CODE, {"g", "Roll up", 'g', 6}, HINT_COMMON, HINT_QUIT, {0}};
/* clang-format on */

const struct view grid_view = {
    .name = "Grid",
    .hints = hints,
    .scope = chosen_scope,
    .list = rows_list,
    .lay_out = lay_out,
    .draw = grid_draw,
    .move = grid_move,
};
