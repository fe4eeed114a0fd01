/* Which columns are counted, which are shown, and which one the graphs follow. */
#include "misstop/alloc.h"
#include "misstop/verdict.h"
#include "screen.h"

static bool is_on(const struct selection *selection, enum column_group column_group)
{
    return column_group == COLUMN_GROUP_ALWAYS || (selection->column_groups & COLUMN_GROUP_BIT(column_group));
}

struct bits selection_chosen(const struct selection *selection, const struct catalog *catalog)
{
    struct bits columns = selection_columns(selection, catalog), always = catalog_main_columns(catalog, 0);
    struct bits unnamed = bits_minus(always, column_list_bits(&selection->named));
    return bits_equal(unnamed, always) ? columns : bits_minus(columns, unnamed);
}

static struct bits chosen_columns(const struct selection *selection, const struct catalog *catalog)
{
    struct bits columns = selection_chosen(selection, catalog);
    return selection->sort == NO_COLUMN ? columns : bits_with(columns, selection->sort);
}

struct bits selection_counted(const struct selection *selection, const struct catalog *catalog)
{
    struct bits columns = bits_with(bits_with(chosen_columns(selection, catalog), COL_BUSY_PCT), COL_COVERAGE_PCT);
    /* The verdict and the bar rest on differences, which are sound only if they are planned for. */
    for (int i = 0; i < BOUND_LEVELS && bits_has(columns, COL_STALL_MEM_PCT); i++)
        columns = bits_with(columns, bound_columns[i]);
    return columns;
}

bool screen_can_have(const struct screen *screen, int column)
{
    return !plan_lacks(screen_plan(screen), column);
}

const char *screen_lacks_column_group(const struct screen *screen, enum column_group column_group)
{
    const char *reason = NULL;
    for (int column = 0; column < screen->catalog->column_count; column++) {
        if (screen->catalog->columns[column].column_group != column_group)
            continue;
        const char *lack = plan_lacks(screen_plan(screen), column);
        if (!lack)
            return NULL;
        reason = reason ? reason : lack;
    }
    return reason ? reason : "it is empty; add events of your own with --event";
}

bool screen_column_group_on(const struct screen *screen, enum column_group column_group)
{
    return is_on(&screen->selection, column_group);
}

bool screen_is_proxy(const struct screen *screen, int column)
{
    return (plan_marks(screen_plan(screen), column) & MARK_PROXY) != 0;
}

bool screen_counts(const struct screen *screen, int column)
{
    const struct plan *plan = screen_plan(screen);
    for (int kind = 0; kind < screen->catalog->kind_count; kind++) {
        if (plan->kinds[kind].recipes[column].status == STATUS_OK)
            return true;
    }
    return !screen->catalog->columns[column].numerator;
}

/* A whole cache's counters say nothing of one CPU, but on the total row they may be all that is known of L3. */
static bool suits_view(const struct screen *screen, int column)
{
    enum scope scope = screen_scope(screen);
    if (!owner_is_shared(screen->catalog->columns[column].owner))
        return true;
    if (scope_of_tasks(scope))
        return false;
    return scope >= SCOPE_L3 || screen->view == VIEW_TREE || !screen_can_have(screen, COL_L3_MISS);
}

static bool is_shown(const struct screen *screen, int column)
{
    if (!screen_can_have(screen, column))
        return false;
    if (column == screen->selection.sort)
        return true;
    if (column == COL_STEAL_PCT && screen->view == VIEW_TASKS)
        return false;
    return suits_view(screen, column);
}

void screen_columns(const struct screen *screen, struct column_list *list)
{
    struct bits chosen = chosen_columns(&screen->selection, screen->catalog);
    /* Within a column group, those that the user named come first, in the user's order. */
    struct column_list order = screen->selection.named;
    struct bits unnamed = bits_minus(chosen, column_list_bits(&order));
    BITS_EACH (column, unnamed)
        order.ids[order.count++] = column;
    list->count = 0;
    for (enum column_group column_group = 0; column_group < COLUMN_GROUP_COUNT; column_group++) {
        for (int i = 0; i < order.count; i++) {
            int column = order.ids[i];
            if (screen->catalog->columns[column].column_group == column_group && bits_has(chosen, column) &&
                is_shown(screen, column))
                list->ids[list->count++] = column;
        }
    }
}

int screen_sort(const struct screen *screen)
{
    int sort = screen->selection.sort;
    if (sort != NO_COLUMN && screen_can_have(screen, sort))
        return sort;
    return screen->view == VIEW_TASKS && !screen->by_number ? COL_BUSY_PCT : NO_COLUMN;
}

int screen_focus(const struct screen *screen)
{
    static const int likely[] = {COL_L3_MISS_PCT, COL_L2_MISS_PCT, COL_L1D_MISS_PCT};
    int sort = screen->selection.sort;
    if (sort != NO_COLUMN && screen_can_have(screen, sort))
        return sort;
    struct column_list list;
    screen_columns(screen, &list);
    struct bits shown = column_list_bits(&list);
    for (int i = 0; i < COUNT_OF(likely); i++) {
        if (bits_has(shown, likely[i]))
            return likely[i];
    }
    for (int i = 0; i < list.count; i++) {
        if (screen->catalog->columns[list.ids[i]].column_group != COLUMN_GROUP_ALWAYS)
            return list.ids[i];
    }
    return COL_BUSY_PCT;
}
