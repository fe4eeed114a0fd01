/* The pictures of one row: how far its accesses go, and where its cycles go. */
#include <uchar.h>

#include "draw.h"
#include "misstop/verdict.h"
#include "widgets.h"

enum { STEP_LABEL_WIDTH = 9, VALUE_WIDTH = BRIEF_WIDTH + 1, SHARE_WIDTH = VALUE_WIDTH + 1, LEGEND_WIDTH = 17 };

static const struct load_step {
    const char *label;
    int rate, share; /* the share of all accesses, where a column measures it */
} steps[BOUND_LEVELS] = {
    {"to L1D", COL_L1D_ACCESS, NO_COLUMN},
    {"to L2", COL_L1D_MISS, COL_L1D_MISS_PCT},
    {"to L3", COL_L2_MISS, NO_COLUMN},
    {"past L3", COL_L3_MISS, COL_RAM_PCT},
};

static void draw_name(const struct box *box, int x, int y, unsigned style, const char *name, bool proxy)
{
    box_print(box, x, y, style, "%s%s", name, proxy ? "*" : "");
}

static struct cell share_of_loads(const struct table_row *row, const struct load_step *step)
{
    const struct cell *loads = &row->cells[COL_L1D_ACCESS], *rate = &row->cells[step->rate];
    const struct cell *coverage = &row->cells[COL_COVERAGE_PCT];
    if (step->share != NO_COLUMN && row->cells[step->share].status == STATUS_OK)
        return row->cells[step->share];
    if (rate->status != STATUS_OK || loads->status != STATUS_OK)
        return rate->status != STATUS_OK ? *rate : *loads;
    if (loads->value <= 0)
        return (struct cell){.status = STATUS_UNDEFINED};
    /* Two rates that took turns on the counters were not measured over the same instants. */
    bool together = rate == loads || (coverage->status == STATUS_OK && coverage->value > 99.9);
    unsigned marks = rate == loads ? 0 : (loads->marks | rate->marks) & INHERITED_MARKS;
    return cell_of_share(100 * rate->value / loads->value, marks | (together ? 0 : MARK_ESTIMATE));
}

int panel_loads(const struct screen *screen, const struct listed_row *listed, const struct box *box)
{
    int y = 0, bar = STEP_LABEL_WIDTH + VALUE_WIDTH + 1;
    for (int level = 0; level < BOUND_LEVELS; level++) {
        const struct load_step *step = &steps[level];
        if (!column_has_values(screen, step->rate))
            continue;
        struct cell share = share_of_loads(listed->row, step);
        bool has_next = level == 0 || level == BOUND_LEVELS - 1 ||
                        column_is_available(screen_plan(screen), steps[level + 1].rate) ||
                        (level == 2 && screen_plan(screen)->machine->l3_count > 0);
        const char *name = has_next ? step->label : level == 1 ? "past L1" : "past L2";
        draw_name(box, 1, y, level_roles[level], name,
                  column_is_proxy(screen_plan(screen), step->rate) || (share.marks & MARK_PROXY));
        if (screen_plan(screen)->method.origin != ORIGIN_SIMULATED) /* whose seconds say nothing about the program */
            draw_value(screen, box, bar - 1, y, listed->row, step->rate, ROLE_TEXT);
        if (share.status == STATUS_OK)
            draw_bar(box, bar, y, box->width - bar - SHARE_WIDTH - 1, share.value / 100, level_roles[level]);
        draw_percent(box, box->width - 1, y++, share.status == STATUS_OK ? ROLE_TEXT : ROLE_DIM, &share);
    }
    return y;
}

static int draw_level_legend(const struct box *box, const struct table_row *row, struct cell *waiting)
{
    static const char *const names[BOUND_LEVELS] = {"L1", "L2", "L3", "DRAM"};
    int shown = 0;
    for (int level = BOUND_LEVELS - 1; level >= 0; level--) {
        const struct cell *cell = &row->cells[bound_columns[level]];
        if (cell->status != STATUS_OK || overall_stall_column(row) == COL_BOUND_STORE_PCT)
            continue;
        int x = 1 + shown % 2 * LEGEND_WIDTH, y = 1 + shown / 2;
        draw_name(box, box_put(box, x, y, level_roles[level], level_shades[level]) + 1, y, level_roles[level],
                  names[level], cell->marks & MARK_PROXY);
        draw_percent(box, x + LEGEND_WIDTH - 4, y, ROLE_TEXT, cell);
        waiting->value += cell->value;
        waiting->marks |= cell->marks;
        shown++;
    }
    return shown;
}

static void draw_part(const struct box *box, int y, uint32_t sign, enum role role, const char *name,
                      const struct cell *share)
{
    draw_name(box, box_put(box, 1, y, role, sign) + 1, y, role == ROLE_RULE ? ROLE_DIM : role, name,
              share->marks & MARK_PROXY);
    draw_percent(box, 1 + 2 * LEGEND_WIDTH - 4, y, ROLE_TEXT, share);
}

/* Says why a row has no stalls, unless none were asked for. */
static int explain_no_stalls(const struct screen *screen, const struct table_row *row, const struct box *box)
{
    if (!column_group_is_on(&screen->choices.selection, COLUMN_GROUP_STALL) ||
        column_group_lack(screen_plan(screen), COLUMN_GROUP_STALL) || screen->choices.only)
        return 0;
    int column =
        column_is_available(screen_plan(screen), COL_STALL_MEM_PCT) ? COL_STALL_MEM_PCT : COL_STALL_BACKEND_PCT;
    const char *why =
        row->cells[column].status == STATUS_UNDEFINED ? "no cycles were spent" : row->cells[column].reason;
    struct box text = box_part(box, 1, 0, box->width - 2, BOUND_LEVELS);
    return why ? lesser(box_wrapped(&text, 0, ROLE_DIM, why), BOUND_LEVELS) : 0;
}

int panel_cycles(const struct screen *screen, const struct listed_row *listed, const struct box *box)
{
    const struct table_row *row = listed->row;
    if (!draw_stall_bar(box, 1, 0, box->width - 2, row))
        return explain_no_stalls(screen, row, box);
    struct cell waiting = {0};
    int levels = draw_level_legend(box, row, &waiting), overall = overall_stall_column(row), y = 1 + (levels + 1) / 2;
    bool loads = overall == COL_STALL_MEM_PCT || levels > 0;
    if (overall == COL_STALL_MEM_PCT || levels == 0) {
        const struct cell *whole = &row->cells[overall];
        struct cell unplaced =
            cell_of_share(whole->value - waiting.value, whole->marks | (waiting.marks & INHERITED_MARKS));
        waiting = *whole;
        const char *name = loads                            ? "waiting for loads"
                           : overall == COL_BOUND_STORE_PCT ? "waiting for stores"
                                                            : "back-end stalls";
        if (y + 2 <= BOUND_LEVELS)
            draw_part(box, y++, U'■', levels ? ROLE_GRAPH : overall_stall_role(row), levels ? "at other levels" : name,
                      &unplaced);
    } else {
        waiting.marks |= MARK_ESTIMATE; /* the levels that are known may not be all */
    }
    struct cell rest = cell_of_share(100 - waiting.value, waiting.marks & INHERITED_MARKS);
    /* A proxy may see only some of the waiting. */
    draw_part(box, y++, U'·', ROLE_RULE, loads && !(waiting.marks & MARK_PROXY) ? "not waiting for loads" : "the rest",
              &rest);
    return y;
}
