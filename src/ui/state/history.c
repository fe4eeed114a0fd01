#include "history.h"

#include "misstop/feed.h"

static void drop_oldest(struct history *history)
{
    struct frame **oldest = &history->frames[history->first++ % HISTORY_FRAMES];
    history->bytes -= frame_bytes(*oldest);
    frame_release(*oldest);
    *oldest = NULL;
}

void history_add(struct history *history, struct frame *frame)
{
    size_t bytes = frame_bytes(frame);
    while (history->end - history->first == HISTORY_FRAMES ||
           (history->end > history->first && history->bytes + bytes > HISTORY_BYTES))
        drop_oldest(history);
    history->frames[history->end++ % HISTORY_FRAMES] = frame_hold(frame);
    history->bytes += bytes;
    history->iterations += history->replayed || frame_is_whole_tick(frame);
    if (!history->paused || !history->shown)
        history_show(history, history->end - 1);
}

void history_show(struct history *history, int64_t number)
{
    if (history->first == history->end)
        return;
    history->shown_number = number >= history->end    ? history->end - 1
                            : number < history->first ? history->first
                                                      : number;
    struct frame *frame = frame_hold(history_at(history, history->shown_number));
    frame_release(history->shown);
    history->shown = frame;
}

void history_clear(struct history *history)
{
    while (history->first < history->end)
        drop_oldest(history);
}

struct frame *history_at(const struct history *history, int64_t number)
{
    return number >= history->first && number < history->end ? history->frames[number % HISTORY_FRAMES] : NULL;
}

int64_t history_span_ns(const struct history *history, int count)
{
    int64_t span_ns = 0;
    for (int i = 0; i < count; i++) {
        const struct frame *frame = history_at(history, history->shown_number - i);
        if (frame && __builtin_add_overflow(span_ns, frame->duration_ns, &span_ns))
            return INT64_MAX;
    }
    return span_ns;
}

bool frame_has_only_tasks(const struct frame *frame)
{
    return frame && (frame->row_count == 0 || frame->rows[0].owner == OWNER_TASK);
}

bool frame_knows_cgroups(const struct frame *frame)
{
    for (int i = 0; i < frame->row_count; i++) {
        if (frame->rows[i].names.cgroup)
            return true;
    }
    return false;
}
