/* Works out which columns code can be ranked by, and which one it is. */
#include "columns.h"
#include "misstop/sampling.h"

static bool can_rank_by(const struct plan *plan, int column)
{
    struct sampling_plan sampling;
    struct error error;
    if (column == NO_COLUMN || !plan->catalog->columns[column].numerator || !column_is_available(plan, column))
        return false;
    return plan->method.origin == ORIGIN_SIMULATED || sampling_choose(plan, column, &sampling, &error);
}

/* The column whose event a frame has samples of; or NO_COLUMN. */
static int sampled_column(const struct frame *frame)
{
    const struct code_method *method = frame && frame->code ? &frame->code->method : NULL;
    if (!method || !method->sampled_event || method->measure_count == 0)
        return NO_COLUMN;
    const struct catalog *catalog = frame->plan->catalog;
    for (int column = 0; column < catalog->column_count; column++) {
        const char *numerator = catalog->columns[column].numerator;
        if (numerator && text_same(numerator, method->measures[0]))
            return code_rate_column(catalog, column);
    }
    return NO_COLUMN;
}

static int ranked_column(const struct choices *choices, const struct plan *plan, const struct frame *past,
                         const struct column_list *candidates)
{
    int sort = choices->selection.sort, blamed = choices->code.blamed_column;
    if (sort != NO_COLUMN && plan->catalog->columns[sort].numerator && column_is_available(plan, sort))
        return code_rate_column(plan->catalog, sort);
    if (sampled_column(past) != NO_COLUMN)
        return sampled_column(past);
    if (can_rank_by(plan, blamed))
        return blamed;
    int column = code_default_column(plan->catalog, plan->method.origin, candidates);
    return column == NO_COLUMN && can_rank_by(plan, COL_PAGE_FAULTS) ? COL_PAGE_FAULTS : column;
}

struct shown_columns columns_for_code(const struct choices *choices, const struct plan *plan, const struct frame *past)
{
    struct shown_columns shown = columns_to_show(choices, plan, SCOPE_PROCESS);
    struct column_list rates = {.count = 0};
    for (int i = 0; i < shown.list.count; i++) {
        int column = code_rate_column(plan->catalog, shown.list.ids[i]);
        if (!plan->catalog->columns[column].denominator && can_rank_by(plan, column))
            column_list_add(&rates, column);
    }
    shown.sort = ranked_column(choices, plan, past, &rates);
    if (shown.sort != NO_COLUMN) {
        column_list_add(&rates, shown.sort);
        shown.focus = shown.sort;
    }
    shown.list = rates;
    return shown;
}
