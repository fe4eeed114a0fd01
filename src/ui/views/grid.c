#include "grid.h"

#include <math.h>
#include <stdio.h>
#include <uchar.h>

#include "misstop/verdict.h"
#include "widgets.h"

enum { HEADING_LINES = 2, MAX_KIND_WIDTH = 6, MAX_SPARKLINE = 64 };
enum { NOTABLE_STEAL_PCT = 1, NOTABLE_COVERAGE_POINTS = 10 };

struct grid {
    const struct screen *screen;
    const struct grid_layout *layout;
    const struct table *table; /* whose total is shown */
    double bar_top, sparkline_top;
};

int cpu_digits(const struct machine *machine)
{
    return snprintf(NULL, 0, "%d", machine->cpus[machine->cpu_count - 1].id);
}

static int widest_kind(const struct catalog *catalog)
{
    int width = 0;
    for (int kind = 0; kind < catalog->kind_count; kind++)
        width = greater(width, cells_wide(kind_label(catalog, kind)));
    return lesser(width, MAX_KIND_WIDTH);
}

/* Numbers stand against the right of their column, and names against the left. */
static int end_of_label(const struct grid_label *label, const char *text)
{
    return label->number_end ? label->number_end : 1 + cells_wide(text);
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
    for (const struct grid_field *field = grid->layout->fields; field < grid->layout->fields + grid->layout->count;
         field++) {
        if (field->band == band && field->kind == FIELD_COLUMN &&
            grid->screen->catalog->columns[field->column].unit != UNIT_PERCENT)
            return false;
    }
    return true;
}

static void draw_field_heading(const struct grid *grid, const struct box *box, const struct grid_field *field)
{
    const struct screen *screen = grid->screen;
    struct text heading = {0};
    char span[NAME_BYTES];
    switch (field->kind) {
    case FIELD_COLUMN:
    case FIELD_VERDICT:
        grid_heading(screen, field->column, &heading);
        box_right(box, field->x + (field->kind == FIELD_COLUMN ? field->width : 1 + cells_wide(heading.data)), 1,
                  field->column == grid->screen->columns.sort ? ROLE_HEADING : ROLE_DIM, text_string(&heading));
        box_hotspot(box, (struct rect){field->x, 0, field->width, HEADING_LINES}, CLICK_HEADING, field->column);
        break;
    case FIELD_SPARKLINE:
        draw_column_label(screen, box, field->x + 1, 0, column_role(screen, field->column), field->column,
                          field->width - 1);
        format_duration(history_span_ns(&screen->history, field->width - 1), span);
        box_print(box, field->x + 1, 1, ROLE_DIM, "%s%s", cells_wide(span) + 6 <= field->width ? "last " : "", span);
        break;
    case FIELD_CGROUP:
        box_text(box, field->x + 1, 1, ROLE_DIM, "cgroup");
        break;
    default:
        if (field->kind == FIELD_STALL_BAR && counts_stalls_by_level(screen) && field->width > cells_wide("by level"))
            box_text(box, field->x + 1, 1, ROLE_DIM, "by level");
    }
    text_free(&heading);
}

static void draw_headings(const struct grid *grid, const struct box *box)
{
    const struct grid_label *label = &grid->layout->label;
    const struct grid_field *fields = grid->layout->fields;
    unsigned style = grid->screen->columns.sort == NO_COLUMN ? ROLE_HEADING : ROLE_DIM;
    box_right(box, end_of_label(label, label->heading), 1, style, label->heading);
    if (label->name_heading)
        box_text(box, label->number_end + 1, 1, ROLE_DIM, label->name_heading);
    box_hotspot(box, (struct rect){0, 0, label->width, HEADING_LINES}, CLICK_HEADING, NO_COLUMN);
    for (int i = 0, first = 0; i < grid->layout->count; i++) {
        draw_field_heading(grid, box, &fields[i]);
        if (i + 1 < grid->layout->count && fields[i + 1].band == fields[i].band)
            continue;
        if (fields[i].band > COLUMN_GROUP_ALWAYS && fields[i].band < COLUMN_GROUP_COUNT)
            draw_band_title(box, fields[i].band, has_only_shares(grid, fields[i].band), fields[first].x + 1,
                            fields[i].x + fields[i].width);
        first = i + 1;
    }
}

static int sparkline_length(const struct grid_field *field)
{
    return lesser(field->width - 1, MAX_SPARKLINE);
}

static int sparkline_values(const struct screen *screen, const struct grid_field *field,
                            const struct listed_row *listed, float *values)
{
    struct series_key key = {listed->table->scope, listed->row->id, field->column};
    if (listed->row == &listed->table->total)
        key = (struct series_key){SCOPE_ALL, 0, field->column};
    graphs_values(&screen->graphs, &screen->history, key, sparkline_length(field), values);
    return sparkline_length(field);
}

