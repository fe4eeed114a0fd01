#include "history.h"

#include "misstop/feed.h"

static void move_run_end(struct history *history, int64_t end)
{
    while (history->run && history->run_end < end)
        code_run_add(history->run, history_at(history, history->run_end++));
    while (history->run && history->run_end > end)
        code_run_remove(history->run, history_at(history, --history->run_end));
}

static void drop_oldest(struct history *history)
{
    if (history->run_end <= history->first)
        move_run_end(history, history->first + 1);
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
    if (!history->run && frame->plan->method.origin == ORIGIN_SIMULATED) {
        history->run = code_run_new();
        history->run_end = history->end;
        history->run_first_ms = frame->wall_ms;
    }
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
    move_run_end(history, history->shown_number + 1);
}

void history_clear(struct history *history)
{
    code_run_free(history->run);
    history->run = NULL;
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
