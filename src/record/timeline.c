#include "timeline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "index.h"
#include "misstop/alloc.h"
#include "misstop/clock.h"
#include "misstop/record.h"

#define TIME_SLICE_NS (5 * NS_PER_MS)

void timeline_start(struct timeline *timeline, const struct recording *recording)
{
    cursor_open(&timeline->cursor, recording);
    timeline->column = NO_COLUMN;
    index_span(recording, &timeline->first_ms, &timeline->last_ms);
}

void timeline_free(struct timeline *timeline)
{
    for (int column = 0; column < MAX_COLUMNS; column++)
        free(timeline->columns[column].peaks);
    cursor_free(&timeline->cursor);
}

double frame_peak(struct frame *frame, int column)
{
    struct table table = {0};
    table_build(&table, frame, SCOPE_CPU, bits_of(column));
    if (isnan(table_highest(&table, column)))
        table_build(&table, frame, table.row_count ? SCOPE_L3 : SCOPE_THREAD, bits_of(column));
    double peak = table_highest(&table, column);
    table_free(&table);
    return peak;
}

static int64_t part_of(const struct timeline *timeline, int64_t wall_ms)
{
    int64_t span_ms = timeline->last_ms - timeline->first_ms;
    if (wall_ms <= timeline->first_ms || span_ms <= 0)
        return 0;
    if (wall_ms >= timeline->last_ms)
        return TIMELINE_PARTS - 1;
    return (wall_ms - timeline->first_ms) * TIMELINE_PARTS / span_ms;
}

/* A frame fills the whole time that it stands for, so that a short recording has no holes. */
static void add_frame(struct timeline *timeline, struct frame *frame, double *peaks)
{
    double peak = frame_peak(frame, timeline->column);
    int64_t last = timeline->first_ms == timeline->last_ms ? TIMELINE_PARTS - 1 : part_of(timeline, frame->wall_ms);
    int64_t first = part_of(timeline, frame->wall_ms - frame->duration_ns / NS_PER_MS + 1);
    for (int64_t part = first < last ? first : last; part <= last; part++)
        peaks[part] = fmax(peaks[part], peak);
}

static void switch_column(struct timeline *timeline, int column)
{
    struct timeline_progress *progress = &timeline->columns[column];
    if (!progress->peaks) {
        progress->peaks = xcalloc(TIMELINE_PARTS, sizeof *progress->peaks);
        for (int part = 0; part < TIMELINE_PARTS; part++)
            progress->peaks[part] = NAN;
        progress->next.line = timeline->cursor.recording->body;
    }
    struct error error;
    if (!cursor_seek(&timeline->cursor, &progress->next, &error))
        progress->complete = true;
    timeline->column = column;
}

static void scan_frames(struct timeline *timeline, struct timeline_progress *progress)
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

bool timeline_advance(struct timeline *timeline, int column, double peaks[TIMELINE_PARTS])
{
    struct timeline_progress *progress = &timeline->columns[column];
    if (column != timeline->column)
        switch_column(timeline, column);
    if (!progress->complete)
        scan_frames(timeline, progress);
    memcpy(peaks, progress->peaks, TIMELINE_PARTS * sizeof *peaks);
    return progress->complete;
}
