/* -f text: a table for people, with the screen's numbers and marks. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/clock.h"
#include "misstop/integers.h"
#include "misstop/verdict.h"
#include "printer.h"

enum { CELL_WIDTH = BRIEF_WIDTH + 1, TASK_ID_WIDTH = 7, CPU_ID_WIDTH = 4, COUNT_WIDTH = 16 };

/* A program has thousands of lines. The formats for machines give them all. */
enum { LISTED_ENTRIES = 20, NAME_WIDTH = 56 };

/* What follows the numbers of a function or a line. */
enum code_label { LABEL_NAME, LABEL_OTHER_NAME, LABEL_OBJECT, LABEL_COMMAND, CODE_LABELS };

struct text_column {
    int column;
    struct text heading;
    int heading_width, width;
    bool whole_count; /* it is given with all its digits */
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
    bool is_count = printer->settings->counts && unit_infos[column->unit].per_second;
    if (is_count && shown->heading.length > 2 && strcmp(shown->heading.data + shown->heading.length - 2, "/s") == 0) {
        shown->heading.data[shown->heading.length -= 2] = '\0';
        shown->heading_width -= 2;
    }
    shown->whole_count = is_count && printer->settings->columns_named;
    if (plan_marks(plan, id) & MARK_PROXY) {
        text_add(&shown->heading, "*");
        shown->heading_width++;
    }
    shown->width = greater(shown->heading_width, id == COL_VERDICT    ? 1 + VERDICT_WIDTH
                                                 : shown->whole_count ? COUNT_WIDTH
                                                                      : CELL_WIDTH + printer->repeated);
}

