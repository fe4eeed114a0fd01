/* -f csv: a header, and then one line for each row and tick. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/clock.h"
#include "misstop/verdict.h"
#include "printer.h"

/* Spreadsheets run a field that starts with one of these as a formula, quoted or not. */
static bool starts_formula(const char *field)
{
    char first = field[strspn(field, " ")];
    return first && strchr("=+-@", first);
}

static void add_outside_text(struct text *out, const char *outside)
{
    if (!outside)
        return;
    char *field = xformat("%s%s", starts_formula(outside) ? "'" : "", outside);
    printer_add_quoted(out, field, '"');
    free(field);
}

static void add_text_field(struct text *out, const char *outside)
{
    text_add_bytes(out, ",", 1);
    add_outside_text(out, outside);
}

/* A column may be named after an event, with commas and the like. */
static void add_heading(struct text *out, const char *name, const char *suffix)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.:-=/";
    char *heading = xformat("%s%s", name, suffix);
    text_add_bytes(out, ",", 1);
    if (heading[strspn(heading, plain)] || starts_formula(heading))
        add_outside_text(out, heading);
    else
        text_add(out, "%s", heading);
    free(heading);
}

static void add_number(struct text *out, bool present, double value)
{
    char field[1 + NUMBER_BYTES] = ",";
    if (present)
        number_exact(value, field + 1);
    text_add_bytes(out, field, strlen(field));
}

static bool has_command(enum scope scope)
{
    return scope == SCOPE_PROCESS || scope == SCOPE_THREAD;
}

/* These follow the columns. Rows by function leave out the last, which would repeat their id. */
static const char *const code_fields[] = {"object",  "share_pct", "count", "samples", "imprecise",
                                          "command", "file",      "line",  "function"};

static int code_field_count(enum code_ranking ranking)
{
    return ranking ? COUNT_OF(code_fields) - (ranking == RANK_FUNCTIONS) : 0;
}

static void add_headings(struct printer *printer, const char *suffix)
{
    const struct column_list *list = &printer->settings->columns;
    for (int i = 0; i < list->count; i++)
        add_heading(&printer->out, printer->catalog->columns[list->ids[i]].name, suffix);
}

/* Functions and lines have only means. */
static bool has_spreads(const struct printer *printer)
{
    return printer->repeated && !printer->settings->ranking;
}

static bool begin(struct printer *printer, const struct plan *plan, struct error *error)
{
    static const char *const fields[] = {"time", "scope", "id", "command"};
    const struct output_settings *settings = printer->settings;
    (void)plan;
    text_add(&printer->out, "time,scope,id");
    add_headings(printer, "");
    for (int i = 0; i < code_field_count(settings->ranking); i++)
        add_heading(&printer->out, code_fields[i], "");
    if (!settings->ranking && has_command(settings->scope))
        text_add(&printer->out, ",command");
    if (settings->baseline)
        add_headings(printer, "_change");
    if (settings->counts)
        text_add(&printer->out, ",elapsed_s%s", printer->repeated ? ",runs" : "");
    if (has_spreads(printer))
        add_headings(printer, "_spread");
    if (has_spreads(printer) && settings->baseline)
        add_headings(printer, "_change_spread");
    text_add(&printer->out, "\n");
    return printer_check_names(printer, fields, COUNT_OF(fields), error) && printer_check_total_names(printer, error) &&
           printer_check_names(printer, code_fields, code_field_count(settings->ranking), error);
}

static void add_elapsed(struct printer *printer)
{
    if (!printer->settings->counts)
        return;
    const struct run_facts *facts = run_totals_facts(printer->settings->totals);
    add_number(&printer->out, true, facts->seconds);
    if (printer->repeated)
        text_add(&printer->out, ",%d", facts->runs);
}

