#include "summary.h"

#include <math.h>

#include "misstop/alloc.h"
#include "misstop/clock.h"
#include "misstop/partial.h"

/* This is about ten of the kernel's multiplexing intervals (perf_event_mux_interval_ms). */
#define ENOUGH_RUNNING_NS (40 * NS_PER_MS)

struct bits summary_columns(struct bits columns)
{
    static const int extras[] = {COL_L1D_MPKI, COL_L2_MPKI, COL_L3_MPKI, COL_RAM_PCT, COL_RAM_ALL_PCT};
    if (!bits_has(columns, COL_L1D_MISS_PCT) || !bits_has(columns, COL_RAM_PCT))
        return columns;
    for (int i = 0; i < COUNT_OF(extras); i++)
        columns = bits_with(columns, extras[i]);
    return columns;
}

static bool is_undersampled(const struct frame *period)
{
    for (const struct row *row = period->rows; row < period->rows + period->row_count; row++) {
        for (int i = 0; i < period->plan->kinds[row->kind].group_count; i++) {
            const struct reading *reading = &row->readings[i];
            if (reading->running_ns < (uint64_t)ENOUGH_RUNNING_NS && reading->running_ns < reading->window_ns / 10 * 9)
                return true;
        }
    }
    return false;
}

static void fold_cell(struct cell *total, const struct cell *cell, int column, double seconds, bool first)
{
    if (total->status != STATUS_OK)
        return;
    if (cell->status != STATUS_OK && cell->status != STATUS_UNDEFINED) {
        total->status = cell->status;
    } else if (column == COL_COVERAGE_PCT) {
        *total = (struct cell){.numerator = first ? cell->numerator : fmin(total->numerator, cell->numerator),
                               .denominator = 1};
    } else {
        total->numerator += cell->numerator * seconds;
        total->denominator += cell->denominator * seconds;
        total->marks |= cell->marks & (MARK_ESTIMATE | MARK_PROXY | MARK_UNSTEADY);
    }
}

static void fold(struct summary *summary)
{
    struct frame *period = summary->period;
    double seconds = (double)period->duration_ns / (double)NS_PER_S;
    frame_finish(period);
    table_build(&summary->table, period, SCOPE_ALL, catalog_all_columns(period->plan->catalog));
    for (int column = 0; column < period->plan->catalog->column_count; column++)
        fold_cell(&summary->totals[column], &summary->table.total.cells[column], column, seconds,
                  summary->seconds == 0);
    summary->seconds += seconds;
    summary->periods++;
    summary->undersampled_s += is_undersampled(period) ? seconds : 0;
    summary->ever_counted = bits_union(summary->ever_counted, period->plan->wanted);
    frame_release(period);
    summary->period = NULL;
}

static void add_row(struct summary *summary, const struct row *row)
{
    if (partial_is_loss(row->partial) && !names_have(&summary->partial, row->partial))
        names_add(&summary->partial, row->partial);
    if (row->owner == OWNER_CPU)
        cpulist_add(&summary->online, row->id);
    if (row->status == STATUS_OK) {
        struct row *sum = &summary->period->rows[row->kind];
        row_add(sum, row, &summary->period->plan->kinds[row->kind]);
        sum->partial = NULL; /* the text may go with the row's frame */
    } else if (row->status == STATUS_ISOLATED && row->owner == OWNER_CPU) {
        cpulist_add(&summary->isolated, row->id);
    } else {
        summary->missing = row->status;
    }
}

void summary_add(struct summary *summary, const struct frame *frame)
{
    struct plan *plan = frame->plan;
    if (summary->period && summary->period->plan != plan)
        fold(summary);
    if (!summary->period) {
        summary->period = frame_new(plan, plan->catalog->kind_count);
        for (int kind = 0; kind < plan->catalog->kind_count; kind++)
            frame_add_row(summary->period, OWNER_TASK, 1, kind)->per_task = true;
    }
    summary->period->duration_ns += frame->duration_ns;
    summary->last_ms = frame->wall_ms;
    if (!summary->first_ms)
        summary->first_ms = frame->wall_ms - frame->duration_ns / NS_PER_MS;
    for (const struct row *row = frame->rows; row < frame->rows + frame->row_count; row++)
        if (row->status != STATUS_OFFLINE)
            add_row(summary, row);
    if (plan->method.origin != ORIGIN_SIMULATED && !frame->code)
        return;
    if (!summary->code)
        summary->code = code_sum_new(NO_COLUMN, NULL);
    code_sum_add(summary->code, frame);
}

static void make_totals_absent(struct summary *summary, enum status status)
{
    for (struct cell *total = summary->totals; total < summary->totals + MAX_COLUMNS; total++)
        if (total->status == STATUS_OK || total->status == STATUS_UNDEFINED)
            total->status = status;
}

/* Nothing is counted while one plan replaces another, so the totals are scaled up to the elapsed time. */
static void scale_over_gaps(struct summary *summary)
{
    double elapsed_s = (double)(summary->last_ms - summary->first_ms) / 1000;
    if (summary->periods < 2 || elapsed_s < summary->seconds * 1.01)
        return;
    for (struct cell *total = summary->totals; total < summary->totals + MAX_COLUMNS; total++) {
        total->numerator *= elapsed_s / summary->seconds;
        total->denominator *= elapsed_s / summary->seconds;
        total->marks |= MARK_ESTIMATE;
    }
    summary->seconds = elapsed_s;
}

bool summary_finish(struct summary *summary)
{
    if (!summary->period)
        return false;
    fold(summary);
    scale_over_gaps(summary);
    int isolated = cpulist_count(&summary->isolated);
    if (isolated > 0 && isolated == cpulist_count(&summary->online))
        summary->missing = STATUS_ISOLATED;
    if (summary->missing)
        make_totals_absent(summary, summary->missing);
    const struct catalog *catalog = summary->table.frame->plan->catalog;
    for (int column = 0; column < catalog->column_count; column++) {
        if (column != COL_COVERAGE_PCT && (isolated || summary->partial.count))
            summary->totals[column].marks |= MARK_PARTIAL;
        cell_settle(&summary->totals[column], &catalog->columns[column], 1);
    }
    return true;
}

void summary_free(struct summary *summary)
{
    frame_release(summary->period);
    table_free(&summary->table);
    names_free(&summary->partial);
    code_sum_free(summary->code);
}
