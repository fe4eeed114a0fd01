#include "timeline.h"

#include "misstop/clock.h"

#define TIME_SLICE_NS (5 * NS_PER_MS)

static void free_scan(struct timeline_scan *scan)
{
    if (!scan->last_use)
        return;
    peaks_free(&scan->peaks);
    excerpt_free(&scan->excerpt);
}

void timeline_free(struct timeline *timeline)
{
    for (int i = 0; i < KEPT_SCANS; i++)
        free_scan(&timeline->scans[i]);
}

static struct timeline_scan *find_or_start_scan(struct timeline *timeline, enum scope scope, int column)
{
    struct timeline_scan *oldest = timeline->scans;
    for (struct timeline_scan *scan = timeline->scans; scan < timeline->scans + KEPT_SCANS; scan++) {
        if (scan->last_use && scan->peaks.scope == scope && scan->peaks.column == column)
            return scan;
        oldest = scan->last_use < oldest->last_use ? scan : oldest;
    }
    free_scan(oldest);
    *oldest = (struct timeline_scan){
        .peaks = {.scope = scope, .column = column, .first_ms = timeline->first_ms, .last_ms = timeline->last_ms},
        .excerpt.bounds = timeline->bounds};
    struct error ignored;
    cursor_open(&oldest->excerpt.cursor, timeline->recording);
    oldest->all_read = !excerpt_seek(&oldest->excerpt, timeline->index, 0, &ignored);
    return oldest;
}

static void read_one_frame(struct timeline_scan *scan)
{
    struct frame *frame = NULL;
    struct error ignored;
    scan->all_read = excerpt_next(&scan->excerpt, &frame, &ignored) != FEED_FRAME;
    /* The file may have grown since its span was taken. */
    if (frame && frame->wall_ms <= scan->peaks.last_ms)
        peaks_add(&scan->peaks, frame);
    frame_release(frame);
}

const struct peaks *timeline_advance(struct timeline *timeline, enum scope scope, int column)
{
    struct timeline_scan *scan = find_or_start_scan(timeline, scope, column);
    scan->last_use = ++timeline->uses;
    for (int64_t deadline_ns = clock_now_ns() + TIME_SLICE_NS; !scan->peaks.complete;) {
        if (scan->all_read)
            peaks_finish(&scan->peaks);
        else
            read_one_frame(scan);
        if (clock_now_ns() >= deadline_ns)
            break;
    }
    return &scan->peaks;
}
