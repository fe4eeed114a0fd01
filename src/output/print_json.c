/* -f json: one object for each row and tick, on a line of its own. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/clock.h"
#include "misstop/emit.h"
#include "misstop/verdict.h"
#include "printer.h"

/* A number has the same digits as in CSV. */
static void add_number(struct text *out, const char *key, bool present, double value)
{
    char digits[NUMBER_BYTES] = "null";
    if (present)
        number_exact(value, digits);
    emit_key(out, key);
    emit_raw(out, NULL, digits);
}

static void add_identity(struct text *out, const struct table *table, const struct table_row *row)
{
    if (table->scope == SCOPE_CGROUP) {
        emit_clean_string(out, "id", printer_row_name(table, row));
        return;
    }
    if (row->id == NOWHERE)
        emit_raw(out, "id", "null");
    else
        emit_integer(out, "id", row->id);
    if (printer_row_kind(table, row))
        emit_clean_string(out, "kind", printer_row_kind(table, row));
    if (table->scope == SCOPE_THREAD)
        emit_integer(out, "pid", row->pid);
    if (scope_of_tasks(table->scope))
        emit_clean_string(out, "command", printer_row_name(table, row));
}

/* The field is newer than release 1.0, so a user's column that has its name takes its place. */
static void add_host(struct printer *printer, const struct machine *machine)
{
    const struct column_list *list = &printer->settings->columns;
    for (int i = 0; i < list->count; i++)
        if (strcmp(printer->catalog->columns[list->ids[i]].name, "host") == 0)
            return;
    emit_clean_string(&printer->out, "host", *machine->host ? machine->host : NULL);
}

static void add_absence(struct text *out, const char *name, const struct cell *cell)
{
    char *reason = xstrdup(cell->reason ? cell->reason : status_reasons[cell->status]);
    for (char *at = reason; (at = strchr(at, '\n'));)
        *at = ' ';
    emit_key(out, name);
    emit_raw(out, NULL, "{");
    emit_string(out, "status", status_names[cell->status]);
    emit_clean_string(out, "reason", reason);
    emit_close(out, "}");
    free(reason);
}

static void add_marks(struct text *out, const char *name, unsigned marks)
{
    emit_key(out, name);
    emit_raw(out, NULL, "[");
    for (unsigned mark = 1; mark <= marks; mark <<= 1)
        if (marks & mark)
            emit_string(out, NULL, printer_mark_name((enum mark)mark));
    emit_close(out, "]");
}

/* `share` is that of a function or a line, or NULL. */
static void add_cells(struct printer *printer, const struct column_list *list, const struct cell *cells,
                      const struct cell *share)
{
    struct text *out = &printer->out;
    const struct column *columns = printer->catalog->columns;
    const int *end = list->ids + list->count;
    for (const int *id = list->ids; id < end; id++) {
        if (*id == COL_VERDICT && cells[*id].status == STATUS_OK)
            emit_string(out, columns[*id].name, verdict_cell_word(&cells[*id]));
        else
            add_number(out, columns[*id].name, cells[*id].status == STATUS_OK, cells[*id].value);
    }
    if (share)
        add_number(out, "share_pct", share->status == STATUS_OK, share->value);
    emit_raw(out, "absent", "{");
    if (share && share->status != STATUS_OK)
        add_absence(out, "share_pct", share);
    for (const int *id = list->ids; id < end; id++)
        if (cells[*id].status != STATUS_OK)
            add_absence(out, columns[*id].name, &cells[*id]);
    emit_close(out, "}");
    emit_raw(out, "marks", "{");
    if (share && share->marks)
        add_marks(out, "share_pct", share->marks);
    for (const int *id = list->ids; id < end; id++)
        if (cells[*id].status == STATUS_OK && cells[*id].marks)
            add_marks(out, columns[*id].name, cells[*id].marks);
    emit_close(out, "}");
}

