/* The grid, the tree and the task list: one table with three kinds of label. */
#include <math.h>
#include <stdio.h>
#include <uchar.h>

#include "draw.h"
#include "grid_fields.h"
#include "misstop/verdict.h"
#include "ui/actions/actions.h"
#include "widgets.h"

enum {
    HEADING_LINES = 2,
    INDENT = 2,
    MAX_KIND_WIDTH = 6,
    MIN_PATH_WIDTH = 20,
    MAX_PATH_WIDTH = 48,
    MAX_SPARKLINE = 64
};

struct grid {
    struct screen *screen;
    struct grid_layout layout;
    const struct table *table; /* whose total is shown */
    int name_width;            /* of the number, or all that stands for it */
    int label_width;           /* with the kind of core */
    int sort;
    double bar_top, sparkline_top;
};

static const char *label_heading(const struct screen *screen)
{
    static const char *const headings[SCOPE_COUNT] = {"CPU", "core", "L3",  "node",  "socket",
                                                      "",    "pid",  "tid", "cgroup"};
    return screen->view == VIEW_TREE ? "topology" : headings[screen_scope(screen)];
}

static int digits(int number)
{
    return snprintf(NULL, 0, "%d", number);
}

static int widest_kind(const struct screen *screen)
{
    int width = 0;
    for (int kind = 0; kind < screen->catalog->kind_count; kind++)
        width = greater(width, cells_wide(screen_kind_label(screen, &(struct table_row){.kind = kind})));
    return lesser(width, MAX_KIND_WIDTH);
}

static int tree_name_width(const struct screen *screen, int cpu_digits)
{
    int depth = 0;
    for (int i = 0; i < screen->entry_count; i++)
        depth = greater(depth, screen->entries[i].depth);
    return greater(1 + depth * INDENT + cells_wide("core ") + cpu_digits - 1, cells_wide(" socket 0 ▸"));
}

/* It depends on the machine and not on the rows in sight, so that nothing shifts from tick to tick. */
static void measure_label(struct grid *grid, int width)
{
    const struct screen *screen = grid->screen;
    const struct machine *machine = screen_plan(screen)->machine;
    int cpu_digits = digits(machine->cpus[machine->cpu_count - 1].id);
    int kind_width = screen->view == VIEW_TASKS ? 0 : widest_kind(screen);
    if (screen->view == VIEW_TREE)
        grid->name_width = tree_name_width(screen, cpu_digits);
    else if (screen->view == VIEW_GRID)
        grid->name_width = greater(greater(cells_wide("all"), cells_wide(label_heading(screen))), cpu_digits);
    else if (screen->task_scope == SCOPE_CGROUP)
        grid->name_width = clamped(width / 3, MIN_PATH_WIDTH, MAX_PATH_WIDTH);
    else
        grid->name_width = PID_WIDTH + 1 + COMMAND_WIDTH;
    grid->label_width = grid->name_width + (kind_width ? kind_width + 1 : 0);
}

/* Numbers stand against the right of their column, and names against the left. */
static int end_of_label(const struct grid *grid, const char *label)
{
    const struct screen *screen = grid->screen;
    if (screen->view == VIEW_GRID)
        return grid->name_width;
    return screen->view == VIEW_TASKS && screen->task_scope != SCOPE_CGROUP ? PID_WIDTH : 1 + cells_wide(label);
}

static void draw_band_title(const struct box *box, int column_group, bool only_shares, int left, int right)
{
    const char *title = column_groups[column_group].title;
    if (column_group == COLUMN_GROUP_STALL && only_shares && right - left >= 26)
        title = "STALL, % of cycles";
    int spare = right - left - cells_wide(title);
    unsigned style = column_group_role(column_group, ROLE_TEXT) | STYLE_BOLD;
    if (spare < 4) {
        box_right(box, right, 0, style, title); /* it may use one of the two spaces before its band */
        return;
    }
    box_repeat(box, left, 0, column_group_role(column_group, ROLE_RULE), U'─', right - left);
    box_print(box, left + (spare - 2) / 2, 0, style, " %s ", title);
}

static bool has_only_shares(const struct grid *grid, int band)
{
    for (const struct grid_field *field = grid->layout.fields; field < grid->layout.fields + grid->layout.count;
         field++) {
        if (field->band == band && field->kind == FIELD_COLUMN &&
            grid->screen->catalog->columns[field->column].unit != UNIT_PERCENT)
            return false;
    }
    return true;
}

