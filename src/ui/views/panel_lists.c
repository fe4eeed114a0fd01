/* The lists in the detail of one row: its neighbours or members, its tasks, and its raw counts. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "draw.h"
#include "misstop/alloc.h"
#include "misstop/verdict.h"
#include "widgets.h"

enum { VALUE_END = 30, PID_END = 1 + PID_WIDTH, SHARE_BAR_WIDTH = 12 };

/* The rate by which neighbours and tasks are ranked: the sorted column if it is one, else the costliest misses. */
static int ranking_column(const struct screen *screen, const struct table_row *row)
{
    static const int likely[] = {COL_L3_ALL_MISS, COL_L3_MISS, COL_L2_MISS, COL_L1D_MISS, COL_PAGE_FAULTS};
    int sort = screen->columns.sort;
    if (sort != NO_COLUMN && unit_infos[screen->catalog->columns[sort].unit].per_second &&
        row->cells[sort].status == STATUS_OK)
        return sort;
    for (int i = 0; i < COUNT_OF(likely); i++) {
        if (row->cells[likely[i]].status == STATUS_OK)
            return likely[i];
    }
    return COL_BUSY_PCT;
}

struct ranked {
    const struct table_row *row;
    bool first;
    double weight;
};

static int by_weight(const void *a, const void *b)
{
    const struct ranked *left = a, *right = b;
    if (left->first != right->first)
        return right->first - left->first;
    if (left->weight != right->weight)
        return left->weight < right->weight ? 1 : -1;
    return (left->row->id > right->row->id) - (left->row->id < right->row->id);
}

static struct ranked rank(const struct table_row *row, int column, bool first)
{
    return (struct ranked){row, first, row->cells[column].status == STATUS_OK ? row->cells[column].value : -1};
}

/* How many of `count` items fit below a heading. If not all do, one line is kept for "and N more". */
static int lines_that_fit(int count, const struct box *box)
{
    return count < box->height ? count : greater(box->height - 2, 0);
}

/* The line for those that did not fit, with the sum of their rates if each that is counted has a value. */
static void draw_rest(const struct screen *screen, const struct box *box, int y, const struct ranked *rest, int count,
                      int column, int end)
{
    struct cell sum = {.status = rest[0].row->cells[column].status}; /* they are ranked, so those with a value lead */
    for (int i = 0; i < count; i++) {
        const struct cell *cell = &rest[i].row->cells[column];
        sum.value += cell->status == STATUS_OK ? cell->value : 0;
        sum.marks |= cell->marks & INHERITED_MARKS;
        if (cell->status == STATUS_ISOLATED)
            sum.marks |= MARK_PARTIAL;
        else if (cell->status != STATUS_OK && cell->status != STATUS_OFFLINE)
            sum.status = cell->status;
    }
    char text[NUMBER_BYTES];
    cell_brief(&sum, UNIT_RATE, text);
    box_print(box, 1, y, ROLE_DIM, "and %d more", count);
    if (unit_infos[screen->catalog->columns[column].unit].per_second)
        box_right(box, end, y, ROLE_DIM, text);
}

static void draw_value_heading(const struct screen *screen, const struct box *box, int end, int column)
{
    int width = column_label_width(screen, column, 14);
    draw_column_label(screen, box, end - width, 0, ROLE_DIM, column, width);
}

static int find_neighbours(const struct screen *screen, const struct listed_row *listed, int column,
                           struct ranked *found)
{
    const struct machine *machine = screen_plan(screen)->machine;
    const struct table *cpus = rows_table(&screen->rows, SCOPE_CPU);
    enum scope scope = listed->table->scope;
    const struct cpu *self = scope == SCOPE_CPU ? machine_cpu(machine, listed->row->id) : NULL;
    int count = 0;
    for (const struct table_row *row = cpus->rows; row < cpus->rows + cpus->row_count; row++) {
        const struct cpu *other = machine_cpu(machine, row->id);
        if (!other || other == self)
            continue;
        bool sibling = self && self->core != NOWHERE && other->core == self->core;
        if (self ? sibling || (self->l3 != NOWHERE && other->l3 == self->l3)
                 : scope_id(scope, other) == listed->row->id)
            found[count++] = rank(row, column, sibling);
    }
    qsort(found, (size_t)count, sizeof *found, by_weight);
    return count;
}

