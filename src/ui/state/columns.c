#include "columns.h"

#include "misstop/alloc.h"
#include "misstop/verdict.h"

bool column_group_is_on(const struct selection *selection, enum column_group column_group)
{
    return column_group == COLUMN_GROUP_ALWAYS || (selection->column_groups & COLUMN_GROUP_BIT(column_group));
}

struct bits selection_chosen(const struct selection *selection, const struct catalog *catalog)
{
    struct bits columns = selection_columns(selection, catalog), always = catalog_main_columns(catalog, 0);
    struct bits named = column_list_bits(&selection->named), unnamed = bits_minus(always, named);
    if (!bits_has(named, COL_STALL_MEM_PCT) && catalog_is_lower_bound(catalog, COL_STALL_MEM_PCT))
        columns = bits_minus(columns, bits_of(COL_STALL_MEM_PCT));
    return bits_equal(unnamed, always) ? columns : bits_minus(columns, unnamed);
}

static struct bits chosen_columns(const struct selection *selection, const struct catalog *catalog)
{
    struct bits columns = selection_chosen(selection, catalog);
    return selection->sort == NO_COLUMN ? columns : bits_with(columns, selection->sort);
}

/* The memory controllers take no counters of the cores, so they are counted whatever the groups are. */
struct bits selection_unseen(const struct selection *selection)
{
    return catalog_bandwidth_columns(column_group_is_on(selection, COLUMN_GROUP_L3));
}

struct bits selection_counted(const struct selection *selection, const struct catalog *catalog)
{
    struct bits columns = bits_with(bits_with(chosen_columns(selection, catalog), COL_BUSY_PCT), COL_COVERAGE_PCT);
    columns = bits_union(columns, selection_unseen(selection));
    if (bits_has(columns, COL_RAM_FILL_BYTES))
        columns = bits_with(columns, COL_L3_MISS); /* to tell how much of it is prefetched */
    if (bits_has(bits_union(columns, selection_columns(selection, catalog)), COL_STALL_MEM_PCT))
        columns = bits_union(columns, verdict_stall_columns());
    return verdict_add_counted(columns, catalog);
}

bool column_is_available(const struct plan *plan, int column)
{
    return !plan_lacks(plan, column);
}

const char *column_group_lack_among(const struct plan *plan, enum column_group column_group, struct bits among)
{
    const char *reason = NULL;
    BITS_EACH (column, among) {
        if (plan->catalog->columns[column].column_group != column_group)
            continue;
        const char *lack = plan_lacks(plan, column);
        if (!lack)
            return NULL;
        reason = reason ? reason : lack;
    }
    return reason;
}

const char *column_group_lack(const struct plan *plan, enum column_group column_group)
{
    if (column_group == COLUMN_GROUP_CUSTOM && plan->catalog->column_count == BUILT_IN_COLUMNS)
        return "it is empty; add events of your own with --event";
    return column_group_lack_among(plan, column_group, catalog_all_columns(plan->catalog));
}

bool column_is_proxy(const struct plan *plan, int column)
{
    return (plan_marks(plan, column) & MARK_PROXY) != 0;
}

bool column_is_counted(const struct plan *plan, int column)
{
    for (int kind = 0; kind < plan->catalog->kind_count; kind++) {
        if (plan->kinds[kind].recipes[column].status == STATUS_OK)
            return true;
    }
    return !plan->catalog->columns[column].numerator;
}

static bool suits_scope(const struct plan *plan, int column, enum scope widest)
{
    enum owner owner = plan->catalog->columns[column].owner;
    bool shared = owner_is_shared(owner);
    if (scope_of_tasks(widest))
        return !shared && column != COL_STEAL_PCT;
    /* A shared counter says nothing about one CPU, but on the total row it may be all that is known of L3. */
    return !shared || widest >= scope_of_owner(owner) || !column_is_available(plan, COL_L3_MISS);
}

/* A second of simulator time says nothing about the program, so its rates are shown only by name. */
static struct bits without_simulated_rates(struct bits columns, const struct selection *selection,
                                           const struct plan *plan)
{
    if (plan->method.origin != ORIGIN_SIMULATED)
        return columns;
    BITS_EACH (column, bits_minus(columns, column_list_bits(&selection->named)))
        if (unit_infos[plan->catalog->columns[column].unit].per_second && column != selection->sort &&
            (DEFAULT_COLUMN_GROUPS & COLUMN_GROUP_BIT(plan->catalog->columns[column].column_group)))
            columns = bits_minus(columns, bits_of(column));
    return columns;
}