static const char *const plain_headings[] = {
    [FIELD_BAR] = "", [FIELD_STALL_BAR] = "by level", [FIELD_VERDICT] = "verdict", [FIELD_CGROUP] = "cgroup"};

static void draw_field_heading(const struct grid *grid, const struct box *box, const struct grid_field *field)
{
    const struct screen *screen = grid->screen;
    struct text heading = {0};
    char span[NAME_BYTES];
    switch (field->kind) {
    case FIELD_COLUMN:
        grid_heading(screen, field->column, &heading);
        box_right(box, field->x + field->width, 1, field->column == grid->sort ? ROLE_HEADING : ROLE_DIM,
                  text_string(&heading));
        box_hotspot(box, (struct rect){field->x, 0, field->width, HEADING_LINES}, act_click_heading, field->column);
        break;
    case FIELD_SPARKLINE:
        draw_column_label(screen, box, field->x + 1, 0, column_role(screen, field->column), field->column,
                          field->width - 1);
        format_duration(history_span_ns(&screen->history, screen->frame_number, field->width - 1), span);
        box_print(box, field->x + 1, 1, ROLE_DIM, "%s%s", cells_wide(span) + 6 <= field->width ? "last " : "", span);
        break;
    default:
        box_text(box, field->x + 1, 1, ROLE_DIM, plain_headings[field->kind]);
    }
    text_free(&heading);
}

static void draw_headings(const struct grid *grid, const struct box *box)
{
    const struct screen *screen = grid->screen;
    const struct grid_field *fields = grid->layout.fields;
    unsigned style = grid->sort == NO_COLUMN ? ROLE_HEADING : ROLE_DIM;
    box_right(box, end_of_label(grid, label_heading(screen)), 1, style, label_heading(screen));
    if (screen->view == VIEW_TASKS && screen->task_scope != SCOPE_CGROUP)
        box_text(box, PID_WIDTH + 1, 1, ROLE_DIM, screen->task_scope == SCOPE_THREAD ? "thread" : "command");
    box_hotspot(box, (struct rect){0, 0, grid->label_width, HEADING_LINES}, act_click_heading, NO_COLUMN);
    for (int i = 0, first = 0; i < grid->layout.count; i++) {
        draw_field_heading(grid, box, &fields[i]);
        if (i + 1 < grid->layout.count && fields[i + 1].band == fields[i].band)
            continue;
        if (fields[i].band > COLUMN_GROUP_ALWAYS && fields[i].band < COLUMN_GROUP_COUNT)
            draw_band_title(box, fields[i].band, has_only_shares(grid, fields[i].band), fields[first].x + 1,
                            fields[i].x + fields[i].width);
        first = i + 1;
    }
}

static void draw_tree_label(const struct box *line, const struct listed_row *listed, unsigned style, int index)
{
    int x = 1;
    for (int depth = 1; depth <= listed->depth; depth++, x += INDENT) {
        bool more = listed->guides >> depth & 1;
        box_put(line, x, 0, ROLE_RULE, depth == listed->depth ? (more ? U'├' : U'└') : more ? U'│' : ' ');
    }
    int end = draw_row_name(line, x, 0, style, listed, 0);
    if (listed->table->scope == SCOPE_CPU)
        return;
    if (listed->folded)
        box_put(line, end + 1, 0, ROLE_KEY, U'▸');
    box_hotspot(line, (struct rect){x, 0, end + 2 - x, 1}, act_click_fold, index);
}

static void draw_label(const struct grid *grid, const struct box *line, const struct listed_row *listed, unsigned style,
                       int index)
{
    const struct table_row *row = listed->row;
    enum scope scope = listed->table->scope;
    if (grid->screen->view == VIEW_TREE) {
        draw_tree_label(line, listed, style, index);
    } else if (scope == SCOPE_CGROUP) {
        draw_path(line, 1, 0, style, task_name(scope, row), grid->label_width - 1);
    } else if (scope_of_tasks(scope)) {
        if (row->id != UNATTRIBUTED)
            box_print(line, 0, 0, ROLE_DIM, "%*d", PID_WIDTH, row->id);
        draw_row_name(line, PID_WIDTH + 1, 0, row->id == UNATTRIBUTED ? ROLE_DIM : style, listed,
                      grid->label_width - PID_WIDTH - 1);
    } else if (scope == SCOPE_ALL || row->id == NOWHERE) {
        box_right(line, grid->name_width, 0, style, scope == SCOPE_ALL ? "all" : "-");
    } else {
        box_print(line, 0, 0, style, "%*d", grid->name_width, row->id);
    }
    box_outside(line, grid->name_width + 1, 0, ROLE_DIM, screen_kind_label(grid->screen, row),
                grid->label_width - grid->name_width - 1);
}

