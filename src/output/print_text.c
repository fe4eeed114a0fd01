/* -f text: a table for people, with the screen's numbers and marks. */
#include <string.h>

#include "misstop/clock.h"
#include "misstop/integers.h"
#include "printer.h"

enum { CELL_WIDTH = BRIEF_WIDTH + 1, TASK_ID_WIDTH = 7, CPU_ID_WIDTH = 4 };

struct text_column {
    int column;
    struct text heading;
    int heading_width, width;
};

struct layout {
    struct text_column shown[MAX_COLUMNS];
    int count;
    int id_width;
    bool hybrid;      /* rows end with their kind of core */
    int change_width; /* with the space before it; 0 without a baseline */
};

/* Users who name columns see those names; otherwise the headings are the screen's, under their groups' titles. */
static void add_column(struct layout *layout, const struct printer *printer, const struct plan *plan, int id)
{
    const struct column *column = &plan->catalog->columns[id];
    struct text_column *shown = &layout->shown[layout->count++];
    *shown = (struct text_column){.column = id};
    shown->heading_width =
        text_add_clean(&shown->heading, printer->settings->columns_named ? column->name : column->heading, -1, false);
    if (plan_marks(plan, id) & MARK_PROXY) {
        text_add(&shown->heading, "*");
        shown->heading_width++;
    }
    shown->width = greater(shown->heading_width, CELL_WIDTH);
}

static void lay_out(struct layout *layout, const struct printer *printer, const struct plan *plan)
{
    const struct output_settings *settings = printer->settings;
    layout->count = 0;
    layout->hybrid = printer->catalog->kind_count > 1;
    layout->id_width = greater((int)strlen(scope_names[settings->scope]),
                               scope_of_tasks(settings->scope) ? TASK_ID_WIDTH : CPU_ID_WIDTH);
    layout->change_width = settings->baseline ? 1 + CHANGE_WIDTH : 0;
    for (int i = 0; i < settings->columns.count; i++)
        if (settings->columns_named || !plan_lacks(plan, settings->columns.ids[i]))
            add_column(layout, printer, plan, settings->columns.ids[i]);
}

static void add_rule(struct text *out, int width)
{
    for (int i = 0; i < width; i++)
        text_add_bytes(out, "-", 1);
}

static void add_title(struct text *out, enum column_group column_group, int width)
{
    const char *title = column_groups[column_group].title;
    int spare = width - (int)strlen(title) - 2;
    if (column_group == COLUMN_GROUP_ALWAYS || spare < 2) {
        text_add(out, " %*.*s", width, width, column_group == COLUMN_GROUP_ALWAYS ? "" : title);
        return;
    }
    text_add(out, " ");
    add_rule(out, spare / 2);
    text_add(out, " %s ", title);
    add_rule(out, spare - spare / 2);
}

static void print_titles(struct printer *printer, const struct layout *layout)
{
    const struct column *columns = printer->catalog->columns;
    text_add(&printer->out, "%*s", layout->id_width, "");
    for (int i = 0; i < layout->count;) {
        enum column_group column_group = columns[layout->shown[i].column].column_group;
        int width = -1;
        for (; i < layout->count && columns[layout->shown[i].column].column_group == column_group; i++)
            width += 1 + layout->shown[i].width + layout->change_width;
        add_title(&printer->out, column_group, width);
    }
    text_end_line(&printer->out);
}

static void print_headings(struct text *out, const struct layout *layout, enum scope scope)
{
    text_add(out, "%*s", layout->id_width, scope == SCOPE_CGROUP ? "" : scope_names[scope]);
    for (int i = 0; i < layout->count; i++) {
        const struct text_column *shown = &layout->shown[i];
        text_add(out, " %*s%s", shown->width - shown->heading_width, "", text_string(&shown->heading));
        if (layout->change_width)
            text_add(out, "%*s", layout->change_width, "change");
    }
    if (scope_of_tasks(scope))
        text_add(out, "  %s", scope == SCOPE_CGROUP ? "cgroup" : "command");
    else if (layout->hybrid)
        text_add(out, "  kind");
    text_end_line(out);
}

