/* The baseline that values are compared with: a recording, or the mean of the last few frames. */
#ifndef MISSTOP_UI_STATE_COMPARISON_H
#define MISSTOP_UI_STATE_COMPARISON_H

#include "history.h"
#include "misstop/baseline.h"

enum { BASELINE_FRAMES = 5 };

struct comparison {
    const struct baseline *baseline; /* `own`, that of --baseline, or NULL */
    struct baseline *own;
    struct frame *unaveraged[BASELINE_FRAMES]; /* held until they are in `own` */
    int unaveraged_count;
};

/* Starts a baseline from the frames up to the one shown. On a large machine that is too slow to do between two keys,
 * so comparison_work does a part at each call. It returns false if there was nothing to do. */
void comparison_start(struct comparison *comparison, const struct history *history);
bool comparison_work(struct comparison *comparison);
void comparison_clear(struct comparison *comparison);

#endif