static int sparkline_values(const struct grid *grid, const struct grid_field *field, const struct listed_row *listed,
                            float *values)
{
    struct screen *screen = grid->screen;
    int count = lesser(field->width - 1, MAX_SPARKLINE);
    struct series_key key = {listed->table->scope, listed->row->id, field->column};
    if (listed->row == &listed->table->total)
        key = (struct series_key){SCOPE_ALL, 0, field->column};
    history_values(&screen->history, key, screen->frame_number, count, values);
    return count;
}

static void draw_sparkline(const struct grid *grid, const struct box *line, const struct grid_field *field,
                           const struct listed_row *listed)
{
    float values[MAX_SPARKLINE];
    int count = sparkline_values(grid, field, listed, values);
    /* Rows of one kind share a scale, so that they can be compared. A roll-up of them needs its own. */
    bool own_scale = listed->row == &listed->table->total || listed->table != grid->table;
    enum unit unit = grid->screen->catalog->columns[field->column].unit;
    struct box graph = box_part(line, field->x + 1, 0, count, 1);
    draw_graph(&graph, values, own_scale ? scale_top(unit, highest_of(values, count)) : grid->sparkline_top,
               column_role(grid->screen, field->column));
}

static void draw_number_or_bar(const struct grid *grid, const struct box *line, const struct grid_field *field,
                               const struct listed_row *listed, unsigned style)
{
    const struct cell *cell = &listed->row->cells[field->column];
    bool on_scale = listed->table == grid->table && listed->row != &listed->table->total;
    unsigned weight = field->column == grid->sort ? STYLE_BOLD : 0;
    if (field->kind == FIELD_COLUMN)
        draw_cell(grid->screen, line, field->x + field->width, 0, field->width - 1, listed, field->column,
                  style | weight);
    else if (field->kind == FIELD_BAR && on_scale && cell->status == STATUS_OK && !(cell->marks & MARK_FEW))
        draw_bar(line, field->x + 1, 0, field->width - 1, cell->value / grid->bar_top,
                 style == ROLE_DIM ? ROLE_DIM : column_role(grid->screen, field->column));
}

static void draw_fields(const struct grid *grid, const struct box *line, const struct listed_row *listed,
                        unsigned style)
{
    bool total = listed->row == &listed->table->total;
    for (const struct grid_field *field = grid->layout.fields; field < grid->layout.fields + grid->layout.count;
         field++) {
        if (field->kind == FIELD_COLUMN || field->kind == FIELD_BAR)
            draw_number_or_bar(grid, line, field, listed, style);
        else if (field->kind == FIELD_STALL_BAR && style != ROLE_DIM)
            draw_stall_bar(line, field->x + 1, 0, field->width - 1, listed->row);
        else if (field->kind == FIELD_VERDICT && !total)
            draw_verdict(line, field->x, 0, listed, field->width);
        else if (field->kind == FIELD_SPARKLINE)
            draw_sparkline(grid, line, field, listed);
        else if (field->kind == FIELD_CGROUP && !total)
            draw_path(line, field->x + 1, 0, ROLE_DIM, listed->row->cgroup, field->width - 1);
    }
}

static void draw_total(const struct grid *grid, const struct box *line)
{
    box_right(line, end_of_label(grid, "all"), 0, STYLE_BOLD, "all");
    draw_fields(grid, line, &(struct listed_row){.table = grid->table, .row = &grid->table->total}, STYLE_BOLD);
}

