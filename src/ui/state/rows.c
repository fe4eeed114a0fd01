/* The rows of the open view: built, ordered and filtered, and which of them is selected. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/clock.h"
#include "misstop/verdict.h"
#include "screen.h"

enum { HOLD_ORDER_S = 4 };

void screen_stale(struct screen *screen, enum staleness staleness)
{
    screen->listed = false;
    if (staleness >= STALE_ORDER)
        screen->ordered = 0;
    if (staleness >= STALE_VALUES) {
        screen->built = 0;
        screen->tasks_cpu = NOWHERE;
    }
}

struct bits screen_evaluated(const struct screen *screen)
{
    struct bits columns = selection_counted(&screen->selection, screen->catalog);
    /* The rates behind a ratio are counted with it, so the picture of loads can have them though they are not chosen.
     */
    static const int rates[] = {COL_L1D_ACCESS, COL_L1D_MISS, COL_L2_MISS, COL_L3_MISS};
    struct bits extra = verdict_columns();
    for (int i = 0; i < COUNT_OF(rates); i++)
        extra = bits_with(extra, rates[i]);
    BITS_EACH (column, extra) {
        /* Nothing is judged by a group that is off, although a recording may hold it. */
        if (screen_column_group_on(screen, screen->catalog->columns[column].column_group))
            columns = bits_with(columns, column);
    }
    return columns;
}

struct rank {
    int id, place;
};

static int by_id(const void *a, const void *b)
{
    int left = ((const struct rank *)a)->id, right = ((const struct rank *)b)->id;
    return (left > right) - (left < right);
}

struct ranked_row {
    int place, index;
    struct table_row row;
};

static int by_place(const void *a, const void *b)
{
    const struct ranked_row *left = a, *right = b;
    return left->place != right->place ? (left->place > right->place) - (left->place < right->place)
                                       : left->index - right->index;
}

/* Every scope has the same total, which is a pass over the whole frame, so a table that is up to date lends it. */
static void build(struct screen *screen, enum scope scope)
{
    if (screen->built)
        table_build_beside(&screen->tables[scope], &screen->tables[__builtin_ctz(screen->built)], scope);
    else
        table_build(&screen->tables[scope], screen->frame, scope, screen_evaluated(screen));
}

/* Builds the table anew and puts its rows back in the order that they had. New ones go last. */
static void rebuild_in_order(struct screen *screen, struct table *table)
{
    size_t count = (size_t)table->row_count;
    struct rank *ranks = xcalloc(count + 1, sizeof *ranks);
    for (int i = 0; i < table->row_count; i++)
        ranks[i] = (struct rank){table->rows[i].id, i};
    qsort(ranks, count, sizeof *ranks, by_id);

    build(screen, table->scope);
    struct ranked_row *rows = xcalloc((size_t)table->row_count + 1, sizeof *rows);
    for (int i = 0; i < table->row_count; i++) {
        const struct rank *old = bsearch(&(struct rank){.id = table->rows[i].id}, ranks, count, sizeof *ranks, by_id);
        rows[i] = (struct ranked_row){old ? old->place : INT_MAX, i, table->rows[i]};
    }
    qsort(rows, (size_t)table->row_count, sizeof *rows, by_place);
    for (int i = 0; i < table->row_count; i++)
        table->rows[i] = rows[i].row;
    free(rows);
    free(ranks);
}

const struct table *screen_table(struct screen *screen, enum scope scope)
{
    struct table *table = &screen->tables[scope];
    unsigned bit = 1U << scope;
    if (!(screen->built & bit) && table->row_count > 0 && screen->now_ns < screen->hold_order_until_ns) {
        rebuild_in_order(screen, table);
        screen->ordered |= bit;
    } else if (!(screen->built & bit)) {
        build(screen, scope);
    }
    if (!(screen->ordered & bit))
        table_sort(table, screen_sort(screen), screen->inverted);
    screen->built |= bit;
    screen->ordered |= bit;
    return table;
}

const struct table *screen_tasks_on_cpu(struct screen *screen, int cpu)
{
    if (screen->tasks_cpu != cpu)
        table_build_on_cpu(&screen->tasks_on_cpu, screen->frame, SCOPE_PROCESS, screen_evaluated(screen), cpu);
    screen->tasks_cpu = cpu;
    return &screen->tasks_on_cpu;
}

