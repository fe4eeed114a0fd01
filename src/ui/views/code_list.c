/* Draws a list of functions or lines, with as many fields as the width allows. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "code.h"
#include "misstop/alloc.h"
#include "misstop/verdict.h"
#include "widgets.h"

enum code_field_kind { SHARE, BAR, COUNT, FIGURE, CHANGE, SAMPLES, NAME, PLACE, SOURCE, OBJECT, PROCESS };

enum { GAP = 2, MOST_FIGURES = 8, MOST_LABEL_WIDTH = 20, MOST_NAME_WIDTH = 72 };

struct code_field {
    enum code_field_kind kind;
    int width;
    int priority; /* the highest number is dropped first, and 0 never */
    int column;
    int x; /* -1 if it was dropped */
    bool names_objects;
};

struct code_fields {
    struct code_field items[PROCESS + MOST_FIGURES];
    int count;
};

static bool is_simulated(const struct screen *screen)
{
    return screen_plan(screen)->method.origin == ORIGIN_SIMULATED;
}

/* A simulator's rates depend on its own speed, so its events are shown as totals. A ratio that code is ranked by stands
 * for its numerator. */
void add_code_label(struct text *out, const struct screen *screen, int column)
{
    const struct column *about = &screen->catalog->columns[column];
    bool for_numerator = about->denominator && column == screen->columns.sort;
    const char *label = for_numerator ? about->numerator : about->label;
    int length = (int)strlen(label);
    bool per_second = length > 2 && strcmp(label + length - 2, "/s") == 0;
    if (per_second && is_simulated(screen))
        text_add(out, "%.*s%s", length - 2, label, strstr(label, "miss/s") ? "es" : "");
    else
        text_add(out, "%s%s", label, for_numerator && !is_simulated(screen) ? "/s" : "");
    text_add(out, "%s", column_is_proxy(screen_plan(screen), column) ? "*" : "");
}

static void format_total(struct cell cell, char out[NUMBER_BYTES])
{
    char sign[] = {mark_sign(cell.marks), '\0'};
    if (cell.status == STATUS_OK && cell.value < 999.5)
        snprintf(out, NUMBER_BYTES, "%s%.0f", sign, cell.value);
    else
        cell_brief(&cell, UNIT_RATE, out);
}

void format_code_count(const struct code_table *table, const struct code_entry *entry, char out[NUMBER_BYTES])
{
    struct cell cell = {.status = STATUS_OK, .marks = entry->share.marks, .value = entry->count};
    if (table->method.sampled_event) {
        cell.value /= table->seconds;
        cell_brief(&cell, UNIT_RATE, out);
    } else {
        format_total(cell, out);
    }
}

/* A baseline has the rates of all processes together, which say nothing about a part or about a run's totals. */
bool code_is_compared(const struct screen *screen)
{
    const struct code_choices *code = &screen->choices.code;
    return screen->comparison.baseline && code->scope == SCOPE_ALL && !code->function && !is_simulated(screen);
}

static void offer(struct code_fields *fields, enum code_field_kind kind, int width, int priority, int column)
{
    fields->items[fields->count++] = (struct code_field){kind, width, priority, column, .x = -1};
}

static void offer_column(struct code_fields *fields, const struct screen *screen, int column, int priority)
{
    struct text label = {0};
    add_code_label(&label, screen, column);
    bool ranked = column == screen->columns.sort;
    offer(fields, ranked ? COUNT : FIGURE, clamped(cells_wide(label.data) + ranked, BRIEF_WIDTH + 1, MOST_LABEL_WIDTH),
          priority, column);
    text_free(&label);
}

/* The simulator counts every event, so other columns have values too: the ranked event as a percentage, and the other
 * events' totals. */
static void offer_other_columns(struct code_fields *fields, const struct screen *screen)
{
    const struct catalog *catalog = screen->catalog;
    int ranked = screen->columns.sort, most = fields->count + MOST_FIGURES;
    struct column_list shown = columns_to_show(&screen->choices, screen_plan(screen), SCOPE_PROCESS).list;
    for (const int *id = shown.ids; id < shown.ids + shown.count; id++) {
        bool is_share = catalog->columns[*id].unit == UNIT_PERCENT && code_rate_column(catalog, *id) == ranked;
        if (is_share && *id != ranked && fields->count < most)
            offer_column(fields, screen, *id, 3);
    }
    const struct column_list *rates = &screen->columns.list;
    for (const int *id = rates->ids; id < rates->ids + rates->count; id++) {
        if (*id != ranked && fields->count < most)
            offer_column(fields, screen, *id, column_merit(*id) < 0 ? 5 : 6);
    }
}

/* A list without headings has only the figures that the list above it explains. */
static void offer_figures(struct code_fields *fields, const struct screen *screen, const struct code_list *list,
                          int width, bool has_headings)
{
    offer(fields, SHARE, BRIEF_WIDTH + 2, 0, NO_COLUMN);
    offer(fields, BAR, clamped(width / 16, 4, 10), 4, NO_COLUMN);
    offer_column(fields, screen, screen->columns.sort, 0);
    if (has_headings && is_simulated(screen))
        offer_other_columns(fields, screen);
    if (has_headings && code_is_compared(screen))
        offer(fields, CHANGE, 8, 1, screen->columns.sort);
    if (has_headings && list->table.method.sampled_event)
        offer(fields, SAMPLES, 7, 6, NO_COLUMN);
}

