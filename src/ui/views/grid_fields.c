/* Lists the fields that the grid would show if it had the room, with a priority for each. */
#include "grid.h"

#include "misstop/verdict.h"
#include "widgets.h"

enum { MAX_HEADING_WIDTH = 18, FRESH_COLUMNS = 3, LEVEL_VERDICT_WIDTH = 10 };
enum { BAND_VERDICT = COLUMN_GROUP_COUNT, BAND_SPARKLINE, BAND_CGROUP };

/* The column table's priorities, from 1 to 9, are spread out so that other fields can rank between them. */
#define AMONG_COLUMNS(priority) (10 * (priority))
enum { PRIORITY_FRESH = 1, PRIORITY_FIRST_OF_COLUMN_GROUP = 2, PRIORITY_NAMED = 3 };

void grid_heading(const struct screen *screen, int column, struct text *out)
{
    text_clear(out);
    if (column == screen->columns.sort)
        text_add(out, "%s", screen->choices.inverted ? "▲" : "▼");
    text_add_clean(out, screen->catalog->columns[column].heading, MAX_HEADING_WIDTH, screen->ascii);
    if (column_is_proxy(screen_plan(screen), column))
        text_add(out, "*");
}

static void offer(struct grid_layout *layout, struct grid_field field)
{
    layout->fields[layout->count++] = field;
}

static int priority_of(const struct screen *screen, int column)
{
    const struct column *about = &screen->catalog->columns[column];
    int priority = AMONG_COLUMNS(clamped(about->priority, 1, 9));
    if (column == screen->columns.sort)
        return PRIORITY_PINNED;
    if (bits_has(column_list_bits(&screen->choices.selection.named), column))
        return about->flags & COLUMN_MAIN ? priority / 2 : PRIORITY_NAMED;
    /* If the cores cannot count L3 misses, the columns of the shared PMUs matter more. */
    return owner_is_shared(about->owner) && !column_is_available(screen_plan(screen), COL_L3_MISS) ? priority / 3
                                                                                                   : priority;
}

static void offer_column(const struct screen *screen, struct grid_layout *layout, int column)
{
    const struct column *about = &screen->catalog->columns[column];
    struct text heading = {0};
    grid_heading(screen, column, &heading);
    /* A mark uses the space before its number. A rate that is always an estimate gets an extra cell for it. */
    bool marked = (plan_marks(screen_plan(screen), column) & MARK_ESTIMATE) && unit_infos[about->unit].per_second;
    int digits = column == COL_IPC ? BRIEF_WIDTH - 1 : BRIEF_WIDTH + marked;
    int width = greater(screen->comparison.baseline ? CHANGE_WIDTH : digits, cells_wide(text_string(&heading)));
    text_free(&heading);
    /* The column may be alone under its group's title, which must then fit with a space before it. */
    width = greater(width, cells_wide(column_groups[about->column_group].title) - 1);

    bool sorted = column == screen->columns.sort;
    offer(layout,
          (struct grid_field){FIELD_COLUMN, column, about->column_group, priority_of(screen, column), width + 1, 0, 0});
    if (sorted && !screen->comparison.baseline)
        offer(layout, (struct grid_field){FIELD_BAR, column, about->column_group, AMONG_COLUMNS(6) + 5, 7, 13, 0});
}

/* Raises the `count` most important columns of a column group. */
static void promote(struct grid_layout *layout, int column_group, int count, int priority)
{
    struct bits raised = {{0}};
    for (; count > 0; count--) {
        int best = -1;
        for (int i = 0; i < layout->count; i++) {
            const struct grid_field *field = &layout->fields[i];
            if (field->kind == FIELD_COLUMN && field->band == column_group && !bits_has(raised, i) &&
                (best < 0 || field->priority < layout->fields[best].priority))
                best = i;
        }
        if (best < 0)
            return;
        raised = bits_with(raised, best);
        layout->fields[best].priority = lesser(layout->fields[best].priority, priority);
    }
}

static bool has_all_levels(const struct screen *screen)
{
    for (int kind = 0; kind < screen->catalog->kind_count; kind++) {
        if (catalog_lacks(screen->catalog, kind, COL_BOUND_DRAM_PCT) &&
            (catalog_lacks(screen->catalog, kind, COL_RAM_PCT) || !column_has_values(screen, COL_L3_MPKI) ||
             !column_has_values(screen, COL_L1D_MPKI)))
            return false;
    }
    return true;
}

void grid_offer_fields(const struct screen *screen, struct grid_layout *layout)
{
    const struct column_list *columns = &screen->columns.list;

    bool levels = column_has_values(screen, COL_BOUND_DRAM_PCT) || column_has_values(screen, COL_BOUND_L2_PCT);
    bool stalls =
        levels || column_has_values(screen, COL_STALL_MEM_PCT) || column_has_values(screen, COL_STALL_BACKEND_PCT);
    layout->count = 0;
    for (int i = 0; i < columns->count; i++) {
        int column = columns->ids[i];
        if (!screen->choices.only || column == screen->choices.selection.sort ||
            column_is_counted(screen_plan(screen), column))
            offer_column(screen, layout, column);
        bool ends_stalls = screen->catalog->columns[column].column_group == COLUMN_GROUP_STALL &&
                           (i + 1 == columns->count ||
                            screen->catalog->columns[columns->ids[i + 1]].column_group != COLUMN_GROUP_STALL);
        if (ends_stalls && levels && !screen->comparison.baseline)
            offer(layout,
                  (struct grid_field){FIELD_STALL_BAR, NO_COLUMN, COLUMN_GROUP_STALL, AMONG_COLUMNS(5) + 5, 11, 21, 0});
    }
    for (int column_group = COLUMN_GROUP_L1D; column_group < COLUMN_GROUP_COUNT; column_group++)
        promote(layout, column_group, 1, PRIORITY_FIRST_OF_COLUMN_GROUP);
    if (screen->choices.fresh_column_group != COLUMN_GROUP_ALWAYS)
        promote(layout, screen->choices.fresh_column_group,
                screen->choices.fresh_column_group > COLUMN_GROUP_STALL ? FRESH_COLUMNS : 1, PRIORITY_FRESH);

    int verdict_width = 1 + (has_all_levels(screen) ? LEVEL_VERDICT_WIDTH : VERDICT_WIDTH);
    bool misses = column_has_values(screen, COL_L1D_MPKI) && column_has_values(screen, COL_IPC);
    bool sorted = screen->columns.sort == COL_VERDICT;
    if (stalls || misses || column_has_values(screen, COL_HITM_PCT) || sorted ||
        bits_has(column_list_bits(&screen->choices.selection.named), COL_VERDICT))
        offer(layout, (struct grid_field){FIELD_VERDICT, COL_VERDICT, BAND_VERDICT,
                                          sorted ? PRIORITY_PINNED : AMONG_COLUMNS(1) + 5, verdict_width,
                                          1 + VERDICT_WIDTH, 0});
    int focus = screen->columns.focus, width = 1 + greater(column_label_width(screen, focus, 12), 8);
    offer(layout, (struct grid_field){FIELD_SPARKLINE, focus, BAND_SPARKLINE, AMONG_COLUMNS(5) + 6, width, 41, 0});
    if ((screen_scope(screen) == SCOPE_PROCESS || screen_scope(screen) == SCOPE_THREAD) &&
        frame_knows_cgroups(screen->history.shown))
        offer(layout, (struct grid_field){FIELD_CGROUP, NO_COLUMN, BAND_CGROUP, AMONG_COLUMNS(4) + 5, 21, 41, 0});
}