static void add_id(struct text *out, const struct layout *layout, const struct table *table,
                   const struct table_row *row)
{
    if (row == &table->total)
        text_add(out, "%*s", layout->id_width, "all");
    else if (row->id == NOWHERE || table->scope == SCOPE_CGROUP)
        text_add(out, "%*s", layout->id_width, "-");
    else
        text_add(out, "%*d", layout->id_width, row->id);
}

/* Returns the marks that it shows. */
static unsigned add_value(struct printer *printer, const struct text_column *shown, const struct table *table,
                          const struct table_row *row)
{
    const struct cell *cell = &row->cells[shown->column];
    enum unit unit = printer->catalog->columns[shown->column].unit;
    unsigned marks = cell->status == STATUS_OK ? cell->marks : 0;
    char brief[NUMBER_BYTES];
    cell_brief(cell, unit, brief);
    text_add(&printer->out, " %*s", shown->width, brief);
    if (!printer->settings->baseline)
        return marks;
    struct change change = printer_change(printer->settings->baseline, table, row, shown->column);
    if (change.present)
        baseline_format_change(change.value, unit, change.marks, brief);
    text_add(&printer->out, " %*s", CHANGE_WIDTH, change.present ? brief : "-");
    return marks | change.marks;
}

/* Returns the marks that it shows. */
static unsigned print_row(struct printer *printer, const struct layout *layout, const struct table *table,
                          const struct table_row *row)
{
    struct text *out = &printer->out;
    unsigned marks = 0;
    add_id(out, layout, table, row);
    for (int i = 0; i < layout->count; i++)
        marks |= add_value(printer, &layout->shown[i], table, row);
    if (scope_of_tasks(table->scope) && row != &table->total) {
        const char *name = printer_row_name(table, row);
        text_add(out, "  ");
        text_add_clean(out, name ? name : "?", -1, false);
    } else if (printer_row_kind(table, row)) {
        text_add(out, "  ");
        text_add_clean(out, printer_row_kind(table, row), -1, false);
    }
    if (printer_row_lacks_cpus(row))
        text_add(out, "  (%d of %d CPUs)", row->members - row->unwatched, row->members);
    text_end_line(out);
    return marks;
}

static bool begin(struct printer *printer, const struct plan *plan, struct error *error)
{
    (void)error;
    struct text *out = &printer->out;
    text_add_clean(out, plan->machine->model, -1, false);
    for (int kind = 0; kind < plan->catalog->kind_count; kind++) {
        text_add(out, "%s", kind == 0 ? ", profile " : " + ");
        text_add_clean(out, plan->catalog->profiles[kind]->name, -1, false);
    }
    text_add(out, ", %s", mode_names[plan->method.mode]);
    if (plan->method.counted_name[0]) {
        text_add(out, ", ");
        text_add_clean(out, plan->method.counted_name, -1, false);
    }
    text_end_line(out);
    return true;
}

static void print(struct printer *printer, const struct table *table)
{
    const struct frame *frame = table->frame;
    char time[ISO_TIME_BYTES];
    clock_format_iso(frame->wall_ms, time);
    double seconds = (double)frame->duration_ns / NS_PER_S;
    text_add(&printer->out, "\n%s  %s%.2f s", time, seconds < 0.01 ? "<" : "", seconds < 0.01 ? 0.01 : seconds);
    if (frame->plan->method.origin != ORIGIN_MEASURED)
        text_add(&printer->out, "  %s", origin_names[frame->plan->method.origin]);
    text_end_line(&printer->out);

    struct layout layout;
    lay_out(&layout, printer, frame->plan);
    if (!printer->settings->columns_named)
        print_titles(printer, &layout);
    print_headings(&printer->out, &layout, table->scope);
    unsigned marks = print_row(printer, &layout, table, &table->total);
    if (table->scope != SCOPE_ALL)
        for (int i = 0; i < table->row_count; i++)
            marks |= print_row(printer, &layout, table, &table->rows[i]);
    if (marks & MARK_PARTIAL)
        text_add(&printer->out, "%s\n", PARTIAL_LEGEND);
    if (marks & MARK_UNSTEADY)
        text_add(&printer->out, "%s\n", UNSTEADY_LEGEND);
    for (int i = 0; i < layout.count; i++)
        text_free(&layout.shown[i].heading);
}

const struct format text_format = {.name = "text", .for_people = true, .begin = begin, .print = print};