/* The row may be NULL. */
static void add_partial(struct text *out, const struct table_row *row, const char *reason)
{
    emit_raw(out, "partial", "{");
    emit_clean_string(out, "reason", reason);
    if (row && printer_row_lacks_cpus(row)) {
        emit_integer(out, "watched_cpus", row->members - row->unwatched);
        emit_integer(out, "cpus", row->members);
    }
    emit_close(out, "}");
}

/* There is one change for each of the settings' columns. */
static void add_changes(struct printer *printer, const struct change *changes)
{
    const struct column_list *list = &printer->settings->columns;
    const struct column *columns = printer->catalog->columns;
    emit_raw(&printer->out, "change", "{");
    for (int i = 0; i < list->count; i++)
        add_number(&printer->out, columns[list->ids[i]].name, changes[i].present, changes[i].value);
    emit_close(&printer->out, "}");
    emit_raw(&printer->out, "change_marks", "{");
    for (int i = 0; i < list->count; i++)
        if (changes[i].marks)
            add_marks(&printer->out, columns[list->ids[i]].name, changes[i].marks);
    emit_close(&printer->out, "}");
}

static void add_row_changes(struct printer *printer, const struct table *table, const struct table_row *row)
{
    const struct output_settings *settings = printer->settings;
    struct change changes[MAX_COLUMNS] = {0};
    for (int i = 0; i < settings->columns.count; i++)
        changes[i] = printer_change(printer, table, row, settings->columns.ids[i]);
    add_changes(printer, changes);
}

static void add_spreads(struct printer *printer, const struct table *table, const struct table_row *row, bool of_change)
{
    const struct column_list *list = &printer->settings->columns;
    emit_raw(&printer->out, of_change ? "change_spread" : "spread", "{");
    for (const int *id = list->ids; id < list->ids + list->count; id++) {
        double spread =
            of_change ? printer_change(printer, table, row, *id).spread : printer_spread(printer, table, row, *id);
        add_number(&printer->out, printer->catalog->columns[*id].name, isfinite(spread), spread);
    }
    emit_close(&printer->out, "}");
}

/* Rates are over `duration_s`. Counts have `elapsed_s` in its place, so that they cannot be taken for rates. */
static void add_time_span(struct printer *printer, double seconds)
{
    const struct output_settings *settings = printer->settings;
    if (settings->counts)
        add_number(&printer->out, "elapsed_s", true, run_totals_facts(settings->totals)->seconds);
    else
        add_number(&printer->out, "duration_s", true, seconds);
    if (printer->repeated)
        emit_integer(&printer->out, "runs", run_totals_facts(settings->totals)->runs);
}

static void add_row_values(struct printer *printer, const struct table *table, const struct table_row *row)
{
    struct column_list columns = printer->settings->columns;
    struct cell cells[MAX_COLUMNS];
    column_list_add(&columns, COL_COVERAGE_PCT);
    for (int i = 0; i < columns.count; i++)
        cells[columns.ids[i]] = printer_cell(printer, row, columns.ids[i]);
    add_cells(printer, &columns, cells, NULL);
    const char *partial = table_partial_reason(row, column_list_bits(&columns));
    if (partial)
        add_partial(&printer->out, row, partial);
    if (printer->repeated)
        add_spreads(printer, table, row, false);
    if (printer->settings->baseline)
        add_row_changes(printer, table, row);
    if (printer->settings->baseline && printer->repeated)
        add_spreads(printer, table, row, true);
}

static bool begin(struct printer *printer, const struct plan *plan, struct error *error)
{
    static const char *const fields[] = {"time",   "scope", "id",     "pid",  "command", "duration_s",  "origin",
                                         "absent", "marks", "change", "kind", "partial", "change_marks"};
    static const char *const code_fields[] = {"object", "object_path", "function",  "file",     "line",     "ranked_by",
                                              "count",  "samples",     "imprecise", "sampling", "share_pct"};
    (void)plan;
    printer->columns = bits_with(printer->columns, COL_COVERAGE_PCT);
    return printer_check_names(printer, fields, COUNT_OF(fields), error) && printer_check_total_names(printer, error) &&
           (!printer->settings->ranking || printer_check_names(printer, code_fields, COUNT_OF(code_fields), error));
}

