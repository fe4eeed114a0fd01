#include "misstop/peaks.h"

#include <math.h>
#include <stdlib.h>

#include "evaluate.h"
#include "misstop/alloc.h"
#include "misstop/clock.h"
#include "misstop/verdict.h"

/* Tasks come and go without end, so the lower half is dropped whenever there are this many. */
enum { MAX_TASK_ROWS = 1024 };

/* The OS's events are far rarer than a cache's. */
enum { FEW_OS_EVENTS = 100 };

int peaks_part(const struct peaks *peaks, int64_t wall_ms)
{
    int64_t span_ms = peaks->last_ms - peaks->first_ms;
    if (wall_ms <= peaks->first_ms || span_ms <= 0)
        return 0;
    if (wall_ms >= peaks->last_ms)
        return TIMELINE_PARTS - 1;
    return (int)((wall_ms - peaks->first_ms) * TIMELINE_PARTS / span_ms);
}

int64_t peaks_part_start_ms(const struct peaks *peaks, int part)
{
    return peaks->first_ms + (peaks->last_ms - peaks->first_ms) * part / TIMELINE_PARTS;
}

static void free_row(struct peak_row *row)
{
    free(row->command);
    free(row->cgroup);
    free(row);
}

void peaks_free(struct peaks *peaks)
{
    for (int i = 0; i < peaks->row_count; i++)
        free_row(peaks->rows[i]);
    free(peaks->rows);
    idmap_free(&peaks->ids);
    table_free(&peaks->table);
}

static int compare_highest(const void *left, const void *right)
{
    const struct peak_row *a = *(struct peak_row *const *)left, *b = *(struct peak_row *const *)right;
    return (a->highest < b->highest) - (a->highest > b->highest);
}

static void drop_lower_half(struct peaks *peaks)
{
    qsort(peaks->rows, (size_t)peaks->row_count, sizeof(struct peak_row *), compare_highest);
    peaks->least_kept = peaks->rows[MAX_TASK_ROWS / 2]->highest;
    while (peaks->row_count > MAX_TASK_ROWS / 2)
        free_row(peaks->rows[--peaks->row_count]);
    idmap_free(&peaks->ids);
    peaks->ids = (struct idmap){0};
    for (int i = 0; i < peaks->row_count; i++)
        idmap_add(&peaks->ids, peaks->rows[i]->id);
}

/* NULL for a task that is too quiet to be kept. */
static struct peak_row *find_or_add_row(struct peaks *peaks, int id, float value)
{
    int index = idmap_find(&peaks->ids, id);
    if (index >= 0)
        return peaks->rows[index];
    if (peaks->least_kept > 0 && value <= peaks->least_kept)
        return NULL;
    if (scope_of_tasks(peaks->scope) && peaks->row_count == MAX_TASK_ROWS)
        drop_lower_half(peaks);
    struct peak_row *row = xcalloc(1, sizeof *row);
    row->id = id;
    row->highest = -1;
    for (int part = 0; part < TIMELINE_PARTS; part++)
        row->parts[part].value = NAN;
    idmap_add(&peaks->ids, id);
    peaks->rows = xgrow(peaks->rows, peaks->row_count, sizeof(struct peak_row *));
    return peaks->rows[peaks->row_count++] = row;
}

/* A task's name can change, so it goes by the one that it had at its highest. */
static void note_highest(struct peak_row *kept, const struct table_row *row, float value)
{
    kept->highest = value;
    kept->kind = row->kind;
    kept->pid = row->pid;
    xreplace(&kept->command, row->command);
    xreplace(&kept->cgroup, row->cgroup);
}

static bool is_notable(const struct peaks *peaks, const struct table_row *row)
{
    const struct frame *frame = peaks->table.frame;
    const struct column *column = &frame->plan->catalog->columns[peaks->column];
    double events = row->cells[peaks->column].numerator * (double)frame->duration_ns / NS_PER_S;
    bool few = events < (column->column_group == COLUMN_GROUP_OS ? FEW_OS_EVENTS : FEW_EVENTS);
    /* The numerator of a mean wait may be in seconds, and such a column has no value if its events are few. */
    bool counts_events = column->numerator && !unit_infos[column->unit].mean_wait;
    return !row_is_idle(row, peaks->scope) && !(counts_events && few);
}

static void add_row(struct peaks *peaks, const struct table_row *row, int first, int last)
{
    float value = (float)fmin(row->cells[peaks->column].value, 1e30);
    struct peak_row *kept = find_or_add_row(peaks, row->id, value);
    if (!kept)
        return;
    if (value > kept->highest)
        note_highest(kept, row, value);
    for (int part = first; part <= last; part++) {
        peaks->has_values[part] = true;
        if (kept->parts[part].value >= value)
            continue;
        int64_t offset_ms = peaks->table.frame->wall_ms - peaks_part_start_ms(peaks, part);
        kept->parts[part] =
            (struct peak){value, (unsigned)fmax(0, fmin((double)offset_ms, INT32_MAX)), is_notable(peaks, row)};
    }
}

/* A frame fills the whole time that it stands for, so that a short recording has no holes. */
void peaks_add(struct peaks *peaks, struct frame *frame)
{
    int last = peaks->first_ms == peaks->last_ms ? TIMELINE_PARTS - 1 : peaks_part(peaks, frame->wall_ms);
    int first = peaks_part(peaks, frame_start_ms(frame) + 1);
    struct table *table = &peaks->table;
    table_build(table, frame, peaks->scope, bits_with(bits_of(COL_BUSY_PCT), peaks->column));
    for (const struct table_row *row = table->rows; row < table->rows + table->row_count; row++) {
        const struct cell *cell = &row->cells[peaks->column];
        if (cell->status == STATUS_OK && !(cell->marks & MARK_FEW))
            add_row(peaks, row, first < last ? first : last, last);
    }
}

static int compare_floats(const void *left, const void *right)
{
    float a = *(const float *)left, b = *(const float *)right;
    return (a > b) - (a < b);
}

static float median(float *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, compare_floats);
    return count ? values[(count - 1) / 2] : 0;
}

/* A task that has no value while others have one did next to nothing. That is a low rate, but no ratio. */
static void find_usual_level(const struct peaks *peaks, struct peak_row *row)
{
    const struct column *column = &peaks->table.frame->plan->catalog->columns[peaks->column];
    bool absence_is_low = scope_of_tasks(peaks->scope) && !column->denominator;
    float values[TIMELINE_PARTS];
    int count = 0;
    for (int part = 0; part < TIMELINE_PARTS; part++) {
        if (!isnan(row->parts[part].value))
            values[count++] = row->parts[part].value;
        else if (absence_is_low && peaks->has_values[part])
            values[count++] = peaks->least_kept;
    }
    row->usual = median(values, count);
    for (int i = 0; i < count; i++)
        values[i] = fabsf(values[i] - row->usual);
    row->spread = median(values, count);
}

void peaks_finish(struct peaks *peaks)
{
    if (peaks->finished_rows < peaks->row_count)
        find_usual_level(peaks, peaks->rows[peaks->finished_rows++]);
    peaks->complete = peaks->finished_rows == peaks->row_count;
}