const char *screen_kind_label(const struct screen *screen, const struct table_row *row)
{
    static const char *const numbers[MAX_KINDS] = {"k0", "k1", "k2", "k3", "k4", "k5", "k6", "k7"};
    if (screen->catalog->kind_count < 2 || row->kind == NOWHERE)
        return "";
    const char *label = screen->catalog->profiles[row->kind]->label;
    return label ? label : numbers[row->kind];
}

static bool mentions(const char *text, const char *word)
{
    return text && strcasestr(text, word);
}

static bool passes_filter(const struct screen *screen, enum scope scope, const struct table_row *row)
{
    const char *filter = screen->filter;
    if (scope_of_tasks(scope)) {
        char id[16], pid[16];
        snprintf(id, sizeof id, "%d", row->id);
        snprintf(pid, sizeof pid, "%d", row->pid);
        if (mentions(row->command, filter) || mentions(row->cgroup, filter) ||
            (scope != SCOPE_CGROUP && (strcmp(filter, id) == 0 || strcmp(filter, pid) == 0)))
            return true;
    } else if (filter[0] >= '0' && filter[0] <= '9') {
        /* While a list is being typed it may end in a comma or a dash. */
        char whole[TYPED_BYTES];
        struct cpulist ids;
        text_copy(whole, sizeof whole, filter);
        char *last = &whole[strlen(whole) - 1];
        *last = strchr(",-", *last) ? '\0' : *last;
        return cpulist_parse(&ids, whole) && row->id >= 0 && row->id < MAX_CPUS && cpulist_has(&ids, row->id);
    }
    for (int kind = 0; kind < screen->catalog->kind_count; kind++) {
        if (text_same(filter, screen_kind_label(screen, &(struct table_row){.kind = kind})))
            return row->kind == kind;
    }
    return mentions(verdicts[verdict_of(row, scope).kind].word, filter);
}

bool screen_lists(const struct screen *screen, const struct table *table, const struct table_row *row)
{
    if (screen->hide_idle && (row->status != STATUS_OK || row_is_idle(row, table->scope)))
        return false;
    return !screen->filter[0] || passes_filter(screen, table->scope, row);
}

struct listed_row *screen_add_entry(struct screen *screen, const struct table *table, const struct table_row *row)
{
    if (screen->entry_count == screen->entry_room) {
        screen->entry_room = 2 * screen->entry_room + 16;
        screen->entries = xrealloc(screen->entries, (size_t)screen->entry_room, sizeof *screen->entries);
    }
    struct listed_row *listed = &screen->entries[screen->entry_count++];
    *listed = (struct listed_row){.table = table, .row = row};
    return listed;
}

struct row_cursor *screen_cursor(struct screen *screen)
{
    return &screen->cursors[screen->view == VIEW_TASKS];
}

/* A row that has gone leaves the selection at its line, and takes it back if it returns. */
static void place_cursor(struct screen *screen)
{
    struct row_cursor *cursor = screen_cursor(screen);
    cursor->index = cursor->pinned ? clamped(cursor->index, 0, screen->entry_count - 1) : 0;
    for (int i = 0; cursor->pinned && i < screen->entry_count; i++) {
        if (row_key_equal(listed_key(&screen->entries[i]), cursor->key))
            cursor->index = i;
    }
}

void screen_list(struct screen *screen)
{
    if (screen->listed)
        return;
    screen->entry_count = 0;
    if (screen->frame && screen->view == VIEW_TREE) {
        tree_list(screen);
    } else if (screen->frame) {
        const struct table *table = screen_table(screen, screen_scope(screen));
        for (int i = 0; i < table->row_count; i++) {
            if (screen_lists(screen, table, &table->rows[i]))
                screen_add_entry(screen, table, &table->rows[i]);
        }
    }
    place_cursor(screen);
    screen->listed = true;
}

const struct listed_row *screen_selected(struct screen *screen)
{
    screen_list(screen);
    return screen->entry_count ? &screen->entries[screen_cursor(screen)->index] : NULL;
}

void screen_select(struct screen *screen, int index)
{
    screen_list(screen);
    if (screen->entry_count == 0)
        return;
    struct row_cursor *cursor = screen_cursor(screen);
    cursor->index = clamped(index, 0, screen->entry_count - 1);
    cursor->key = listed_key(&screen->entries[cursor->index]);
    cursor->pinned = cursor->follows = true;
    screen->hold_order_until_ns = screen->now_ns + HOLD_ORDER_S * NS_PER_S;
}
