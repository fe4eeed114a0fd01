#include "notes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "printer.h"

/* A real run has only a few reasons. The limit bounds the memory that a damaged recording can take. */
enum { MAX_PARTIAL_REASONS = 64 };

void notes_begin(const struct notes *notes, const struct plan *plan)
{
    if (plan->method.origin == ORIGIN_DEMO)
        report("demo: these numbers come from a model, not from a real machine");
    if (plan->method.origin == ORIGIN_SIMULATED)
        report("simulated: these numbers come from a cache simulator, not from counters");
    struct text caveats = {0};
    if (notes->settings->baseline)
        baseline_add_caveats(notes->settings->baseline, plan, &caveats);
    report_lines(text_string(&caveats));
    text_free(&caveats);
}

void notes_on_frame(struct notes *notes, const struct frame *frame)
{
    if (frame->notice && !(notes->notice && strcmp(notes->notice, frame->notice) == 0)) {
        report("%s", frame->notice);
        xreplace(&notes->notice, frame->notice);
    }
    if (frame->lost_records && !notes->lost_records)
        report("records of task switches are being lost, so less is attributed to tasks, and their rows are partial");
    notes->lost_records += frame->lost_records;
}

void notes_end(struct notes *notes)
{
    if (notes->lost_records)
        report("%" PRIu64 " records of task switches were lost in all", notes->lost_records);
    if (notes->lost_samples)
        report("%" PRIu64 " samples were lost in all", notes->lost_samples);
    if (notes->throttled)
        report("the kernel throttled sampling %" PRIu64 " times in all", notes->throttled);
    free(notes->notice);
    free(notes->watched_cpus);
    notes->notice = notes->watched_cpus = NULL;
    names_free(&notes->partial_reasons);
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
    /* The last tick of a command can be too short for every group to be scheduled, which needs no note. */
    bool very_short = !notes->settings->totals && table->frame->duration_ns < MIN_TICK_NS / 2;
    for (int i = 0; i < columns->count; i++) {
        enum status status = row->cells[columns->ids[i]].status;
        if (very_short && status == STATUS_STARVED)
            continue;
        if (status != STATUS_OK && status != STATUS_UNDEFINED && !bits_has(notes->absences[status], columns->ids[i]))
            explain_absence(notes, table, row, columns->ids[i]);
    }
}

static struct cell cell_before(const struct output_settings *settings, const struct table *table,
                               const struct table_row *row, int column)
{
    return settings->totals ? baseline_total(settings->baseline, settings->totals,
                                             printer_compared_rows(settings, table, row), column)
                                  .cell
                            : baseline_cell(settings->baseline, table, row, column);
}

/* With settings, it looks at the cells of their baseline and not at the table's. */
static bool column_has_mark(const struct table *table, const struct output_settings *settings, int column,
                            enum mark mark)
{
    for (const struct table_row *row = table->rows; row < table->rows + table->row_count; row++) {
        struct cell cell = settings ? cell_before(settings, table, row, column) : row->cells[column];
        if ((settings || cell.status == STATUS_OK) && (cell.marks & mark))
            return true;
    }
    return false;
}

/* CSV has no place for marks, so the columns that have one are named, each once. */
static void explain_marks(struct notes *notes, const struct table *table)
{
    static const struct {
        enum mark mark;
        bool of_baseline;
        const char *text;
    } meanings[MARK_NOTES] = {
        {MARK_ESTIMATE, false, "some or all values are estimates"},
        {MARK_PROXY, false, "this CPU offers only a proxy, or another scope"},
        {MARK_IMPOSSIBLE, false, "some values are impossible, such as more misses than accesses"},
        {MARK_UNSTEADY, false,
         "some values are unsteady and may be far off, as the groups that took turns saw different work"},
        {MARK_PARTIAL, true, "some values of the baseline are partial, and so are the changes from them"},
        {MARK_UNSTEADY, true, "some values of the baseline are unsteady, and so are the changes from them"},
    };
    const struct column_list *columns = &notes->settings->columns;
    for (int i = 0; i < MARK_NOTES; i++) {
        const struct baseline *baseline = meanings[i].of_baseline ? notes->settings->baseline : NULL;
        if (meanings[i].of_baseline && !baseline)
            continue;
        struct text names = {0};
        for (const int *column = columns->ids; column < columns->ids + columns->count; column++) {
            if (!bits_has(notes->marked[i], *column) &&
                column_has_mark(table, baseline ? notes->settings : NULL, *column, meanings[i].mark)) {
                add_name(&names, table, *column);
                notes->marked[i] = bits_with(notes->marked[i], *column);
            }
        }
        if (names.length)
            report("%s: %s%s", names.data, meanings[i].text, baseline ? "" : "; see --explain COLUMN");
        text_free(&names);
    }
}

