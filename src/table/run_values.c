/* Turns the sums of a run into cells and tables. */
#include <math.h>
#include <stdlib.h>

#include "code_sum.h"
#include "gather.h"
#include "misstop/alloc.h"
#include "misstop/clock.h"
#include "misstop/partial.h"
#include "misstop/verdict.h"
#include "run_totals.h"

const char run_switched_off[] = "it was switched off for part of the run";

static const struct cell no_row = {.status = STATUS_OFF, .reason = "no tick had this row"};

const struct run_facts *run_totals_facts(struct run_totals *totals)
{
    run_totals_finish(totals);
    return &totals->facts;
}

/* The sums as rates over this time. The cell is not yet settled. */
static struct cell cell_over(const struct row_sums *row, const struct column_sum *sum, int column, double seconds)
{
    if (!sum || column == COL_VERDICT)
        return (struct cell){.status = STATUS_OFF, .reason = status_reasons[STATUS_OFF]};
    if (sum->seconds <= 0 || sum->lack == STATUS_DEAD) {
        enum status status = sum->lack != STATUS_OK ? sum->lack : row->row.status ? row->row.status : STATUS_OFF;
        return (struct cell){.status = status, .reason = sum->reason ? sum->reason : status_reasons[status]};
    }
    struct cell cell = {.marks = sum->marks,
                        .numerator = sum->numerator / seconds,
                        .denominator = sum->denominator / seconds,
                        .reason = sum->reason};
    if (column == COL_BUSY_PCT && scope_of_tasks(row->scope))
        cell.denominator = 1; /* a task's time is a share of one CPU, whether or not it had a row throughout */
    if (sum->unsteady_seconds > UNSTEADY_SHARE * sum->seconds ||
        fabs(sum->unsteady_numerator) > UNSTEADY_SHARE * fabs(sum->numerator))
        cell.marks |= MARK_UNSTEADY;
    return cell;
}

struct cell run_totals_average(struct run_totals *totals, struct row_choice choice, int column)
{
    run_totals_finish(totals);
    const struct row_sums *row = totals->facts.plan ? run_totals_find(totals, choice) : NULL;
    if (!row)
        return no_row;
    const struct column_sum *sum = sum_of(totals, row, column);
    struct cell cell = cell_over(row, sum, column, sum ? sum->seconds : 0);
    cell_settle(&cell, &totals->facts.plan->catalog->columns[column], sum ? sum->seconds : 0);
    return cell;
}

/* Why the sum lacks some of the run's ticks; or NULL. */
static const char *lacking_ticks(const struct run_totals *totals, const struct row_sums *row,
                                 const struct column_sum *sum)
{
    if (sum->lack == STATUS_STARVED)
        return "in some ticks, its events got no counter time";
    if (sum->lack != STATUS_OK)
        return "some ticks have no value for it";
    if (scope_of_tasks(row->scope) && totals->unattributed_ticks)
        return "in some ticks, counts were not attributed to tasks";
    return totals->lacks_ticks;
}

static struct cell whole_cell(const struct run_totals *totals, const struct row_sums *row, int column)
{
    const struct column_sum *sum = sum_of(totals, row, column);
    struct cell cell = cell_over(row, sum, column, totals->seconds);
    if (cell.status != STATUS_OK)
        return cell;
    if (sum->lack == STATUS_OFF && column != COL_COVERAGE_PCT)
        return (struct cell){.status = STATUS_OFF, .reason = run_switched_off};
    const char *lacking = column == COL_COVERAGE_PCT ? NULL : lacking_ticks(totals, row, sum);
    if (lacking) {
        cell.marks |= MARK_PARTIAL;
        cell.reason = lacking;
    }
    if ((cell.marks & MARK_PARTIAL) && !cell.reason)
        cell.reason = "part of the work was not counted";
    if (totals->replanning_s > 0 && totals->facts.plan->catalog->columns[column].numerator)
        cell.marks |= MARK_ESTIMATE;
    cell_settle(&cell, &totals->facts.plan->catalog->columns[column], totals->seconds);
    return cell;
}