static void draw_sparkline(const struct grid *grid, const struct box *line, const struct grid_field *field,
                           const struct listed_row *listed)
{
    float values[MAX_SPARKLINE];
    int count = sparkline_values(grid->screen, field, listed, values);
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
    unsigned weight = field->column == grid->screen->columns.sort ? STYLE_BOLD : 0;
    if (field->kind == FIELD_COLUMN)
        draw_cell(grid->screen, line, field->x + field->width, 0, field->width - 1, listed, field->column,
                  style | weight);
    if (field->kind != FIELD_BAR || !on_scale || cell->status != STATUS_OK || (cell->marks & MARK_FEW))
        return;
    box_repeat(line, field->x + 1, 0, ROLE_RULE, U'·', field->width - 1);
    draw_bar(line, field->x + 1, 0, field->width - 1, cell->value / grid->bar_top,
             style == ROLE_DIM ? ROLE_DIM : column_role(grid->screen, field->column));
}

static void draw_fields(const struct grid *grid, const struct box *line, const struct listed_row *listed,
                        unsigned style)
{
    bool total = listed->row == &listed->table->total;
    for (const struct grid_field *field = grid->layout->fields; field < grid->layout->fields + grid->layout->count;
         field++) {
        if (field->kind == FIELD_COLUMN || field->kind == FIELD_BAR)
            draw_number_or_bar(grid, line, field, listed, style);
        else if (field->kind == FIELD_STALL_BAR && style != ROLE_DIM)
            draw_stall_bar(line, field->x + 1, 0, field->width - 1, listed->row);
        else if (field->kind == FIELD_STALL_BAR &&
                 listed->row->cells[field->column].status <= STATUS_UNDEFINED) /* idle */
            box_repeat(line, field->x + 1, 0, ROLE_RULE, U'·', field->width - 1);
        else if (field->kind == FIELD_VERDICT)
            draw_verdict(line, field->x, 0, listed, field->width);
        else if (field->kind == FIELD_SPARKLINE)
            draw_sparkline(grid, line, field, listed);
        else if (field->kind == FIELD_CGROUP && !total)
            draw_cgroup(line, field->x + 1, 0, ROLE_DIM, listed->row->cgroup, field->width - 1);
    }
}

static void draw_total(const struct grid *grid, const struct box *line)
{
    box_right(line, end_of_label(&grid->layout->label, "all"), 0, STYLE_BOLD, "all");
    draw_fields(grid, line, &(struct listed_row){.table = grid->table, .row = &grid->table->total}, STYLE_BOLD);
}

static void draw_row(const struct grid *grid, const struct box *line, int index)
{
    const struct screen *screen = grid->screen;
    const struct listed_row *listed = &screen->rows.listed[index];
    bool faint = listed->row->status != STATUS_OK || row_is_idle(listed->row, listed->table->scope);
    struct rect whole = {0, 0, line->width, 1};
    box_hotspot(line, whole, CLICK_ROW, index);
    const struct grid_label *label = &grid->layout->label;
    label->draw(screen, line, index, faint ? ROLE_DIM : ROLE_TEXT);
    box_outside(line, label->name_width + 1, 0, ROLE_DIM, kind_label(screen->catalog, listed->row->kind),
                label->width - label->name_width - 1);
    draw_fields(grid, line, listed, faint ? ROLE_DIM : ROLE_TEXT);
    if (index != screen->scroll.cursor.index)
        return;
    box_restyle(line, whole, STYLE_SELECTED);
    for (const struct grid_field *field = grid->layout->fields; field < grid->layout->fields + grid->layout->count;
         field++) {
        if (field->kind == FIELD_BAR || field->kind == FIELD_STALL_BAR || field->kind == FIELD_SPARKLINE)
            box_restyle(line, (struct rect){field->x + 1, 0, field->width - 1, 1}, STYLE_PICTURE);
    }
}

static double highest_in_sparklines(const struct grid *grid, const struct grid_field *field)
{
    const struct screen *screen = grid->screen;
    double highest = NAN;
    for (int i = 0; i < screen->layout.lines.shown; i++) {
        const struct listed_row *listed = &screen->rows.listed[screen->layout.lines.first + i];
        float values[MAX_SPARKLINE];
        if (listed->table == grid->table)
            highest = fmax(highest, highest_of(values, sparkline_values(screen, field, listed, values)));
    }
    return highest;
}

static void find_scales(struct grid *grid)
{
    for (const struct grid_field *field = grid->layout->fields; field < grid->layout->fields + grid->layout->count;
         field++) {
        if (field->kind != FIELD_BAR && field->kind != FIELD_SPARKLINE)
            continue;
        enum unit unit = grid->screen->catalog->columns[field->column].unit;
        double highest = table_highest(grid->table, field->column);
        if (field->kind == FIELD_SPARKLINE && unit_infos[unit].whole == 0)
            highest = fmax(highest, highest_in_sparklines(grid, field));
        *(field->kind == FIELD_BAR ? &grid->bar_top : &grid->sparkline_top) = scale_top(unit, highest);
    }
}

static const char *why_empty(const struct grid *grid)
{
    const struct screen *screen = grid->screen;
    if (grid->table->row_count > 0)
        return screen->choices.filter[0] ? "No row passes the filter; Esc clears it."
                                         : "Every row is idle; i shows them.";
    return scope_of_tasks(grid->table->scope) ? why_no_tasks(screen)
                                              : "This machine has no such part; g goes on to the next.";
}