static bool is_new_reason(struct notes *notes, const char *reason)
{
    if (!reason || notes->partial_reasons.count == MAX_PARTIAL_REASONS || names_have(&notes->partial_reasons, reason))
        return false;
    names_add(&notes->partial_reasons, reason);
    return true;
}

static void explain_partial(struct notes *notes, const struct table *table, const struct table_row *row)
{
    const char *reason = table_partial_reason(row, column_list_bits(&notes->settings->columns));
    if (!is_new_reason(notes, reason))
        return;
    if (row == &table->total || row->id == NOWHERE || table->scope == SCOPE_ALL || table->scope == SCOPE_CGROUP)
        report("some values are partial: %s", reason);
    else
        report("some values are partial, first on %s %d: %s", scope_names[table->scope], row->id, reason);
}

/* CSV has no place for the number of CPUs that a roll-up covers. It is said again if it changes. */
static void explain_watched_cpus(struct notes *notes, const struct table *table)
{
    struct text list = {0};
    for (const struct table_row *row = table->rows; row < table->rows + table->row_count; row++) {
        if (!printer_row_lacks_cpus(row))
            continue;
        text_add(&list, "%s%s", list.length ? ", " : "", scope_names[table->scope]);
        if (table->scope != SCOPE_ALL && row->id != NOWHERE)
            text_add(&list, " %d", row->id);
        text_add(&list, " covers %d of %d CPUs", row->members - row->unwatched, row->members);
    }
    if (list.length && !(notes->watched_cpus && strcmp(notes->watched_cpus, list.data) == 0))
        report("%s", list.data);
    xreplace(&notes->watched_cpus, text_string(&list));
    text_free(&list);
}

void notes_on_table(struct notes *notes, const struct table *table)
{
    bool has_other_rows = notes->settings->totals || (table->frame->row_count > 0 && !table->frame->attributed);
    if (table->row_count == 0 && has_other_rows && !notes->said_no_rows) {
        report("there are no rows by %s, as only %s were counted; try another --by", scope_names[table->scope],
               scope_of_tasks(table->scope) ? "CPUs" : "tasks");
        notes->said_no_rows = true;
    }
    for (int i = 0; i < table->row_count; i++) {
        explain_absences(notes, table, &table->rows[i]);
        explain_partial(notes, table, &table->rows[i]);
    }
    if (notes->settings->format->for_people)
        explain_partial(notes, table, &table->total);
    if (notes->settings->format->lacks_marks) {
        explain_watched_cpus(notes, table);
        explain_marks(notes, table);
    }
}

static void explain_code_column(struct notes *notes, const struct code_table *table, int column)
{
    struct cell cell = code_table_cell(table, &table->total, column);
    const char *name = table->plan->catalog->columns[column].name;
    if (cell.status == STATUS_UNDEFINED || bits_has(notes->absences[cell.status], column))
        return;
    notes->absences[cell.status] = bits_with(notes->absences[cell.status], column);
    if (cell.status != STATUS_OK)
        report("no value for %s: %s", name, reason_of(&cell));
    else if (cell.marks & MARK_PROXY && notes->settings->format->lacks_marks)
        report("%s: this CPU offers only a proxy, or another scope; see --explain COLUMN", name);
}

void notes_on_code(struct notes *notes, const struct code_table *table)
{
    const struct code_method *method = &table->method;
    const struct column_list *columns = &notes->settings->columns;
    for (int i = 0; i < columns->count; i++)
        explain_code_column(notes, table, columns->ids[i]);
    if (method->sampled_event && !notes->said_sampled)
        report("these values are estimates from samples of %s", method->sampled_event);
    if (table->total.imprecise && !notes->said_imprecise)
        report("samples are imprecise here: each may blame code that ran just after the event");
    if (is_new_reason(notes, method->partial))
        report("some values are partial: %s", method->partial);
    notes->said_sampled |= method->sampled_event != NULL;
    notes->said_imprecise |= table->total.imprecise > 0;
    notes->lost_samples += method->lost;
    notes->throttled += method->throttled;
}

void notes_on_missing_code(struct notes *notes, const char *reason)
{
    if (is_new_reason(notes, reason))
        report("some ticks are left out: %s", reason);
}
