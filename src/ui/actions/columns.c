/* Switching groups and columns, and sorting. */
#include "actions.h"

/* A user who sorts wants to see the top. The selection stays with its row, even if that is now out of sight. */
static void show_new_order(struct scroll *scroll)
{
    scroll->hold_order_until_ns = 0;
    scroll->cursor.top = 0;
    scroll->cursor.follows = false;
}

static void set_column_group(struct screen *screen, enum column_group column_group, bool on)
{
    struct selection *selection = &screen->choices.selection;
    selection->column_groups = on ? selection->column_groups | COLUMN_GROUP_BIT(column_group)
                                  : selection->column_groups & ~COLUMN_GROUP_BIT(column_group);
    if (!on && selection->sort != NO_COLUMN && screen->catalog->columns[selection->sort].column_group == column_group)
        selection->sort = NO_COLUMN;
    screen->choices.fresh_column_group = on ? column_group : screen->choices.fresh_column_group;
    screen->choices.only = false;
    screen->scroll.columns = 0;
}

static bool counts_column_group(const struct screen *screen, enum column_group column_group)
{
    BITS_EACH (column, selection_columns(&screen->choices.selection, screen->catalog)) {
        if (screen->catalog->columns[column].column_group == column_group &&
            column_is_counted(screen_plan(screen), column))
            return true;
    }
    return false;
}

void act_toggle_column_group(struct screen *screen, int column_group)
{
    const char *lack = column_group_lack(screen_plan(screen), column_group);
    if (lack) {
        screen_refuse_column_group(screen, column_group, lack);
        return;
    }
    bool on = !column_group_is_on(&screen->choices.selection, column_group);
    set_column_group(screen, column_group, on);
    if (on && !screen->takes_requests && !counts_column_group(screen, column_group))
        messages_say(&screen->messages, "Group %d (%s) was not being counted at this time.", column_group,
                     column_groups[column_group].name);
}

/* Names the columns of a column group one by one, so that one of them can be added or left out. */
static void name_columns(struct column_list *named, const struct catalog *catalog, enum column_group column_group,
                         struct bits columns)
{
    struct column_list kept = {.count = 0};
    for (int i = 0; i < named->count; i++) {
        if (catalog->columns[named->ids[i]].column_group != column_group)
            column_list_add(&kept, named->ids[i]);
    }
    BITS_EACH (column, columns) {
        column_list_add(&kept, column);
    }
    *named = kept;
}

void act_toggle_column(struct screen *screen, int column)
{
    enum column_group column_group = screen->catalog->columns[column].column_group;
    struct bits columns = {{0}};
    BITS_EACH (shown, selection_chosen(&screen->choices.selection, screen->catalog)) {
        if (screen->catalog->columns[shown].column_group == column_group &&
            column_is_available(screen_plan(screen), shown))
            columns = bits_with(columns, shown);
    }
    columns = bits_has(columns, column) ? bits_minus(columns, bits_of(column)) : bits_with(columns, column);
    if (column_group == COLUMN_GROUP_ALWAYS && bits_empty(columns)) {
        messages_say(&screen->messages, "One of these columns has to stay.");
        return;
    }
    name_columns(&screen->choices.selection.named, screen->catalog, column_group, columns);
    if (column == screen->choices.selection.sort && !bits_has(columns, column))
        screen->choices.selection.sort = NO_COLUMN;
    set_column_group(screen, column_group, !bits_empty(columns));
}

void act_sort_by(struct screen *screen, int column)
{
    if (column != NO_COLUMN &&
        !column_group_is_on(&screen->choices.selection, screen->catalog->columns[column].column_group))
        set_column_group(screen, screen->catalog->columns[column].column_group, true);
    screen->choices.selection.sort = column;
    screen->choices.by_number = column == NO_COLUMN;
    screen->choices.inverted = false;
    screen->choices.only = screen->choices.only && column != NO_COLUMN && screen->catalog->columns[column].numerator;
    show_new_order(&screen->scroll);
}