struct cell run_totals_count(struct run_totals *totals, struct cell cell, int column, double seconds)
{
    const struct run_facts *facts = run_totals_facts(totals);
    const struct column *about = &facts->plan->catalog->columns[column];
    if (cell.status != STATUS_OK || !unit_infos[about->unit].per_second)
        return cell;
    cell.value *= seconds;
    if (facts->runs == 1 && about->factor >= 1)
        cell.value = round(cell.value);
    return cell;
}

struct total run_totals_value(struct run_totals *totals, struct row_choice choice, int column)
{
    const struct run_facts *facts = run_totals_facts(totals);
    choice.by_name |= facts->runs > 1;
    const struct row_sums *row = facts->plan ? run_totals_find(totals, choice) : NULL;
    if (!row)
        return (struct total){.cell = no_row};
    struct total total = {.cell = run_totals_count(totals, whole_cell(totals, row, column), column, facts->seconds)};
    if (total.cell.status == STATUS_OK)
        total.variation = sum_of(totals, row, column)->variation;
    return total;
}

struct total run_totals_elapsed(struct run_totals *totals)
{
    const struct run_facts *facts = run_totals_facts(totals);
    if (!facts->plan)
        return (struct total){.cell = no_row};
    return (struct total){
        {.value = facts->seconds, .marks = totals->lacks_ticks ? MARK_PARTIAL : 0, .reason = totals->lacks_ticks},
        totals->elapsed};
}

static bool is_listed(const struct run_totals *totals, const struct row_sums *row, enum scope scope)
{
    bool by_name = scope == SCOPE_CGROUP || (scope_of_tasks(scope) && totals->facts.runs > 1);
    return row->scope == scope && (row->named == by_name || row->row.id == UNATTRIBUTED);
}

static void fill_row(const struct run_totals *totals, const struct row_sums *sums, struct table_row *row)
{
    struct cell *cells = row->cells;
    *row = sums->row;
    row->cells = cells;
    for (int column = 0; column < totals->facts.plan->catalog->column_count; column++)
        cells[column] = whole_cell(totals, sums, column);
    bool of_tasks = sums == &totals->total && totals->only_tasks;
    cells[COL_VERDICT] = verdict_cell(row, of_tasks ? SCOPE_PROCESS : sums->scope);
}

void run_totals_table(struct run_totals *totals, enum scope scope, struct table *table)
{
    const struct run_facts *facts = run_totals_facts(totals);
    int count = scope == SCOPE_ALL;
    for (int i = 0; i < totals->keys.count; i++)
        count += is_listed(totals, &totals->rows[i], scope);
    table_free(table);
    *table = (struct table){.frame = frame_new(facts->plan, 0), .scope = scope, .columns = totals->settings.columns};
    table->frame->wall_ms = totals->wall_ms;
    table->frame->tick_ns = table->frame->duration_ns = (int64_t)fmin(facts->seconds * NS_PER_S + 0.5, 0x1p62);
    table_make_room(table, count);
    fill_row(totals, &totals->total, &table->total);
    if (scope == SCOPE_ALL)
        fill_row(totals, &totals->total, table->rows);
    for (int i = 0, filled = 0; i < totals->keys.count; i++)
        if (is_listed(totals, &totals->rows[i], scope))
            fill_row(totals, &totals->rows[i], &table->rows[filled++]);
    table_sort(table, NO_COLUMN, false);
}

/* The simulator gives code rows whenever it has any, so only samples can lack a tick. */
static const char *why_code_is_partial(const struct run_totals *totals)
{
    const struct code_sum *sum = totals->code;
    if (partial_is_loss(sum->partial))
        return sum->partial;
    if (sum->kind && sum->kind->method.sampled_event && sum->seconds < totals->seconds * (1 - 1e-9))
        return "this event was sampled in only some ticks";
    return totals->lacks_ticks;
}

void run_totals_code_table(struct run_totals *totals, enum code_ranking ranking, int column, struct code_table *table)
{
    const struct run_facts *facts = run_totals_facts(totals);
    const char *partial = why_code_is_partial(totals);
    if (partial != totals->code->partial)
        xreplace(&totals->code->partial, partial);
    code_table_build(table, totals->code, ranking, column, NULL);
    for (int i = 0; i < table->entry_count; i++)
        table->entries[i].count /= facts->runs;
    table->total.count /= facts->runs ? facts->runs : 1;
}