int panel_neighbours(const struct screen *screen, const struct listed_row *listed, const struct box *box)
{
    if (scope_of_tasks(listed->table->scope))
        return 0;
    const struct table *cpus = rows_table(&screen->rows, SCOPE_CPU);
    struct ranked *found = xcalloc((size_t)cpus->row_count + 1, sizeof *found);
    int column = ranking_column(screen, &cpus->total), count = find_neighbours(screen, listed, column, found);
    int shown = lines_that_fit(count, box);
    bool of_cpu = listed->table->scope == SCOPE_CPU;
    box_text(box, 1, 0, ROLE_DIM, of_cpu ? " CPU  shares" : " CPU");
    draw_value_heading(screen, box, VALUE_END, column);
    bool judged =
        box->width > VALUE_END + VERDICT_WIDTH && column_group_is_on(&screen->choices.selection, COLUMN_GROUP_STALL);
    box_text(box, VALUE_END + 2, 0, ROLE_DIM, judged ? "verdict" : "");
    for (int i = 0; i < shown; i++) {
        const struct table_row *row = found[i].row;
        box_print(box, 1, i + 1, ROLE_TEXT, "%4d", row->id);
        if (of_cpu)
            box_text(box, 7, i + 1, found[i].first ? ROLE_L1 : ROLE_L3, found[i].first ? "core L1D L2" : "L3");
        draw_value(screen, box, VALUE_END, i + 1, row, column, ROLE_TEXT);
        if (judged)
            draw_verdict(box, VALUE_END + 1, i + 1, &(struct listed_row){.table = cpus, .row = row},
                         box->width - VALUE_END - 1);
    }
    if (shown < count)
        draw_rest(screen, box, shown + 1, found + shown, count - shown, column, VALUE_END);
    free(found);
    return count ? 1 + shown + (shown < count) : 0;
}

static bool is_member(const struct listed_row *listed, const struct table_row *task)
{
    if (listed->table->scope == SCOPE_PROCESS)
        return task->pid == listed->row->pid;
    return listed->table->scope != SCOPE_CGROUP ||
           (task->cgroup && listed->row->cgroup && strcmp(task->cgroup, listed->row->cgroup) == 0);
}

struct task_columns {
    int column;
    int cgroup, busy_end, value_end, bar; /* positions; `bar` is 0 if there is no room for it */
    struct cell whole;                    /* the sum of the column over the list; an estimate if some have no value */
};

static void draw_task(const struct screen *screen, const struct box *box, int y, const struct task_columns *at,
                      const struct listed_row *task)
{
    const struct table_row *row = task->row;
    if (row->id != UNATTRIBUTED)
        box_print(box, 1, y, ROLE_DIM, "%*d", PID_WIDTH, row->id);
    draw_row_name(box, PID_END + 2, y, row->id == UNATTRIBUTED ? ROLE_DIM : ROLE_TEXT, task, COMMAND_WIDTH);
    draw_cgroup(box, at->cgroup, y, ROLE_DIM, row->cgroup, at->busy_end - BRIEF_WIDTH - 2 - at->cgroup);
    draw_value(screen, box, at->busy_end, y, row, COL_BUSY_PCT, ROLE_TEXT);
    if (at->column == COL_BUSY_PCT)
        return;
    draw_value(screen, box, at->value_end, y, row, at->column, ROLE_TEXT);
    if (at->bar && at->whole.value > 0 && row->cells[at->column].status == STATUS_OK) {
        struct cell share = cell_of_share(100 * row->cells[at->column].value / at->whole.value, at->whole.marks);
        draw_bar(box, at->bar, y, SHARE_BAR_WIDTH, share.value / 100, column_role(screen, at->column));
        draw_percent(box, at->bar + SHARE_BAR_WIDTH + 7, y, ROLE_TEXT, &share);
    }
}

static struct task_columns place_task_columns(int column, int width)
{
    struct task_columns at = {.column = column, .cgroup = PID_END + COMMAND_WIDTH + 3};
    int end = lesser(width - 1, 120);
    at.bar = column != COL_BUSY_PCT && width >= 96 ? end - SHARE_BAR_WIDTH - 7 : 0;
    at.value_end = at.bar ? at.bar - 2 : end;
    at.busy_end = greater(column == COL_BUSY_PCT ? end : at.value_end - 15, at.cgroup + BRIEF_WIDTH);
    at.value_end = greater(at.value_end, at.busy_end + 15);
    return at;
}

static int draw_tasks(const struct screen *screen, const struct listed_row *listed, const struct table *tasks,
                      const struct box *box)
{
    struct ranked *found = xcalloc((size_t)tasks->row_count + 1, sizeof *found);
    int column = COL_BUSY_PCT, count = 0;
    for (int i = 0; i < tasks->row_count; i++) {
        if (tasks->rows[i].id != UNATTRIBUTED)
            column = ranking_column(screen, &tasks->rows[i]);
        if (column != COL_BUSY_PCT)
            break;
    }
    struct task_columns at = place_task_columns(column, box->width);
    for (const struct table_row *row = tasks->rows; row < tasks->rows + tasks->row_count; row++) {
        if (is_member(listed, row)) {
            const struct cell *cell = &row->cells[column];
            found[count++] = rank(row, column, false);
            at.whole.value += cell->status == STATUS_OK ? cell->value : 0;
            at.whole.marks |= cell->status == STATUS_OK ? cell->marks & INHERITED_MARKS : MARK_ESTIMATE;
        }
    }
    qsort(found, (size_t)count, sizeof *found, by_weight);

    box_right(box, PID_END, 0, ROLE_DIM, tasks->scope == SCOPE_THREAD ? "tid" : "pid");
    box_text(box, PID_END + 2, 0, ROLE_DIM, tasks->scope == SCOPE_THREAD ? "thread" : "command");
    box_text(box, at.cgroup, 0, ROLE_DIM,
             at.busy_end - at.cgroup > 13 && frame_knows_cgroups(screen->history.shown) ? "cgroup" : "");
    box_right(box, at.busy_end, 0, ROLE_DIM, "busy%");
    if (column != COL_BUSY_PCT)
        draw_value_heading(screen, box, at.value_end, column);
    box_text(box, at.bar, 0, ROLE_DIM, at.bar ? "share" : "");
    int shown = lines_that_fit(count, box), y = 1;
    for (int i = 0; i < shown; i++) {
        if (found[i].row->id != UNATTRIBUTED)
            box_hotspot(box, (struct rect){0, y, box->width, 1}, CLICK_MEMBER, (int)(found[i].row - tasks->rows));
        draw_task(screen, box, y++, &at, &(struct listed_row){.table = tasks, .row = found[i].row});
    }
    if (shown < count)
        draw_rest(screen, box, y++, found + shown, count - shown, column, at.value_end);
    free(found);
    return y;
}

