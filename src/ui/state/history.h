/* The latest frames, bounded in number and in memory, and which of them is shown. The feed, the player and the keys
 * that step through time change it. */
#ifndef MISSTOP_UI_STATE_HISTORY_H
#define MISSTOP_UI_STATE_HISTORY_H

#include "misstop/code_table.h"
#include "misstop/frame.h"

/* Ten minutes at the default tick, with some to spare for the short ticks that follow a change. */
enum { HISTORY_FRAMES = 640, HISTORY_BYTES = 192 << 20 };

/* Frames are numbered as they come, and a number is never used again. */
struct history {
    struct frame *frames[HISTORY_FRAMES];
    int64_t first, end; /* it holds those from `first` up to but not including `end` */
    size_t bytes;
    struct frame *shown; /* held; NULL before the first frame */
    int64_t shown_number;
    long iterations; /* the frames so far that count towards --iterations */
    bool replayed, paused, ended;
    /* The simulator's code rows up to the frame that is shown, with those of frames that have been dropped. */
    struct code_run *run; /* or NULL */
    int64_t run_end, run_first_ms;
};

/* Holds the frame, and shows it unless paused. */
void history_add(struct history *history, struct frame *frame);
void history_show(struct history *history, int64_t number); /* or the nearest frame that is held */
void history_clear(struct history *history);                /* the frame that is shown stays */

struct frame *history_at(const struct history *history, int64_t number); /* or NULL */

/* The time covered by the `count` frames that end with the one shown. */
int64_t history_span_ns(const struct history *history, int count);

bool frame_has_only_tasks(const struct frame *frame); /* false for NULL */
bool frame_knows_cgroups(const struct frame *frame);

#endif