void grid_draw(const struct screen *screen, const struct box *box)
{
    struct grid grid = {screen, &screen->layout.grid, rows_table(&screen->rows, screen_scope(screen)), 0, 0};
    int y = grid.layout->heading_lines;
    struct box headings = box_part(box, 0, y - HEADING_LINES, box->width, HEADING_LINES);
    draw_headings(&grid, &headings);
    find_scales(&grid);
    if (grid.layout->has_total) {
        struct box line = box_part(box, 0, y++, box->width, 1);
        draw_total(&grid, &line);
    }
    for (int i = 0; i < screen->layout.lines.shown; i++) {
        struct box line = box_part(box, 0, y++, box->width, 1);
        draw_row(&grid, &line, screen->layout.lines.first + i);
    }
    struct box remark = box_part(box, 1, y + 1, box->width - 2, box->height);
    if (screen->rows.count == 0)
        box_wrapped(&remark, 0, ROLE_DIM, why_empty(&grid));
}

static void prepare_sparklines(struct screen *screen, const struct grid_field *field)
{
    struct series_key key = {SCOPE_ALL, 0, field->column};
    if (screen->layout.grid.has_total)
        graphs_prepare(&screen->graphs, &screen->history, key, sparkline_length(field));
    for (int i = 0; i < screen->layout.lines.shown; i++) {
        key.scope = screen->rows.listed[screen->layout.lines.first + i].table->scope;
        graphs_prepare(&screen->graphs, &screen->history, key, sparkline_length(field));
    }
}

/* The stolen time is 0 on most machines, and the coverage is that of the title line on every row. Once either has said
 * more than that, it stays, so that the layout does not jump back and forth. */
static void note_constants(struct grid_layout *layout, const struct table *table)
{
    const struct cell *whole = &table->total.cells[COL_COVERAGE_PCT];
    layout->has_steal |= table_highest(table, COL_STEAL_PCT) >= NOTABLE_STEAL_PCT;
    for (const struct table_row *row = table->rows; row < table->rows + table->row_count; row++) {
        const struct cell *own = &row->cells[COL_COVERAGE_PCT];
        layout->coverage_differs |= own->status == STATUS_OK && whole->status == STATUS_OK &&
                                    !row_is_idle(row, table->scope) &&
                                    fabs(own->value - whole->value) >= NOTABLE_COVERAGE_POINTS;
    }
}

int grid_prepare(struct screen *screen, const struct box *box, struct grid_label label)
{
    struct grid_layout *layout = &screen->layout.grid;
    const struct table *table = rows_table(&screen->rows, screen_scope(screen));
    int kind_width = scope_of_tasks(table->scope) ? 0 : widest_kind(screen->catalog);
    layout->label = label;
    layout->label.width = label.name_width + (kind_width ? kind_width + 1 : 0);
    note_constants(layout, table);
    grid_offer_fields(screen, layout);
    grid_lay_out(layout, layout->label.width, box->width, screen->scroll.columns);
    screen->scroll.columns = lesser(screen->scroll.columns, layout->max_scroll);

    /* In a box of few lines, a row gets the first line, and the lower heading gets the second. */
    layout->heading_lines = clamped(box->height - 1, 0, HEADING_LINES);
    layout->has_total = table->scope != SCOPE_ALL && table->row_count > 0 && box->height > layout->heading_lines + 1;
    int above = layout->heading_lines + layout->has_total, room = box->height - above;
    struct row_cursor *cursor = &screen->scroll.cursor;
    if (cursor->follows)
        cursor->top = clamped(cursor->top, cursor->index - room + 1, cursor->index);
    screen->layout.lines = scroll_fit(&cursor->top, room, screen->rows.count);
    for (int i = 0; i < layout->count; i++) {
        if (layout->fields[i].kind == FIELD_SPARKLINE)
            prepare_sparklines(screen, &layout->fields[i]);
    }
    return above + screen->layout.lines.shown;
}

void grid_move(struct screen *screen, int key)
{
    struct row_cursor *cursor = &screen->scroll.cursor;
    bool wheel = key == INPUT_WHEEL_UP || key == INPUT_WHEEL_DOWN;
    if (screen->choices.detail) {
        screen_select(screen, cursor->index + (key == INPUT_UP || key == INPUT_LEFT ? -1 : 1));
    } else if (key == INPUT_LEFT || key == INPUT_RIGHT) {
        screen->scroll.columns = greater(screen->scroll.columns + (key == INPUT_RIGHT ? 1 : -1), 0);
    } else if (wheel && screen->layout.lines.count > screen->layout.lines.shown) {
        cursor->top = scrolled_to(key, screen->layout.lines);
        cursor->follows = false;
    } else {
        key = !wheel ? key : key == INPUT_WHEEL_UP ? INPUT_UP : INPUT_DOWN;
        screen_select(screen, moved_to(key, cursor->index, screen->layout.lines.shown, screen->rows.count));
    }
}