int panel_tasks(const struct screen *screen, const struct listed_row *listed, const struct box *box)
{
    const struct table *tasks = screen->rows.members;
    if (!tasks)
        return 0;
    struct box text = box_part(box, 1, 0, box->width - 2, box->height + 2);
    if (tasks->row_count == 0)
        return box_wrapped(&text, 0, ROLE_DIM, why_no_tasks(screen));
    int y = draw_tasks(screen, listed, tasks, box);
    return y + (knows_only_who_ran(tasks) ? box_wrapped(&text, y, ROLE_DIM, only_who_ran) : 0);
}

/* The short name of the quantity that an event is, or else the event's own. */
static const char *event_name(const struct profile *profile, int event)
{
    for (const struct quantity *quantity = profile->quantities;
         quantity < profile->quantities + profile->quantity_count; quantity++) {
        bool plain = quantity->formula.count == 1 && quantity->formula.nodes[0].operation == OP_EVENT;
        if (plain && quantity->formula.nodes[0].event == event && quantity->written &&
            !profile_find_quantity(profile, quantity->written))
            return quantity->name;
    }
    return profile->events[event].name;
}

/* Returns the line after the group's last. */
static int draw_group(const struct box *box, int y, const struct profile *profile, const struct group *group,
                      const struct reading *reading, const uint64_t *counts)
{
    enum { FIRST = 9, PITCH = 23 };
    char text[NUMBER_BYTES];
    if (reading->status != STATUS_OK || reading->window_ns == 0)
        box_right(box, FIRST - 2, y, ROLE_DIM, reading->status == STATUS_OK ? "-" : "?");
    else
        draw_percent(
            box, FIRST - 2, y, ROLE_DIM,
            &(struct cell){.value = fmin(100.0 * (double)reading->running_ns / (double)reading->window_ns, 100)});
    for (int i = 0, x = FIRST; i < group->event_count; i++) {
        const char *name = event_name(profile, group->events[i]);
        int width = (cells_wide(name) + BRIEF_WIDTH + 2 + PITCH - 1) / PITCH * PITCH;
        if (x > FIRST && x + cells_wide(name) + BRIEF_WIDTH + 1 > box->width) {
            x = FIRST;
            y++;
        }
        if (counts[i] < 1000)
            snprintf(text, sizeof text, "%d", (int)counts[i]);
        else
            number_brief((double)counts[i], UNIT_RATE, text);
        bool counted = reading->status == STATUS_OK && reading->running_ns > 0 && !(reading->dead >> i & 1);
        box_right(box, x + BRIEF_WIDTH, y, counted ? ROLE_TEXT : ROLE_DIM, counted ? text : "?");
        box_outside(box, x + BRIEF_WIDTH + 1, y, ROLE_DIM, name, box->width - x - BRIEF_WIDTH - 1);
        x += width;
    }
    return y + 1;
}

int panel_counted(const struct screen *screen, const struct listed_row *listed, const struct box *box)
{
    enum scope scope = listed->table->scope;
    enum owner owner = scope == SCOPE_L3 ? OWNER_L3 : scope == SCOPE_SOCKET ? OWNER_SOCKET : OWNER_CPU;
    const struct row *row =
        scope_of_owner(owner) == scope ? frame_find(screen->history.shown, owner, listed->row->id) : NULL;
    if (!row || row->status != STATUS_OK)
        return 0;
    const struct kind_plan *plan = &screen->history.shown->plan->kinds[row->kind];
    int y = 0;
    for (int i = 0; i < plan->group_count; i++) {
        if (row->readings[i].status != STATUS_OFF)
            y = draw_group(box, y, screen->catalog->profiles[row->kind], &plan->groups[i], &row->readings[i],
                           &row->counts[plan->groups[i].counts_offset]);
    }
    return y;
}
