/* The values that graphs take from the history. A CPU's are read straight from the frames. Those of other rows need a
 * pass over each frame, so they are worked out before drawing and kept. */
#ifndef MISSTOP_UI_STATE_GRAPHS_H
#define MISSTOP_UI_STATE_GRAPHS_H

#include "history.h"
#include "misstop/table.h"

enum { MAX_SERIES_SETS = 12, SERIES_LENGTH = 256 };

/* Start from {0}. */
struct graphs {
    struct series_set *series_sets[MAX_SERIES_SETS]; /* the one prepared last comes first */
    struct table scratch;
    int rows_rolled_up; /* since graphs_begin */
    bool unfinished;    /* some values were left for the next redraw */
};

struct series_key {
    enum scope scope;
    int id, column;
};

/* Rolling up many CPUs over many frames is slow. So that keys do not wait, only a limited amount is prepared after
 * each call of graphs_begin, latest frames first. */
void graphs_begin(struct graphs *graphs);
void graphs_prepare(struct graphs *graphs, const struct history *history, struct series_key key, int count);
void graphs_free(struct graphs *graphs);

/* A row's values in the `count` frames that end with the one shown, oldest first. A value that is absent or not yet
 * prepared is NAN. `count` is at most SERIES_LENGTH. */
void graphs_values(const struct graphs *graphs, const struct history *history, struct series_key key, int count,
                   float *values);

#endif