static void draw_row(const struct grid *grid, const struct box *line, int index)
{
    struct screen *screen = grid->screen;
    const struct listed_row *listed = &screen->entries[index];
    bool resting = listed->row->status != STATUS_OK || row_is_idle(listed->row, listed->table->scope);
    struct rect whole = {0, 0, line->width, 1};
    box_hotspot(line, whole, act_click_row, index);
    draw_label(grid, line, listed, resting ? ROLE_DIM : ROLE_TEXT, index);
    draw_fields(grid, line, listed, resting ? ROLE_DIM : ROLE_TEXT);
    if (index != screen_cursor(screen)->index)
        return;
    box_restyle(line, whole, STYLE_SELECTED);
    for (const struct grid_field *field = grid->layout.fields; field < grid->layout.fields + grid->layout.count;
         field++) {
        if (field->kind == FIELD_BAR || field->kind == FIELD_STALL_BAR || field->kind == FIELD_SPARKLINE)
            box_restyle(line, (struct rect){field->x + 1, 0, field->width - 1, 1}, STYLE_PICTURE);
    }
}

static void find_scales(struct grid *grid)
{
    struct screen *screen = grid->screen;
    for (const struct grid_field *field = grid->layout.fields; field < grid->layout.fields + grid->layout.count;
         field++) {
        if (field->kind != FIELD_BAR && field->kind != FIELD_SPARKLINE)
            continue;
        enum unit unit = screen->catalog->columns[field->column].unit;
        double highest = table_highest(grid->table, field->column);
        for (int i = 0; field->kind == FIELD_SPARKLINE && unit != UNIT_PERCENT && i < screen->lines.shown; i++) {
            const struct listed_row *listed = &screen->entries[screen->lines.first + i];
            float values[MAX_SPARKLINE];
            if (listed->table == grid->table)
                highest = fmax(highest, highest_of(values, sparkline_values(grid, field, listed, values)));
        }
        *(field->kind == FIELD_BAR ? &grid->bar_top : &grid->sparkline_top) = scale_top(unit, highest);
    }
}

static void scroll_to_cursor(struct screen *screen, int room)
{
    struct row_cursor *cursor = screen_cursor(screen);
    if (cursor->follows)
        cursor->top = clamped(cursor->top, cursor->index - room + 1, cursor->index);
    cursor->top = clamped(cursor->top, 0, screen->entry_count - greater(room, 1));
    screen->lines =
        (struct extent){cursor->top, clamped(screen->entry_count - cursor->top, 0, room), screen->entry_count};
}

static void lay_out(struct grid *grid, int width)
{
    struct screen *screen = grid->screen;
    measure_label(grid, width);
    grid_offer_fields(screen, &grid->layout);
    grid_lay_out(&grid->layout, grid->label_width, width, screen->column_scroll);
    screen->column_scroll = lesser(screen->column_scroll, grid->layout.max_scroll);
    screen->columns = (struct extent){screen->column_scroll, 0, grid->layout.hidden_values};
}

static const char *why_empty(const struct grid *grid)
{
    const struct screen *screen = grid->screen;
    if (grid->table->row_count > 0)
        return screen->filter[0] ? "No row passes the filter; Esc clears it." : "Every row is idle; i shows them.";
    return screen->view == VIEW_TASKS ? why_no_tasks(screen) : "This machine has no such part; g goes on to the next.";
}

int draw_grid(struct screen *screen, const struct box *box)
{
    screen_list(screen);
    struct grid grid = {
        .screen = screen, .table = screen_table(screen, screen_scope(screen)), .sort = screen_sort(screen)};
    lay_out(&grid, box->width);
    /* In a low box the rows come first, then the lower heading. */
    int y = clamped(box->height - 1, 0, HEADING_LINES);
    struct box headings = box_part(box, 0, y - HEADING_LINES, box->width, HEADING_LINES);
    draw_headings(&grid, &headings);

    bool has_total = grid.table->scope != SCOPE_ALL && grid.table->row_count > 0 && box->height > y + 1;
    scroll_to_cursor(screen, box->height - y - has_total);
    find_scales(&grid);
    if (has_total) {
        struct box line = box_part(box, 0, y++, box->width, 1);
        draw_total(&grid, &line);
    }
    for (int i = 0; i < screen->lines.shown; i++) {
        struct box line = box_part(box, 0, y++, box->width, 1);
        draw_row(&grid, &line, screen->lines.first + i);
    }
    struct box remark = box_part(box, 1, y + 1, box->width - 2, box->height);
    if (screen->entry_count == 0)
        box_wrapped(&remark, 0, ROLE_DIM, why_empty(&grid));
    return y;
}
