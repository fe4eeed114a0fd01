#include "timeline.h"

#include <math.h>
#include <stdlib.h>

#include "misstop/alloc.h"
#include "misstop/clock.h"

/* There are more buckets than any screen has cells across, so that a resize does not start the scan again. */
enum { BUCKETS = 8192 };

#define TIME_SLICE_NS (5 * NS_PER_MS)

/* The progress is kept for each column, so that going back to a column does not scan the file again. */
struct progress {
    double *peaks; /* BUCKETS of them; NULL until begun */
    struct bookmark next;
    bool complete;
};

struct timeline {
    struct cursor cursor;
    int column; /* that the cursor is working on */
    int64_t first_ms, last_ms;
    struct progress columns[MAX_COLUMNS];
    struct table table;
};

struct timeline *timeline_new(const struct recording *recording, int64_t first_ms, int64_t last_ms)
{
    struct timeline *timeline = xcalloc(1, sizeof *timeline);
    cursor_open(&timeline->cursor, recording);
    timeline->column = NO_COLUMN;
    timeline->first_ms = first_ms;
    timeline->last_ms = last_ms;
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    if (!timeline)
        return;
    for (int column = 0; column < MAX_COLUMNS; column++)
        free(timeline->columns[column].peaks);
    table_free(&timeline->table);
    cursor_free(&timeline->cursor);
    free(timeline);
}

static double peak_in_scope(struct table *table, struct frame *frame, enum scope scope, int column)
{
    table_build(table, frame, scope, bits_of(column));
    return table_highest(table, column);
}

/* Returns the column's highest value among the finest kind of row that has it. */
static double peak_of(struct table *table, struct frame *frame, int column)
{
    double peak = peak_in_scope(table, frame, SCOPE_CPU, column);
    if (table->row_count == 0)
        return peak_in_scope(table, frame, SCOPE_THREAD, column);
    return isnan(peak) ? peak_in_scope(table, frame, SCOPE_L3, column) : peak;
}

static int64_t bucket_of(const struct timeline *timeline, int64_t wall_ms)
{
    int64_t span_ms = timeline->last_ms - timeline->first_ms;
    if (wall_ms <= timeline->first_ms || span_ms <= 0)
        return 0;
    if (wall_ms >= timeline->last_ms)
        return BUCKETS - 1;
    return (wall_ms - timeline->first_ms) * BUCKETS / span_ms;
}

/* A frame fills the whole time that it stands for, so that a short recording has no holes. */
static void add_frame(struct timeline *timeline, struct frame *frame, double *peaks)
{
    double peak = peak_of(&timeline->table, frame, timeline->column);
    int64_t last = timeline->first_ms == timeline->last_ms ? BUCKETS - 1 : bucket_of(timeline, frame->wall_ms);
    int64_t first = bucket_of(timeline, frame->wall_ms - frame->duration_ns / NS_PER_MS + 1);
    for (int64_t bucket = first < last ? first : last; bucket <= last; bucket++)
        peaks[bucket] = fmax(peaks[bucket], peak);
}

static void switch_column(struct timeline *timeline, int column)
{
    struct progress *progress = &timeline->columns[column];
    if (!progress->peaks) {
        progress->peaks = xcalloc(BUCKETS, sizeof *progress->peaks);
        for (int bucket = 0; bucket < BUCKETS; bucket++)
            progress->peaks[bucket] = NAN;
        progress->next.line = timeline->cursor.recording->body;
    }
    struct error error;
    if (!cursor_seek(&timeline->cursor, &progress->next, &error))
        progress->complete = true;
    timeline->column = column;
}

static void scan_frames(struct timeline *timeline, struct progress *progress)
{
    int64_t deadline_ns = clock_now_ns() + TIME_SLICE_NS;
    do {
        struct frame *frame = NULL;
        struct error error;
        progress->complete = cursor_next(&timeline->cursor, &frame, &error) != FEED_FRAME;
        /* The file may have grown since its span was taken. */
        if (frame && frame->wall_ms <= timeline->last_ms)
            add_frame(timeline, frame, progress->peaks);
        frame_release(frame);
    } while (!progress->complete && clock_now_ns() < deadline_ns);
    progress->next = (struct bookmark){timeline->cursor.lines.next, timeline->cursor.plan_position};
}

bool timeline_advance(struct timeline *timeline, int column, double *peaks, int count)
{
    struct progress *progress = &timeline->columns[column];
    if (column != timeline->column)
        switch_column(timeline, column);
    if (!progress->complete)
        scan_frames(timeline, progress);
    for (int64_t part = 0; part < count; part++) {
        int64_t bucket = part * BUCKETS / count;
        peaks[part] = progress->peaks[bucket];
        while (++bucket < (part + 1) * BUCKETS / count)
            peaks[part] = fmax(peaks[part], progress->peaks[bucket]);
    }
    return progress->complete;
}
