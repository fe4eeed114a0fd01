#include "graphs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"

enum { ROWS_PER_REDRAW = 8192 };

struct point {
    int id;
    float value;
};

/* The values of one column for every row of one scope, with a slice for each frame. */
struct series_set {
    enum scope scope;
    int column;
    struct slice {
        int64_t number;       /* of the frame, plus one, so that 0 is none */
        struct point *points; /* by rising id */
        int count;
    } slices[SERIES_LENGTH];
};

static void free_set(struct series_set *set)
{
    if (!set)
        return;
    for (int i = 0; i < SERIES_LENGTH; i++)
        free(set->slices[i].points);
    free(set);
}

void graphs_free(struct graphs *graphs)
{
    for (int i = 0; i < MAX_SERIES_SETS; i++)
        free_set(graphs->series_sets[i]);
    table_free(&graphs->scratch);
    *graphs = (struct graphs){0};
}

/* The index of the key's set; or -1. */
static int find_set(const struct graphs *graphs, struct series_key key)
{
    for (int i = 0; i < MAX_SERIES_SETS; i++) {
        const struct series_set *set = graphs->series_sets[i];
        if (set && set->scope == key.scope && set->column == key.column)
            return i;
    }
    return -1;
}

/* Moves the key's set to the front. A new set replaces the one that was used longest ago. */
static struct series_set *use_set(struct graphs *graphs, struct series_key key)
{
    struct series_set **sets = graphs->series_sets;
    int at = find_set(graphs, key);
    if (at < 0) {
        at = MAX_SERIES_SETS - 1;
        free_set(sets[at]);
        sets[at] = xcalloc(1, sizeof *sets[at]);
        sets[at]->scope = key.scope;
        sets[at]->column = key.column;
    }
    struct series_set *set = sets[at];
    memmove(sets + 1, sets, (size_t)at * sizeof *sets);
    return sets[0] = set;
}

/* A ratio of a handful of events would draw spikes that mean nothing, and a clamped value would pass for 0. */
static float plotted(struct cell cell)
{
    bool clamped = cell.value == 0 && (cell.marks & MARK_IMPOSSIBLE);
    return cell.status == STATUS_OK && !(cell.marks & MARK_FEW) && !clamped ? (float)cell.value : NAN;
}

static void fill_slice(struct slice *slice, struct table *table, struct frame *frame, struct series_key key)
{
    if (key.scope == SCOPE_ALL) {
        slice->count = 1;
        slice->points = xrealloc(slice->points, 1, sizeof *slice->points);
        slice->points[0] = (struct point){0, plotted(table_cell(frame, SCOPE_ALL, 0, key.column))};
        return;
    }
    table_build(table, frame, key.scope, bits_of(key.column));
    slice->count = table->row_count;
    slice->points = xrealloc(slice->points, (size_t)slice->count + 1, sizeof *slice->points);
    for (int i = 0; i < slice->count; i++)
        slice->points[i] = (struct point){table->rows[i].id, plotted(table->rows[i].cells[key.column])};
}

void graphs_begin(struct graphs *graphs)
{
    graphs->rows_rolled_up = 0;
    graphs->unfinished = false;
}

void graphs_prepare(struct graphs *graphs, const struct history *history, struct series_key key, int count)
{
    if (key.scope == SCOPE_CPU)
        return;
    struct series_set *set = use_set(graphs, key);
    for (int64_t number = history->shown_number; number > history->shown_number - count; number--) {
        struct frame *frame = history_at(history, number);
        if (!frame || set->slices[number % SERIES_LENGTH].number == number + 1)
            continue;
        graphs->unfinished = graphs->rows_rolled_up >= ROWS_PER_REDRAW;
        if (graphs->unfinished)
            return;
        fill_slice(&set->slices[number % SERIES_LENGTH], &graphs->scratch, frame, key);
        set->slices[number % SERIES_LENGTH].number = number + 1;
        graphs->rows_rolled_up += frame->row_count;
    }
}

static int by_id(const void *a, const void *b)
{
    int left = ((const struct point *)a)->id, right = ((const struct point *)b)->id;
    return (left > right) - (left < right);
}

static float prepared_value(const struct series_set *set, int64_t number, int id)
{
    const struct slice *slice = &set->slices[number % SERIES_LENGTH];
    if (slice->number != number + 1)
        return NAN;
    const struct point *point =
        bsearch(&(struct point){.id = id}, slice->points, (size_t)slice->count, sizeof *point, by_id);
    return point ? point->value : NAN;
}

void graphs_values(const struct graphs *graphs, const struct history *history, struct series_key key, int count,
                   float *values)
{
    int at = find_set(graphs, key);
    for (int i = 0; i < count; i++) {
        int64_t number = history->shown_number - (count - 1 - i);
        struct frame *frame = history_at(history, number);
        if (frame && key.scope == SCOPE_CPU)
            values[i] = plotted(table_cell(frame, SCOPE_CPU, key.id, key.column));
        else
            values[i] = frame && at >= 0 ? prepared_value(graphs->series_sets[at], number, key.id) : NAN;
    }
}