static void add_spreads(struct printer *printer, const struct table *table, const struct table_row *row)
{
    const struct column_list *columns = &printer->settings->columns;
    for (int of_change = 0; of_change <= (printer->settings->baseline != NULL); of_change++) {
        for (const int *id = columns->ids; id < columns->ids + columns->count; id++) {
            double spread =
                of_change ? printer_change(printer, table, row, *id).spread : printer_spread(printer, table, row, *id);
            add_number(&printer->out, isfinite(spread), spread);
        }
    }
}

static void print_row(struct printer *printer, const struct table *table, const struct table_row *row)
{
    struct text *out = &printer->out;
    const struct column_list *columns = &printer->settings->columns;
    if (table->scope == SCOPE_CGROUP)
        add_outside_text(out, printer_row_name(table, row));
    else if (row->id != NOWHERE)
        text_add(out, "%d", row->id);
    for (int i = 0; i < columns->count; i++) {
        struct cell cell = printer_cell(printer, row, columns->ids[i]);
        if (columns->ids[i] == COL_VERDICT && cell.status == STATUS_OK)
            text_add(out, ",%s", verdict_cell_word(&cell));
        else
            add_number(out, cell.status == STATUS_OK, cell.value);
    }
    if (has_command(table->scope))
        add_text_field(out, printer_row_name(table, row));
    if (printer->settings->baseline) {
        for (int i = 0; i < columns->count; i++) {
            struct change change = printer_change(printer, table, row, columns->ids[i]);
            add_number(out, change.present, change.value);
        }
    }
    add_elapsed(printer);
    if (has_spreads(printer))
        add_spreads(printer, table, row);
    text_add_bytes(out, "\n", 1);
}

static void print(struct printer *printer, const struct table *table)
{
    char time[ISO_TIME_BYTES];
    clock_format_iso(table->frame->wall_ms, time);
    for (int i = 0; i < table->row_count; i++) {
        text_add(&printer->out, "%s,%s,", time, scope_names[table->scope]);
        print_row(printer, table, &table->rows[i]);
    }
}

static void add_whole(struct text *out, bool present, double value)
{
    text_add(out, present ? ",%.0f" : ",", value);
}

static void add_code_fields(struct text *out, const struct code_table *table, const struct code_entry *entry)
{
    const struct code_site *site = &entry->site;
    add_text_field(out, code_base_name(site->object));
    add_number(out, entry->share.status == STATUS_OK, entry->share.value);
    add_whole(out, true, entry->count);
    add_whole(out, table->method.sampled_event, (double)entry->samples);
    add_whole(out, table->method.sampled_event, (double)entry->imprecise);
    add_text_field(out, site->process);
    add_text_field(out, site->file);
    add_whole(out, site->line, site->line);
    if (table->ranking == RANK_LINES)
        add_text_field(out, site->function);
}

static void print_entry(struct printer *printer, const struct code_table *table, const struct code_entry *entry)
{
    struct text *out = &printer->out;
    const struct column_list *columns = &printer->settings->columns;
    char *name = printer_code_name(table->ranking, entry);
    add_text_field(out, name);
    free(name);
    for (int i = 0; i < columns->count; i++) {
        struct cell cell = printer_code_cell(printer, table, entry, columns->ids[i]);
        add_number(out, cell.status == STATUS_OK, cell.value);
    }
    add_code_fields(out, table, entry);
    if (printer->settings->baseline) {
        for (int i = 0; i < columns->count; i++) {
            struct change change = printer_code_change(printer, table, entry, columns->ids[i]);
            add_number(out, change.present, change.value);
        }
    }
    add_elapsed(printer);
    text_add_bytes(out, "\n", 1);
}

static void print_code(struct printer *printer, const struct code_table *table)
{
    char time[ISO_TIME_BYTES];
    clock_format_iso(table->wall_ms, time);
    for (int i = 0; i < table->entry_count; i++) {
        text_add(&printer->out, "%s,%s", time, printer_scope_name(printer));
        print_entry(printer, table, &table->entries[i]);
    }
}

const struct format csv_format = {
    .name = "csv", .lacks_marks = true, .begin = begin, .print = print, .print_code = print_code};