static void offer_names(struct code_fields *fields, const struct screen *screen, const struct code_list *list,
                        int width)
{
    bool of_lines = list->table.ranking == RANK_LINES;
    bool has_processes = list->has_processes && screen->choices.code.scope != SCOPE_PROCESS;
    int place_width = clamped(width / 5 + 2, 18, 28);
    if (list == &screen->code.lines) {
        offer(fields, PLACE, place_width + 2, 0, NO_COLUMN);
        offer(fields, SOURCE, width * 2 / 5, 0, NO_COLUMN);
        return;
    }
    if (of_lines)
        offer(fields, PLACE, place_width, 0, NO_COLUMN);
    offer(fields, NAME, clamped(width / 3, 12, 44) - (has_processes ? 6 : 0), 0, NO_COLUMN);
    if (!of_lines)
        offer(fields, PLACE, place_width, 1, NO_COLUMN);
    offer(fields, OBJECT, 20, 5, NO_COLUMN);
    if (has_processes)
        offer(fields, PROCESS, clamped(width / 8, 9, COMMAND_WIDTH), 2, NO_COLUMN);
}

/* The name or the source takes the room that the other fields leave. */
static void place_fields(struct code_fields *fields, int width)
{
    enum { LAST_CODE_PRIORITY = 6 };
    struct code_field *end = fields->items + fields->count;
    int room = width + GAP - 1, x = 0;
    for (int priority = 0; priority <= LAST_CODE_PRIORITY; priority++) {
        for (struct code_field *field = fields->items; field < end; field++) {
            int needed = field->width + (field->kind == BAR ? 0 : GAP);
            if (field->priority == priority && (priority == 0 || needed <= room)) {
                field->x = 0;
                room -= needed;
            }
        }
    }
    for (struct code_field *field = fields->items; field < end; field++) {
        if (field->kind == NAME || field->kind == SOURCE)
            field->width = lesser(field->width + room, field->kind == NAME ? MOST_NAME_WIDTH : width);
        if (field->x < 0)
            continue;
        field->x = x - (field->kind == BAR);
        x += field->width + (field->kind == BAR ? 0 : GAP);
    }
}

/* Where objects have a field of their own, they need not stand in for missing lines. */
static void choose_places(struct code_fields *fields)
{
    bool has_objects = false;
    for (int i = 0; i < fields->count; i++)
        has_objects |= fields->items[i].kind == OBJECT && fields->items[i].x >= 0;
    for (int i = 0; i < fields->count; i++)
        fields->items[i].names_objects = !has_objects;
}

static void draw_heading(const struct screen *screen, const struct box *line, const struct code_field *field,
                         enum code_ranking ranking)
{
    static const char *const headings[] = {
        [SHARE] = "share", [BAR] = "",          [CHANGE] = "change", [SAMPLES] = "samples", [NAME] = "function",
        [PLACE] = "line",  [SOURCE] = "source", [OBJECT] = "object", [PROCESS] = "process"};
    int end = field->x + field->width;
    if (field->kind != COUNT && field->kind != FIGURE) {
        const char *heading = field->kind == PLACE && ranking == RANK_FUNCTIONS ? "worst line"
                              : field->kind == NAME && ranking == RANK_LINES    ? "mostly in function"
                                                                                : headings[field->kind];
        box_text(line, field->kind < NAME ? end - cells_wide(heading) : field->x, 0, ROLE_DIM, heading);
        return;
    }
    struct text label = {0};
    bool ranked = field->kind == COUNT;
    add_code_label(&label, screen, field->column);
    int x = end - lesser(cells_wide(label.data), field->width - ranked);
    box_outside(line, x, 0, ranked ? ROLE_HEADING : ROLE_DIM, label.data, end - x);
    if (ranked)
        box_text(line, x - 1, 0, ROLE_HEADING, "▼");
    else
        box_hotspot(line, (struct rect){field->x, 0, field->width, 1}, CLICK_HEADING, field->column);
    text_free(&label);
}

int draw_function_name(const struct box *box, int x, unsigned style, const struct code_site *site, int width)
{
    struct text name = {0}, brief = {0};
    code_add_name(&name, RANK_FUNCTIONS, site);
    code_add_short(&brief, name.data, greater(width, 0), box->canvas->ascii);
    x = box_text(box, x, 0, style, text_string(&brief));
    text_free(&name);
    text_free(&brief);
    return x;
}

/* The number survives a long file name. Code without line numbers is placed by its object. */
static void draw_place(const struct box *line, const struct code_field *field, const struct code_site *site)
{
    char number[NAME_BYTES];
    if (!site->line || !site->file) {
        box_outside(line, field->x, 0, ROLE_DIM, field->names_objects ? code_base_name(site->object) : "-",
                    field->width);
        return;
    }
    int digits = snprintf(number, sizeof number, ":%d", site->line);
    box_text(line, box_outside(line, field->x, 0, ROLE_TEXT, code_base_name(site->file), field->width - digits), 0,
             ROLE_TEXT, number);
}