void act_invert(struct screen *screen, int unused)
{
    (void)unused;
    screen->choices.inverted = !screen->choices.inverted;
    show_new_order(&screen->scroll);
}

void act_click_heading(struct screen *screen, int column)
{
    if (column == screen->columns.sort)
        act_invert(screen, 0);
    else
        act_sort_by(screen, column);
}

void act_sort_step(struct screen *screen, int direction)
{
    struct column_list list = screen->columns.list;
    if (!screen_shows_code(screen) && column_is_available(screen_plan(screen), COL_VERDICT))
        column_list_add(&list, COL_VERDICT);
    /* The last stop is the order by number, which code does not have. */
    int at = list.count, stops = screen_shows_code(screen) ? greater(list.count, 1) : list.count + 1;
    for (int i = 0; i < list.count; i++) {
        if (list.ids[i] == screen->columns.sort)
            at = i;
    }
    at = (at + direction + stops) % stops;
    act_sort_by(screen, at < list.count ? list.ids[at] : NO_COLUMN);
}

/* Those of the columns that this machine has; of the groups that are on, if `on_only`. */
static void find_candidates(const struct screen *screen, const int *columns, bool on_only, struct column_list *list)
{
    list->count = 0;
    for (; *columns != NO_COLUMN; columns++) {
        const struct column *column = &screen->catalog->columns[*columns];
        bool superseded = catalog_is_lower_bound(screen->catalog, *columns);
        superseded |=
            (column->flags & COLUMN_STAND_IN) &&
            !bits_has(catalog_main_columns(screen->catalog, COLUMN_GROUP_BIT(column->column_group)), *columns);
        if (column_is_available(screen_plan(screen), *columns) && !superseded &&
            (!on_only || column_group_is_on(&screen->choices.selection, column->column_group)))
            column_list_add(list, *columns);
    }
}

void act_sort_next(struct screen *screen, int ranking)
{
    static const int columns[][6] = {
        [BY_MISS_RATE] = {COL_L3_MISS_PCT, COL_L2_MISS_PCT, COL_L1D_MISS_PCT, NO_COLUMN},
        [BY_MISSES] = {COL_L3_MISS, COL_L2_MISS, COL_L1D_MISS, NO_COLUMN},
        [BY_STALLS] = {COL_STALL_MEM_PCT, COL_STALL_L1D_PCT, COL_STALL_L2_PCT, COL_STALL_L3_PCT, COL_STALL_BACKEND_PCT,
                       NO_COLUMN},
    };
    struct column_list list;
    find_candidates(screen, columns[ranking], true, &list);
    if (list.count == 0)
        find_candidates(screen, columns[ranking], false, &list);
    if (list.count == 0) {
        const char *lack = plan_lacks(screen_plan(screen), columns[ranking][0]);
        messages_say(&screen->messages, "Cannot sort by %s: %s.", ranking == BY_STALLS ? "stalls" : "misses", lack);
        return;
    }
    int next = 0;
    for (int i = 0; i < list.count; i++) {
        bool ranks_code =
            screen_shows_code(screen) && code_rate_column(screen->catalog, list.ids[i]) == screen->columns.sort;
        if (list.ids[i] == screen->choices.selection.sort || ranks_code)
            next = (i + 1) % list.count;
    }
    act_sort_by(screen, list.ids[next]);
}

void act_only(struct screen *screen, int unused)
{
    (void)unused;
    int column = screen->columns.focus;
    if (!screen->takes_requests) {
        messages_say(&screen->messages, "What is counted cannot be changed here.");
    } else if (!screen->catalog->columns[column].numerator) {
        messages_say(&screen->messages, "%s needs no counter; sort by a column that does.",
                     screen->catalog->columns[column].label);
    } else {
        if (column != screen->choices.selection.sort)
            act_sort_by(screen, column);
        screen->choices.only = !screen->choices.only;
    }
}
