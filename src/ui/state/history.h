/* The latest frames, bounded in number and in memory, and the values that graphs take from them. */
#ifndef MISSTOP_UI_STATE_HISTORY_H
#define MISSTOP_UI_STATE_HISTORY_H

#include <stddef.h>
#include <stdint.h>

#include "misstop/table.h"

/* Ten minutes at the default tick, with some to spare for the short ticks that follow a change. */
enum { HISTORY_FRAMES = 640, HISTORY_BYTES = 192 << 20, MAX_SERIES_SETS = 12, SERIES_LENGTH = 256 };

struct series_set;

/* Start from {0}. Frames are numbered as they come, and a number is never used again. */
struct history {
    struct frame *frames[HISTORY_FRAMES];
    int64_t first, end; /* it holds those from `first` up to but not including `end` */
    size_t bytes;
    struct series_set *series_sets[MAX_SERIES_SETS]; /* roll-ups that were worked out; the one used last comes first */
    struct table scratch;
    int rows_rolled_up; /* since history_start_drawing */
    bool unfinished;    /* some values were left for the next drawing */
};

void history_add(struct history *history, struct frame *frame); /* holds it */
void history_clear(struct history *history);
void history_free(struct history *history);

struct frame *history_at(const struct history *history, int64_t number); /* or NULL */

struct series_key {
    enum scope scope;
    int id, column;
};

/* Rolling up many CPUs over many frames is slow, so one drawing does only so much of it, and keys do not wait. */
void history_start_drawing(struct history *history);

/* A row's values in the `count` frames that end with `last`, oldest first; NAN where there is none. `count` is at
 * most SERIES_LENGTH. */
void history_values(struct history *history, struct series_key key, int64_t last, int count, float *values);

/* The time that those frames cover. */
int64_t history_span_ns(const struct history *history, int64_t last, int count);

#endif