static void draw_source(const struct screen *screen, const struct box *line, const struct code_field *field,
                        const struct code_site *site)
{
    const struct source_text *source = source_files_find(screen->sources, site);
    struct text text = {0};
    if (source && source_text_add_line(source, site->line, &text))
        box_outside(line, field->x, 0, ROLE_TEXT, text.length ? text_trim(text.data) : "", field->width);
    else if (!site->line || !site->file)
        box_outside(line, field->x, 0, ROLE_DIM, "[no line number]", field->width);
    else if (source)
        box_outside(line, field->x, 0, ROLE_DIM, "[no source]", field->width);
    text_free(&text);
}

static void format_figure(const struct screen *screen, const struct code_table *table, const struct code_entry *entry,
                          int column, char out[NUMBER_BYTES])
{
    struct cell cell = code_table_cell(table, entry, column);
    if (screen->catalog->columns[column].denominator) {
        cell_brief(&cell, screen->catalog->columns[column].unit, out);
        return;
    }
    cell.value *= table->seconds;
    format_total(cell, out);
}

static void format_change(const struct screen *screen, const struct code_table *table, const struct code_entry *entry,
                          char out[NUMBER_BYTES])
{
    struct cell now = code_table_cell(table, entry, table->column);
    struct cell before = baseline_code_cell(screen->comparison.baseline, table, entry, table->column);
    double change;
    if (baseline_change(&now, &before, UNIT_RATE, &change))
        baseline_format_change(change, UNIT_RATE, now.marks | before.marks, out);
    else
        text_copy(out, NUMBER_BYTES, before.status <= STATUS_UNDEFINED && now.status == STATUS_OK ? "new" : "n/a");
}

static void draw_field(const struct screen *screen, const struct box *line, const struct code_field *field,
                       const struct code_table *table, const struct code_entry *entry)
{
    const struct code_site *site = &entry->site;
    char text[NUMBER_BYTES] = "";
    int end = field->x + field->width;
    if (field->kind == SHARE)
        draw_percent(line, end, 0, ROLE_TEXT, &entry->share);
    else if (field->kind == BAR)
        draw_bar(line, field->x, 0, field->width, entry->share.value / 100, column_role(screen, table->column));
    else if (field->kind == COUNT)
        format_code_count(table, entry, text);
    else if (field->kind == FIGURE)
        format_figure(screen, table, entry, field->column, text);
    else if (field->kind == CHANGE)
        format_change(screen, table, entry, text);
    else if (field->kind == SAMPLES)
        format_total((struct cell){.status = STATUS_OK, .value = (double)entry->samples}, text);
    else if (field->kind == NAME)
        draw_function_name(line, field->x, site->function ? ROLE_TEXT : ROLE_DIM, site, field->width);
    else if (field->kind == PLACE)
        draw_place(line, field, site);
    else if (field->kind == SOURCE)
        draw_source(screen, line, field, site);
    else if (field->kind == OBJECT)
        box_outside(line, field->x, 0, ROLE_DIM, code_base_name(site->object), field->width);
    else
        box_outside(line, field->x, 0, site->process ? ROLE_TEXT : ROLE_DIM, site->process ? site->process : "several",
                    field->width);
    box_right(line, end, 0, field->kind == COUNT ? STYLE_BOLD : field->kind == SAMPLES ? ROLE_DIM : ROLE_TEXT, text);
}

static void mark_selected(const struct box *line, const struct code_fields *fields)
{
    box_restyle(line, (struct rect){0, 0, line->width, 1}, STYLE_SELECTED);
    for (const struct code_field *field = fields->items; field < fields->items + fields->count; field++) {
        if (field->kind == BAR && field->x >= 0)
            box_restyle(line, (struct rect){field->x, 0, field->width, 1}, STYLE_PICTURE);
    }
}

void draw_code_list(const struct screen *screen, const struct box *box, const struct code_list *list,
                    struct extent lines, const struct code_cursor *cursor)
{
    struct code_fields fields = {.count = 0};
    offer_figures(&fields, screen, list, box->width, cursor != NULL);
    offer_names(&fields, screen, list, box->width);
    place_fields(&fields, box->width);
    choose_places(&fields);
    for (int i = cursor ? -1 : 0; i < lines.shown; i++) {
        struct box line = box_part(box, 0, i + (cursor != NULL), box->width, 1);
        for (const struct code_field *field = fields.items; field < fields.items + fields.count; field++) {
            if (field->x >= 0 && i < 0)
                draw_heading(screen, &line, field, list->table.ranking);
            else if (field->x >= 0)
                draw_field(screen, &line, field, &list->table, code_listed(list, lines.first + i));
        }
        if (cursor && i >= 0)
            box_hotspot(&line, (struct rect){0, 0, line.width, 1}, CLICK_CODE, lines.first + i);
        if (cursor && i >= 0 && lines.first + i == cursor->index)
            mark_selected(&line, &fields);
    }
}
