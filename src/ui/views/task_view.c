/* The task view: a row for each process, thread or cgroup. */
#include "grid.h"
#include "widgets.h"

enum { MIN_PATH_WIDTH = 20, MAX_PATH_WIDTH = 48 };

static enum scope chosen_scope(const struct choices *choices)
{
    return choices->task_scope;
}

static void draw_label(const struct screen *screen, const struct box *line, int index, unsigned style)
{
    const struct listed_row *listed = &screen->rows.listed[index];
    const struct table_row *row = listed->row;
    if (listed->table->scope == SCOPE_CGROUP) {
        draw_row_name(line, 1, 0, style, listed, screen->layout.grid.label.width - 1);
        return;
    }
    if (row->id != UNATTRIBUTED)
        box_print(line, 0, 0, ROLE_DIM, "%*d", PID_WIDTH, row->id);
    draw_row_name(line, PID_WIDTH + 1, 0, row->id == UNATTRIBUTED ? ROLE_DIM : style, listed, COMMAND_WIDTH);
}

static int lay_out(struct screen *screen, const struct box *box)
{
    enum scope scope = screen_scope(screen);
    struct grid_label label = {
        .draw = draw_label, .heading = "cgroup", .name_width = clamped(box->width / 3, MIN_PATH_WIDTH, MAX_PATH_WIDTH)};
    if (scope != SCOPE_CGROUP) {
        label.heading = scope == SCOPE_THREAD ? "tid" : "pid";
        label.name_heading = scope == SCOPE_THREAD ? "thread" : "command";
        label.number_end = PID_WIDTH;
        label.name_width = PID_WIDTH + 1 + COMMAND_WIDTH;
    }
    return grid_prepare(screen, box, label);
}

/* clang-format off */
static const struct hint hints[] = {
    HINT_HELP, HINT_RANKINGS, {"F6", "Sort", INPUT_F(6), 3}, {"g", "Group by", 'g', 2}, {"/", "Filter", '/', 4},
    HINT_VIEW, HINT_CODE, HINT_COMMON, HINT_QUIT, {0}};
/* clang-format on */

const struct view task_view = {
    .name = "Tasks",
    .hints = hints,
    .scope = chosen_scope,
    .list = rows_list,
    .lay_out = lay_out,
    .draw = grid_draw,
    .move = grid_move,
};
