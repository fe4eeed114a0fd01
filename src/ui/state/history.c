#include "history.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"

enum { ROWS_PER_DRAWING = 8192 };

struct point {
    int id;
    float value;
};

/* One column of one scope, in the last frames that it was asked of. */
struct series_set {
    enum scope scope;
    int column;
    struct slice {
        int64_t number;       /* of the frame, plus one, so that 0 is none */
        struct point *points; /* by rising id */
        int count;
    } slices[SERIES_LENGTH];
};

static void free_series_set(struct series_set *series_set)
{
    for (int i = 0; series_set && i < SERIES_LENGTH; i++)
        free(series_set->slices[i].points);
    free(series_set);
}

static void drop_oldest(struct history *history)
{
    struct frame **slot = &history->frames[history->first++ % HISTORY_FRAMES];
    history->bytes -= frame_bytes(*slot);
    frame_release(*slot);
    *slot = NULL;
}

void history_add(struct history *history, struct frame *frame)
{
    size_t bytes = frame_bytes(frame);
    while (history->end - history->first == HISTORY_FRAMES ||
           (history->end > history->first && history->bytes + bytes > HISTORY_BYTES))
        drop_oldest(history);
    history->frames[history->end++ % HISTORY_FRAMES] = frame_hold(frame);
    history->bytes += bytes;
}

void history_clear(struct history *history)
{
    while (history->first < history->end)
        drop_oldest(history);
}

void history_free(struct history *history)
{
    history_clear(history);
    for (int i = 0; i < MAX_SERIES_SETS; i++)
        free_series_set(history->series_sets[i]);
    table_free(&history->scratch);
    *history = (struct history){0};
}

struct frame *history_at(const struct history *history, int64_t number)
{
    return number >= history->first && number < history->end ? history->frames[number % HISTORY_FRAMES] : NULL;
}

static struct series_set *find_series_set(struct history *history, struct series_key key)
{
    struct series_set **series_sets = history->series_sets;
    int at = 0;
    while (at < MAX_SERIES_SETS && series_sets[at] &&
           (series_sets[at]->scope != key.scope || series_sets[at]->column != key.column))
        at++;
    if (at == MAX_SERIES_SETS) {
        free_series_set(series_sets[--at]);
        series_sets[at] = NULL;
    }
    struct series_set *series_set = series_sets[at] ? series_sets[at] : xcalloc(1, sizeof *series_set);
    series_set->scope = key.scope;
    series_set->column = key.column;
    memmove(series_sets + 1, series_sets, (size_t)at * sizeof *series_sets);
    return series_sets[0] = series_set;
}

/* A ratio of a handful of events would draw spikes that mean nothing, and a clamped value would pass for 0. */
static float plotted(struct cell cell)
{
    bool clamped = cell.value == 0 && (cell.marks & MARK_IMPOSSIBLE);
    return cell.status == STATUS_OK && !(cell.marks & MARK_FEW) && !clamped ? (float)cell.value : NAN;
}

static void fill_slice(struct history *history, struct slice *slice, struct frame *frame, struct series_key key)
{
    struct table *table = &history->scratch;
    if (key.scope != SCOPE_ALL)
        table_build(table, frame, key.scope, bits_of(key.column));
    slice->count = key.scope == SCOPE_ALL ? 1 : table->row_count;
    slice->points = xrealloc(slice->points, (size_t)slice->count + 1, sizeof *slice->points);
    if (key.scope == SCOPE_ALL)
        slice->points[0] = (struct point){0, plotted(table_cell(frame, SCOPE_ALL, 0, key.column))};
    for (int i = 0; key.scope != SCOPE_ALL && i < slice->count; i++)
        slice->points[i] = (struct point){table->rows[i].id, plotted(table->rows[i].cells[key.column])};
    history->rows_rolled_up += frame->row_count;
}

static int by_id(const void *a, const void *b)
{
    int left = ((const struct point *)a)->id, right = ((const struct point *)b)->id;
    return (left > right) - (left < right);
}

static float value_at(struct history *history, struct series_key key, int64_t number)
{
    struct frame *frame = history_at(history, number);
    if (!frame)
        return NAN;
    if (key.scope == SCOPE_CPU)
        return plotted(table_cell(frame, SCOPE_CPU, key.id, key.column));
    struct slice *slice = &find_series_set(history, key)->slices[number % SERIES_LENGTH];
    if (slice->number != number + 1) {
        history->unfinished |= history->rows_rolled_up >= ROWS_PER_DRAWING;
        if (history->unfinished)
            return NAN;
        fill_slice(history, slice, frame, key);
        slice->number = number + 1;
    }
    const struct point *point =
        bsearch(&(struct point){.id = key.id}, slice->points, (size_t)slice->count, sizeof *point, by_id);
    return point ? point->value : NAN;
}

void history_start_drawing(struct history *history)
{
    history->rows_rolled_up = 0;
    history->unfinished = false;
}

void history_values(struct history *history, struct series_key key, int64_t last, int count, float *values)
{
    for (int back = 0; back < count; back++)
        values[count - 1 - back] = value_at(history, key, last - back);
}

int64_t history_span_ns(const struct history *history, int64_t last, int count)
{
    int64_t span_ns = 0;
    for (int i = 0; i < count; i++) {
        const struct frame *frame = history_at(history, last - i);
        if (frame && __builtin_add_overflow(span_ns, frame->duration_ns, &span_ns))
            return INT64_MAX;
    }
    return span_ns;
}
