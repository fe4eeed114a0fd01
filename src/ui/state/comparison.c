#include "comparison.h"

enum { BASELINE_ROWS_AT_ONCE = 256 };

void comparison_clear(struct comparison *comparison)
{
    while (comparison->unaveraged_count > 0)
        frame_release(comparison->unaveraged[--comparison->unaveraged_count]);
    baseline_free(comparison->own);
    comparison->baseline = comparison->own = NULL;
}

bool comparison_work(struct comparison *comparison)
{
    if (comparison->unaveraged_count == 0)
        return false;
    for (int rows = 0; comparison->unaveraged_count > 0 && rows < BASELINE_ROWS_AT_ONCE;) {
        struct frame *frame = comparison->unaveraged[--comparison->unaveraged_count];
        baseline_add(comparison->own, frame);
        rows += frame->row_count;
        frame_release(frame);
    }
    comparison->baseline = comparison->unaveraged_count == 0 ? comparison->own : NULL;
    return true;
}

void comparison_start(struct comparison *comparison, const struct history *history)
{
    comparison->own = baseline_new();
    for (int back = 0; back < BASELINE_FRAMES; back++) {
        struct frame *frame = back ? history_at(history, history->shown_number - back) : history->shown;
        if (frame)
            comparison->unaveraged[comparison->unaveraged_count++] = frame_hold(frame);
    }
    if (history->shown->row_count * BASELINE_FRAMES <= BASELINE_ROWS_AT_ONCE)
        comparison_work(comparison);
}