static void lay_out(struct layout *layout, const struct printer *printer, const struct plan *plan)
{
    const struct output_settings *settings = printer->settings;
    layout->count = 0;
    layout->hybrid = printer->catalog->kind_count > 1;
    layout->id_width = greater((int)strlen(scope_names[settings->scope]),
                               scope_of_tasks(settings->scope) ? TASK_ID_WIDTH : CPU_ID_WIDTH);
    if (settings->ranking)
        layout->id_width = CELL_WIDTH;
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

static void add_headings(struct text *out, const struct layout *layout, const char *first)
{
    text_add(out, "%*s", layout->id_width, first);
    for (int i = 0; i < layout->count; i++) {
        const struct text_column *shown = &layout->shown[i];
        text_add(out, " %*s%s", shown->width - shown->heading_width, "", text_string(&shown->heading));
        if (layout->change_width)
            text_add(out, "%*s", layout->change_width, "change");
    }
}

static void print_headings(struct text *out, const struct layout *layout, enum scope scope)
{
    add_headings(out, layout, scope == SCOPE_CGROUP ? "" : scope_names[scope]);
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

static void format_cell(const struct text_column *shown, const struct cell *cell, enum unit unit,
                        char out[NUMBER_BYTES])
{
    if (shown->whole_count && cell->status == STATUS_OK)
        snprintf(out, NUMBER_BYTES, "%s%.0f", (char[]){mark_sign(cell->marks), '\0'}, fmin(cell->value, 1e40));
    else
        cell_brief(cell, unit, out);
}

/* Returns the marks that it shows. */
static unsigned add_value(struct printer *printer, const struct text_column *shown, const struct cell *cell,
                          struct change change)
{
    enum unit unit = printer->catalog->columns[shown->column].unit;
    unsigned marks = cell->status == STATUS_OK ? cell->marks : 0;
    char brief[NUMBER_BYTES];
    format_cell(shown, cell, unit, brief);
    text_add(&printer->out, " %*s", shown->width, brief);
    if (!printer->settings->baseline)
        return marks;
    if (change.present)
        baseline_format_change(change.value, unit, change.marks, brief);
    text_add(&printer->out, " %*s", CHANGE_WIDTH, change.present ? brief : "-");
    return marks | change.marks;
}

static void print_spreads(struct printer *printer, const struct layout *layout, const struct table *table,
                          const struct table_row *row)
{
    text_add(&printer->out, "%*s", layout->id_width, "");
    for (const struct text_column *shown = layout->shown; shown < layout->shown + layout->count; shown++) {
        enum unit unit = printer->catalog->columns[shown->column].unit;
        double spread = printer_spread(printer, table, row, shown->column);
        char text[NUMBER_BYTES + sizeof PLUS_MINUS] = PLUS_MINUS;
        if (isfinite(spread))
            format_cell(shown, &(struct cell){.value = spread}, unit, text + strlen(PLUS_MINUS));
        text_add(&printer->out, " %*s", shown->width, isfinite(spread) ? text : "");
        if (!printer->settings->baseline)
            continue;
        baseline_format_spread(printer_change(printer, table, row, shown->column).spread, unit, text);
        text_add(&printer->out, " %*s", CHANGE_WIDTH, text);
    }
    text_end_line(&printer->out);
}

/* Returns the marks that it shows. */
static unsigned print_row(struct printer *printer, const struct layout *layout, const struct table *table,
                          const struct table_row *row)
{
    struct text *out = &printer->out;
    unsigned marks = 0;
    add_id(out, layout, table, row);
    const struct baseline *baseline = printer->settings->baseline;
    for (const struct text_column *shown = layout->shown; shown < layout->shown + layout->count; shown++) {
        struct cell cell = printer_cell(printer, row, shown->column);
        marks |= add_value(printer, shown, &cell,
                           baseline ? printer_change(printer, table, row, shown->column) : (struct change){0});
    }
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
    if (printer->repeated)
        print_spreads(printer, layout, table, row);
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

static void begin_table(struct printer *printer, struct layout *layout, const struct plan *plan, int64_t wall_ms,
                        double seconds)
{
    char time[ISO_TIME_BYTES];
    clock_format_iso(wall_ms, time);
    text_add(&printer->out, "\n%s  %s%.2f s", time, seconds < 0.01 ? "<" : "", seconds < 0.01 ? 0.01 : seconds);
    if (printer->repeated)
        text_add(&printer->out, "  totals, mean of %d runs", run_totals_facts(printer->settings->totals)->runs);
    else if (printer->settings->totals)
        text_add(&printer->out, "  %s", printer->settings->counts ? "totals" : "whole run; changes are of totals");
    if (plan->method.origin != ORIGIN_MEASURED)
        text_add(&printer->out, "  %s", origin_names[plan->method.origin]);
    if (printer->settings->ranking) {
        text_add(&printer->out, "  ranked by ");
        text_add_clean(&printer->out, plan->catalog->columns[printer->settings->sort].numerator, -1, false);
    }
    text_end_line(&printer->out);
    lay_out(layout, printer, plan);
    if (!printer->settings->columns_named)
        print_titles(printer, layout);
}

static void end_table(struct printer *printer, struct layout *layout, unsigned marks)
{
    if (marks & MARK_PARTIAL)
        text_add(&printer->out, "%s\n", PARTIAL_LEGEND);
    if (marks & MARK_UNSTEADY)
        text_add(&printer->out, "%s\n", UNSTEADY_LEGEND);
    for (int i = 0; i < layout->count; i++)
        text_free(&layout->shown[i].heading);
}

static void print(struct printer *printer, const struct table *table)
{
    const struct frame *frame = table->frame;
    struct layout layout;
    begin_table(printer, &layout, frame->plan, frame->wall_ms, (double)frame->duration_ns / NS_PER_S);
    print_headings(&printer->out, &layout, table->scope);
    unsigned marks = print_row(printer, &layout, table, &table->total);
    if (table->scope != SCOPE_ALL)
        for (int i = 0; i < table->row_count; i++)
            marks |= print_row(printer, &layout, table, &table->rows[i]);
    end_table(printer, &layout, marks);
}

/* Outside text, which the caller frees. A NULL entry gives the heading. */
static char *code_label(const struct code_table *table, const struct code_entry *entry, enum code_label label)
{
    static const char *const of_functions[CODE_LABELS] = {"function", "worst line", "object", "command"};
    static const char *const of_lines[CODE_LABELS] = {"line", "function", "object", "command"};
    bool by_line = table->ranking == RANK_LINES;
    if (!entry)
        return xstrdup((by_line ? of_lines : of_functions)[label]);
    if (entry == &table->total)
        return xstrdup(label == LABEL_NAME ? "all" : "");
    if (label == LABEL_NAME || label == LABEL_OTHER_NAME) {
        bool of_line = by_line == (label == LABEL_NAME);
        return of_line && !entry->site.line ? xstrdup("-")
                                            : printer_code_name(of_line ? RANK_LINES : RANK_FUNCTIONS, entry);
    }
    const char *name = label == LABEL_OBJECT ? code_base_name(entry->site.object) : entry->site.process;
    return xstrdup(name ? name : "-");
}

/* Pads each label to its width, or raises that width. */
static void add_labels(struct text *out, const struct code_table *table, const struct code_entry *entry, int *widths)
{
    for (int label = 0; label < CODE_LABELS; label++) {
        char *text = code_label(table, entry, (enum code_label)label);
        text_add(out, "  ");
        int width = code_add_short(out, text, NAME_WIDTH, false);
        widths[label] = greater(widths[label], width);
        text_add(out, "%*s", widths[label] - width, "");
        free(text);
    }
    text_end_line(out);
}

/* Returns the marks that it shows. */
static unsigned add_entry_values(struct printer *printer, const struct layout *layout, const struct code_table *table,
                                 const struct code_entry *entry)
{
    const struct baseline *baseline = printer->settings->baseline;
    unsigned marks = entry->share.marks;
    char brief[NUMBER_BYTES];
    cell_brief(&entry->share, UNIT_PERCENT, brief);
    text_add(&printer->out, "%*s", layout->id_width, brief);
    for (const struct text_column *shown = layout->shown; shown < layout->shown + layout->count; shown++) {
        struct cell cell = printer_code_cell(printer, table, entry, shown->column);
        marks |= add_value(printer, shown, &cell,
                           baseline ? printer_code_change(printer, table, entry, shown->column) : (struct change){0});
    }
    if (table->method.sampled_event)
        text_add(&printer->out, " %7" PRIu64, entry->samples);
    return marks;
}

static void add_code_footer(struct text *out, const struct code_table *table, int listed)
{
    double rest = 0;
    int others = 0;
    for (int i = listed; i < table->entry_count; i++) {
        rest += table->entries[i].share.value;
        others += table->entries[i].count > 0;
    }
    char brief[NUMBER_BYTES];
    number_brief(rest, UNIT_PERCENT, brief);
    if (others)
        text_add(out, "and %s%% in %d more; -f csv and -f json list them all\n", brief, others);
    struct text samples = {0};
    code_add_samples(&samples, table);
    if (text_add_clean(out, text_string(&samples), -1, false))
        text_end_line(out);
    text_free(&samples);
}

static void print_code(struct printer *printer, const struct code_table *table)
{
    struct text *out = &printer->out, scratch = {0};
    int listed = lesser(table->entry_count, LISTED_ENTRIES), widths[CODE_LABELS] = {0};
    while (listed > 0 && table->entries[listed - 1].count == 0)
        listed--;
    for (int i = 0; i < listed; i++)
        add_labels(&scratch, table, &table->entries[i], widths);
    text_free(&scratch);

    struct layout layout;
    begin_table(printer, &layout, table->plan, table->wall_ms, printer_code_seconds(printer, table));
    add_headings(out, &layout, "share%");
    text_add(out, "%s", table->method.sampled_event ? " samples" : "");
    add_labels(out, table, NULL, widths);
    unsigned marks = 0;
    for (int i = -1; i < listed; i++) {
        const struct code_entry *entry = i < 0 ? &table->total : &table->entries[i];
        marks |= add_entry_values(printer, &layout, table, entry);
        add_labels(out, table, entry, widths);
    }
    add_code_footer(out, table, listed);
    end_table(printer, &layout, marks);
}

const struct format text_format = {
    .name = "text", .for_people = true, .begin = begin, .print = print, .print_code = print_code};
