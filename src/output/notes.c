#include "notes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"

void notes_begin(const struct notes *notes, const struct plan *plan)
{
    if (plan->method.origin == ORIGIN_DEMO)
        report("demo: these numbers come from a model, not from a real machine");
    if (plan->method.origin == ORIGIN_SIMULATED)
        report("simulated: these numbers come from a cache simulator, not from counters");
    const char *caveat = notes->settings->baseline ? baseline_caveat(notes->settings->baseline, plan) : NULL;
    if (caveat)
        report("%s", caveat);
}

void notes_on_frame(struct notes *notes, const struct frame *frame)
{
    if (frame->notice && !(notes->notice && strcmp(notes->notice, frame->notice) == 0)) {
        report("%s", frame->notice);
        xreplace(&notes->notice, frame->notice);
    }
    if (frame->lost_records && !notes->lost_records)
        report("records of task switches are being lost, so less is attributed to tasks; a shorter --delay may help");
    notes->lost_records += frame->lost_records;
}

void notes_end(struct notes *notes)
{
    if (notes->lost_records)
        report("%" PRIu64 " records of task switches were lost in all", notes->lost_records);
    free(notes->notice);
    notes->notice = NULL;
}

static void add_name(struct text *list, const struct table *table, int column)
{
    text_add(list, "%s%s", list->length ? ", " : "", table->frame->plan->catalog->columns[column].name);
}

static const char *reason_of(const struct cell *cell)
{
    return cell->reason ? cell->reason : status_reasons[cell->status];
}

/* Names the row, unless every row is in the same state. */
static void add_place(struct text *out, const struct table *table, const struct table_row *row, int column)
{
    bool everywhere = true;
    for (int i = 0; i < table->row_count; i++)
        everywhere = everywhere && table->rows[i].cells[column].status == row->cells[column].status;
    if (everywhere)
        return;
    if (row->id == NOWHERE || table->scope == SCOPE_CGROUP)
        text_add(out, " on some rows");
    else
        text_add(out, ", first on %s %d", scope_names[table->scope], row->id);
}

/* One line for all the columns of the row that are absent for the same reason as this one. */
static void explain_absence(struct notes *notes, const struct table *table, const struct table_row *row, int column)
{
    const struct cell *first = &row->cells[column];
    const struct column_list *columns = &notes->settings->columns;
    struct bits *explained = &notes->absences[first->status];
    struct text names = {0};
    for (int i = 0; i < columns->count; i++) {
        const struct cell *cell = &row->cells[columns->ids[i]];
        if (cell->status == first->status && strcmp(reason_of(cell), reason_of(first)) == 0 &&
            !bits_has(*explained, columns->ids[i])) {
            add_name(&names, table, columns->ids[i]);
            *explained = bits_with(*explained, columns->ids[i]);
        }
    }
    struct text place = {0};
    add_place(&place, table, row, column);
    if (row->status == first->status)
        report("no values%s: %s", text_string(&place), reason_of(first));
    else
        report("no value for %s%s: %s", text_string(&names), text_string(&place), reason_of(first));
    text_free(&place);
    text_free(&names);
}

static void explain_absences(struct notes *notes, const struct table *table, const struct table_row *row)
{
    const struct column_list *columns = &notes->settings->columns;
    /* The sliver of a tick at a command's end is too short for every group to have a turn. */
    bool sliver = table->frame->duration_ns < MIN_TICK_NS / 2;
    for (int i = 0; i < columns->count; i++) {
        enum status status = row->cells[columns->ids[i]].status;
        if (sliver && status == STATUS_STARVED)
            continue;
        if (status != STATUS_OK && status != STATUS_UNDEFINED && !bits_has(notes->absences[status], columns->ids[i]))
            explain_absence(notes, table, row, columns->ids[i]);
    }
}

static void explain_mark(const struct notes *notes, const struct table *table, enum mark mark, struct bits *explained,
                         const char *meaning)
{
    const struct column_list *columns = &notes->settings->columns;
    struct text names = {0};
    for (int i = 0; i < columns->count; i++) {
        int column = columns->ids[i];
        for (int row = 0; row < table->row_count && !bits_has(*explained, column); row++) {
            const struct cell *cell = &table->rows[row].cells[column];
            if (cell->status == STATUS_OK && (cell->marks & mark)) {
                add_name(&names, table, column);
                *explained = bits_with(*explained, column);
            }
        }
    }
    if (names.length)
        report("%s: %s; see --explain COLUMN", names.data, meaning);
    text_free(&names);
}

void notes_on_table(struct notes *notes, const struct table *table)
{
    if (table->row_count == 0 && table->frame->row_count > 0 && !table->frame->attributed && !notes->said_no_rows) {
        report("there are no rows by %s, as only %s were counted; try another --by", scope_names[table->scope],
               scope_of_tasks(table->scope) ? "CPUs" : "tasks");
        notes->said_no_rows = true;
    }
    for (int i = 0; i < table->row_count; i++)
        explain_absences(notes, table, &table->rows[i]);
    if (notes->settings->format != FORMAT_CSV)
        return;
    explain_mark(notes, table, MARK_ESTIMATE, &notes->estimates, "some or all values are estimates");
    explain_mark(notes, table, MARK_PROXY, &notes->proxies, "this CPU offers only a proxy, or another scope");
    explain_mark(notes, table, MARK_IMPOSSIBLE, &notes->impossible,
                 "some values are impossible, such as more misses than accesses");
}
