/* Switching groups and columns, and sorting. */
#include "actions.h"
#include "misstop/alloc.h"

static void reorder(struct screen *screen, enum staleness staleness)
{
    screen->hold_order_until_ns = 0;
    screen_stale(screen, staleness);
    /* Whoever sorts wants to see the top. The selection stays with its row, in sight or not. */
    screen_cursor(screen)->top = 0;
    screen_cursor(screen)->follows = false;
}

static void set_topic(struct screen *screen, enum topic topic, bool on)
{
    struct selection *selection = &screen->selection;
    selection->topics = on ? selection->topics | TOPIC_BIT(topic) : selection->topics & ~TOPIC_BIT(topic);
    if (!on && selection->sort != NO_COLUMN && screen->catalog->columns[selection->sort].topic == topic)
        selection->sort = NO_COLUMN;
    screen->fresh_topic = on ? topic : screen->fresh_topic;
    screen->only = false;
    screen->column_scroll = 0;
    screen_stale(screen, STALE_VALUES);
}

static bool counts_topic(const struct screen *screen, enum topic topic)
{
    BITS_EACH (column, selection_columns(&screen->selection, screen->catalog)) {
        if (screen->catalog->columns[column].topic == topic && screen_counts(screen, column))
            return true;
    }
    return false;
}

void act_toggle_topic(struct screen *screen, int topic)
{
    const char *lack = screen_lacks_topic(screen, topic);
    if (lack) {
        screen_refuse_topic(screen, topic, lack);
        return;
    }
    bool on = !screen_topic_on(screen, topic);
    set_topic(screen, topic, on);
    if (on && !screen->steerable && !counts_topic(screen, topic))
        screen_say(screen, "Group %d (%s) was not being counted at this time.", topic, topics[topic].name);
}

/* Names the columns of a topic one by one, so that one of them can be added or left out. */
static void name_columns(struct screen *screen, enum topic topic, struct bits columns)
{
    struct column_list *named = &screen->selection.named, kept = {.count = 0};
    for (int i = 0; i < named->count; i++) {
        if (screen->catalog->columns[named->ids[i]].topic != topic)
            column_list_add(&kept, named->ids[i]);
    }
    BITS_EACH (column, columns) {
        column_list_add(&kept, column);
    }
    *named = kept;
}

void act_toggle_column(struct screen *screen, int column)
{
    enum topic topic = screen->catalog->columns[column].topic;
    struct bits columns = {{0}};
    BITS_EACH (shown, selection_chosen(&screen->selection, screen->catalog)) {
        if (screen->catalog->columns[shown].topic == topic && screen_can_have(screen, shown))
            columns = bits_with(columns, shown);
    }
    columns = bits_has(columns, column) ? bits_minus(columns, bits_of(column)) : bits_with(columns, column);
    if (topic == TOPIC_ALWAYS && bits_empty(columns)) {
        screen_say(screen, "One of these columns has to stay.");
        return;
    }
    name_columns(screen, topic, columns);
    if (column == screen->selection.sort && !bits_has(columns, column))
        screen->selection.sort = NO_COLUMN;
    set_topic(screen, topic, !bits_empty(columns));
}

void act_sort_by(struct screen *screen, int column)
{
    struct bits before = screen_evaluated(screen);
    if (column != NO_COLUMN && !screen_topic_on(screen, screen->catalog->columns[column].topic))
        set_topic(screen, screen->catalog->columns[column].topic, true);
    screen->selection.sort = column;
    screen->by_number = column == NO_COLUMN;
    screen->inverted = false;
    screen->only = screen->only && column != NO_COLUMN && screen->catalog->columns[column].above;
    reorder(screen, bits_equal(before, screen_evaluated(screen)) ? STALE_ORDER : STALE_VALUES);
}

void act_invert(struct screen *screen, int unused)
{
    (void)unused;
    screen->inverted = !screen->inverted;
    reorder(screen, STALE_ORDER);
}

void act_click_heading(struct screen *screen, int column)
{
    if (column == screen_sort(screen))
        act_invert(screen, 0);
    else
        act_sort_by(screen, column);
}

void act_sort_step(struct screen *screen, int direction)
{
    struct column_list list;
    screen_columns(screen, &list);
    int at = list.count, stops = list.count + 1; /* the last stop is the order by number */
    for (int i = 0; i < list.count; i++) {
        if (list.ids[i] == screen_sort(screen))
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
        bool superseded = (column->flags & COLUMN_STAND_IN) &&
                          !bits_has(catalog_main_columns(screen->catalog, TOPIC_BIT(column->topic)), *columns);
        if (screen_can_have(screen, *columns) && !superseded && (!on_only || screen_topic_on(screen, column->topic)))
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
        screen_say(screen, "Cannot sort by %s: %s.", ranking == BY_STALLS ? "stalls" : "misses", lack);
        return;
    }
    int next = 0;
    for (int i = 0; i < list.count; i++) {
        if (list.ids[i] == screen->selection.sort)
            next = (i + 1) % list.count;
    }
    act_sort_by(screen, list.ids[next]);
}

void act_only(struct screen *screen, int unused)
{
    (void)unused;
    int column = screen_focus(screen);
    if (!screen->steerable) {
        screen_say(screen, "What is counted cannot be changed here.");
    } else if (!screen->catalog->columns[column].above) {
        screen_say(screen, "%s needs no counter; sort by a column that does.", screen->catalog->columns[column].label);
    } else {
        if (column != screen->selection.sort)
            act_sort_by(screen, column);
        screen->only = !screen->only;
    }
}
