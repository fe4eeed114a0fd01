/* Written as text, not through a tree of values, so that each number has the digits that it has in CSV. */
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/clock.h"
#include "printer.h"

static void add_string(struct text *out, const char *outside)
{
    if (outside)
        printer_add_quoted(out, outside, '\\');
    else
        text_add(out, "null");
}

static void add_separator(struct text *out)
{
    if (!strchr("{[", out->data[out->length - 1]))
        text_add_bytes(out, ",", 1);
}

static void add_key(struct text *out, const char *key)
{
    add_separator(out);
    add_string(out, key);
    text_add_bytes(out, ":", 1);
}

static void add_number(struct text *out, const char *key, bool present, double value)
{
    char digits[NUMBER_BYTES] = "null";
    if (present)
        number_exact(value, digits);
    add_key(out, key);
    text_add_bytes(out, digits, strlen(digits));
}

static void add_identity(struct text *out, const struct table *table, const struct table_row *row)
{
    if (table->scope == SCOPE_CGROUP) {
        add_key(out, "id");
        add_string(out, printer_row_name(table, row));
        return;
    }
    if (row->id == NOWHERE)
        text_add(out, ",\"id\":null");
    else
        text_add(out, ",\"id\":%d", row->id);
    if (printer_row_kind(table, row)) {
        add_key(out, "kind");
        add_string(out, printer_row_kind(table, row));
    }
    if (table->scope == SCOPE_THREAD)
        text_add(out, ",\"pid\":%d", row->pid);
    if (scope_of_tasks(table->scope)) {
        add_key(out, "command");
        add_string(out, printer_row_name(table, row));
    }
}

static void add_absence(struct text *out, const char *name, const struct cell *cell)
{
    char *reason = xstrdup(cell->reason ? cell->reason : status_reasons[cell->status]);
    for (char *at = reason; (at = strchr(at, '\n'));)
        *at = ' ';
    add_key(out, name);
    text_add(out, "{\"status\":\"%s\",\"reason\":", status_names[cell->status]);
    add_string(out, reason);
    text_add(out, "}");
    free(reason);
}

static void add_marks(struct text *out, const char *name, unsigned marks)
{
    add_key(out, name);
    text_add(out, "[");
    for (unsigned mark = 1; mark <= marks; mark <<= 1) {
        if (marks & mark) {
            add_separator(out);
            add_string(out, printer_mark_name((enum mark)mark));
        }
    }
    text_add(out, "]");
}

static void add_cells(struct printer *printer, const struct column_list *list, const struct cell *cells)
{
    struct text *out = &printer->out;
    const struct column *columns = printer->catalog->columns;
    const int *end = list->ids + list->count;
    for (const int *id = list->ids; id < end; id++)
        add_number(out, columns[*id].name, cells[*id].status == STATUS_OK, cells[*id].value);
    text_add(out, ",\"absent\":{");
    for (const int *id = list->ids; id < end; id++)
        if (cells[*id].status != STATUS_OK)
            add_absence(out, columns[*id].name, &cells[*id]);
    text_add(out, "},\"marks\":{");
    for (const int *id = list->ids; id < end; id++)
        if (cells[*id].status == STATUS_OK && cells[*id].marks)
            add_marks(out, columns[*id].name, cells[*id].marks);
    text_add(out, "}");
}

static void add_partial(struct text *out, const struct table_row *row, const char *reason)
{
    text_add(out, ",\"partial\":{\"reason\":");
    add_string(out, reason);
    if (printer_row_lacks_cpus(row))
        text_add(out, ",\"watched_cpus\":%d,\"cpus\":%d", row->members - row->unwatched, row->members);
    text_add(out, "}");
}

static void add_changes(struct printer *printer, const struct table *table, const struct table_row *row)
{
    const struct column_list *list = &printer->settings->columns;
    const struct column *columns = printer->catalog->columns;
    unsigned marks[MAX_COLUMNS];
    text_add(&printer->out, ",\"change\":{");
    for (int i = 0; i < list->count; i++) {
        struct change change = printer_change(printer->settings->baseline, table, row, list->ids[i]);
        add_number(&printer->out, columns[list->ids[i]].name, change.present, change.value);
        marks[i] = change.marks;
    }
    text_add(&printer->out, "},\"change_marks\":{");
    for (int i = 0; i < list->count; i++)
        if (marks[i])
            add_marks(&printer->out, columns[list->ids[i]].name, marks[i]);
    text_add(&printer->out, "}");
}

static bool begin(struct printer *printer, const struct plan *plan, struct error *error)
{
    static const char *const fields[] = {"time",   "scope", "id",     "pid",  "command", "duration_s",  "origin",
                                         "absent", "marks", "change", "kind", "partial", "change_marks"};
    (void)plan;
    printer->columns = bits_with(printer->columns, COL_COVERAGE_PCT);
    return printer_check_names(printer, fields, COUNT_OF(fields), error);
}

static void print(struct printer *printer, const struct table *table)
{
    struct text *out = &printer->out;
    const struct frame *frame = table->frame;
    struct column_list columns = printer->settings->columns;
    column_list_add(&columns, COL_COVERAGE_PCT);
    char time[ISO_TIME_BYTES];
    clock_format_iso(frame->wall_ms, time);
    for (int i = 0; i < table->row_count; i++) {
        const struct table_row *row = &table->rows[i];
        text_add(out, "{\"time\":\"%s\",\"scope\":\"%s\"", time, scope_names[table->scope]);
        add_identity(out, table, row);
        text_add(out, ",\"origin\":\"%s\"", origin_names[frame->plan->method.origin]);
        add_number(out, "duration_s", true, (double)frame->duration_ns / NS_PER_S);
        add_cells(printer, &columns, row->cells);
        const char *partial = printer_partial_reason(row, &columns);
        if (partial)
            add_partial(out, row, partial);
        if (printer->settings->baseline)
            add_changes(printer, table, row);
        text_add(out, "}\n");
    }
}

const struct printer_ops json_printer = {begin, print, NULL};
