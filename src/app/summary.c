#include "summary.h"

#include <math.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/clock.h"

/* Some ten of the kernel's turns. */
#define ENOUGH_RUNNING_NS (40 * NS_PER_MS)

struct bits summary_columns(struct bits columns)
{
    static const int extras[] = {COL_L1D_MPKI, COL_L2_MPKI, COL_L3_MPKI, COL_RAM_PCT, COL_RAM_ALL_PCT};
    bool usual = bits_has(columns, COL_L1D_MISS_PCT) && bits_has(columns, COL_RAM_PCT);
    for (int i = 0; usual && i < COUNT_OF(extras); i++)
        columns = bits_with(columns, extras[i]);
    return columns;
}

static bool is_hurried(const struct frame *stretch)
{
    for (const struct row *row = stretch->rows; row < stretch->rows + stretch->row_count; row++) {
        for (int i = 0; i < stretch->plan->kinds[row->kind].group_count; i++) {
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
        *total = (struct cell){.above = first ? cell->above : fmin(total->above, cell->above), .below = 1};
    } else {
        total->above += cell->above * seconds;
        total->below += cell->below * seconds;
        total->marks |= cell->marks & (MARK_ESTIMATE | MARK_PROXY);
    }
}

static void fold(struct summary *summary)
{
    struct frame *stretch = summary->stretch;
    double seconds = (double)stretch->duration_ns / (double)NS_PER_S;
    struct bits every = {{0}};
    memset(&every, 0xff, sizeof every);
    frame_finish(stretch);
    table_build(&summary->table, stretch, SCOPE_ALL, every);
    for (int column = 0; column < stretch->plan->catalog->column_count; column++)
        fold_cell(&summary->totals[column], &summary->table.total.cells[column], column, seconds,
                  summary->seconds == 0);
    summary->seconds += seconds;
    summary->hurried |= is_hurried(stretch);
    frame_release(stretch);
    summary->stretch = NULL;
}

void summary_add(struct summary *summary, const struct frame *frame)
{
    struct plan *plan = frame->plan;
    if (summary->stretch && summary->stretch->plan != plan)
        fold(summary);
    if (!summary->stretch) {
        summary->stretch = frame_new(plan, plan->catalog->kind_count);
        for (int kind = 0; kind < plan->catalog->kind_count; kind++)
            frame_add_row(summary->stretch, ROW_TASK, 1, kind)->follows_tasks = true;
    }
    summary->stretch->duration_ns += frame->duration_ns;
    for (const struct row *row = frame->rows; row < frame->rows + frame->row_count; row++)
        if (row->status == STATUS_OK)
            row_add(&summary->stretch->rows[row->kind], row, &plan->kinds[row->kind]);
}

bool summary_finish(struct summary *summary)
{
    if (!summary->stretch)
        return false;
    fold(summary);
    const struct catalog *catalog = summary->table.frame->plan->catalog;
    for (int column = 0; column < catalog->column_count; column++)
        cell_settle(&summary->totals[column], &catalog->columns[column], 1);
    return true;
}

void summary_free(struct summary *summary)
{
    frame_release(summary->stretch);
    table_free(&summary->table);
}