static void list_columns(const struct selection *selection, const struct plan *plan, enum scope widest,
                         struct column_list *list)
{
    /* The verdict is no number, and has a field of its own. */
    struct bits chosen = bits_minus(chosen_columns(selection, plan->catalog), bits_of(COL_VERDICT));
    chosen = without_simulated_rates(chosen, selection, plan);
    /* Within a column group, those that the user named come first, in the user's order. */
    struct column_list order = selection->named;
    struct bits unnamed = bits_minus(chosen, column_list_bits(&order));
    BITS_EACH (column, unnamed)
        order.ids[order.count++] = column;
    list->count = 0;
    for (enum column_group column_group = 0; column_group < COLUMN_GROUP_COUNT; column_group++) {
        for (int i = 0; i < order.count; i++) {
            int column = order.ids[i];
            if (plan->catalog->columns[column].column_group == column_group && bits_has(chosen, column) &&
                column_is_available(plan, column) && (column == selection->sort || suits_scope(plan, column, widest)))
                list->ids[list->count++] = column;
        }
    }
}

static int likely_focus(const struct plan *plan, const struct column_list *list)
{
    static const int likely[] = {COL_L3_MISS_PCT, COL_L2_MISS_PCT, COL_L1D_MISS_PCT};
    /* The simulator's last level often holds a whole program, so it is the L1D that misses. */
    if (plan->method.origin == ORIGIN_SIMULATED && bits_has(column_list_bits(list), COL_L1D_MISS_PCT))
        return COL_L1D_MISS_PCT;
    for (int i = 0; i < COUNT_OF(likely); i++) {
        if (bits_has(column_list_bits(list), likely[i]))
            return likely[i];
    }
    for (int i = 0; i < list->count; i++) {
        if (plan->catalog->columns[list->ids[i]].column_group != COLUMN_GROUP_ALWAYS)
            return list->ids[i];
    }
    return COL_BUSY_PCT;
}

static struct bits evaluated_columns(const struct selection *selection, const struct catalog *catalog)
{
    /* The rates behind a ratio are counted with it, so the panel of loads can show them even if they are not chosen. */
    static const int rates[] = {COL_L1D_ACCESS, COL_L1D_MISS, COL_L2_MISS, COL_L3_MISS};
    struct bits columns = selection_counted(selection, catalog), extra = verdict_columns();
    for (int i = 0; i < COUNT_OF(rates); i++)
        extra = bits_with(extra, rates[i]);
    BITS_EACH (column, extra) {
        /* Nothing is judged by a group that is off, although a recording may hold it. */
        if (column_group_is_on(selection, catalog->columns[column].column_group))
            columns = bits_with(columns, column);
    }
    columns = bits_has(columns, COL_RAM_FILL_BYTES) ? bits_union(columns, streaming_columns()) : columns;
    return bits_with(verdict_add_evaluated(columns), COL_VERDICT);
}

struct shown_columns columns_to_show(const struct choices *choices, const struct plan *plan, enum scope widest)
{
    const struct selection *selection = &choices->selection;
    struct shown_columns shown = {.evaluated = evaluated_columns(selection, plan->catalog)};
    list_columns(selection, plan, widest, &shown.list);
    if (selection->sort != NO_COLUMN && column_is_available(plan, selection->sort)) {
        shown.sort = selection->sort;
        shown.focus = shown.sort == COL_VERDICT ? likely_focus(plan, &shown.list) : shown.sort;
    } else {
        shown.sort = scope_of_tasks(widest) && !choices->by_number ? COL_BUSY_PCT : NO_COLUMN;
        shown.focus = likely_focus(plan, &shown.list);
    }
    return shown;
}

struct bits columns_to_request(const struct choices *choices, const struct catalog *catalog)
{
    if (choices->only)
        return bits_with(bits_with(bits_of(COL_BUSY_PCT), COL_COVERAGE_PCT), choices->selection.sort);
    return selection_counted(&choices->selection, catalog);
}