static void print(struct printer *printer, const struct table *table)
{
    struct text *out = &printer->out;
    const struct frame *frame = table->frame;
    char time[ISO_TIME_BYTES];
    clock_format_iso(frame->wall_ms, time);
    for (int i = 0; i < table->row_count; i++) {
        const struct table_row *row = &table->rows[i];
        emit_raw(out, NULL, "{");
        emit_string(out, "time", time);
        emit_string(out, "scope", scope_names[table->scope]);
        add_identity(out, table, row);
        emit_string(out, "origin", origin_names[frame->plan->method.origin]);
        add_host(printer, frame->plan->machine);
        add_time_span(printer, (double)frame->duration_ns / NS_PER_S);
        add_row_values(printer, table, row);
        emit_close(out, "}\n");
    }
}

static void add_site(struct text *out, const struct code_table *table, const struct code_entry *entry)
{
    const struct code_site *site = &entry->site;
    char *name = printer_code_name(table->ranking, entry);
    emit_clean_string(out, "id", name);
    free(name);
    emit_clean_string(out, "object", code_base_name(site->object));
    emit_clean_string(out, "object_path", site->object);
    emit_clean_string(out, "function", site->function);
    emit_clean_string(out, "file", site->file);
    if (site->line)
        emit_integer(out, "line", site->line);
    else
        emit_raw(out, "line", "null");
    emit_clean_string(out, "command", site->process);
}

static void add_samples(struct text *out, const struct code_table *table, const struct code_entry *entry)
{
    emit_count(out, "samples", entry->samples);
    emit_count(out, "imprecise", entry->imprecise);
    emit_raw(out, "sampling", "{");
    emit_clean_string(out, "event", table->method.sampled_event);
    emit_count(out, "samples", table->total.samples);
    emit_count(out, "lost", table->method.lost);
    emit_count(out, "throttled", table->method.throttled);
    emit_close(out, "}");
}

static void add_entry_values(struct printer *printer, const struct code_table *table, const struct code_entry *entry)
{
    const struct output_settings *settings = printer->settings;
    struct cell cells[MAX_COLUMNS];
    struct change changes[MAX_COLUMNS] = {0};
    for (int i = 0; i < settings->columns.count; i++) {
        int column = settings->columns.ids[i];
        cells[column] = printer_code_cell(printer, table, entry, column);
        if (settings->baseline)
            changes[i] = printer_code_change(printer, table, entry, column);
    }
    add_cells(printer, &settings->columns, cells, &entry->share);
    if (table->method.partial)
        add_partial(&printer->out, NULL, table->method.partial);
    if (settings->baseline)
        add_changes(printer, changes);
}

static void print_code(struct printer *printer, const struct code_table *table)
{
    struct text *out = &printer->out;
    char time[ISO_TIME_BYTES];
    clock_format_iso(table->wall_ms, time);
    for (const struct code_entry *entry = table->entries; entry < table->entries + table->entry_count; entry++) {
        emit_raw(out, NULL, "{");
        emit_string(out, "time", time);
        emit_string(out, "scope", printer_scope_name(printer));
        add_site(out, table, entry);
        emit_string(out, "origin", origin_names[table->plan->method.origin]);
        add_host(printer, table->plan->machine);
        add_time_span(printer, printer_code_seconds(printer, table));
        emit_clean_string(out, "ranked_by", printer->catalog->columns[table->column].numerator);
        text_add(out, ",\"count\":%.0f", entry->count);
        if (table->method.sampled_event)
            add_samples(out, table, entry);
        add_entry_values(printer, table, entry);
        emit_close(out, "}\n");
    }
}

const struct format json_format = {.name = "json", .begin = begin, .print = print, .print_code = print_code};
