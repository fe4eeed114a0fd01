/* The peaks of one column over a whole recording, worked out a little at a time. */
#ifndef MISSTOP_RECORD_TIMELINE_H
#define MISSTOP_RECORD_TIMELINE_H

#include "reader.h"

/* The progress is kept for each column, so that going back to a column does not scan the file again. */
struct timeline_progress {
    double *peaks; /* TIMELINE_PARTS of them; NULL until begun */
    struct bookmark next;
    bool complete;
};

/* Start from {0}. */
struct timeline {
    struct cursor cursor;
    int column; /* that the cursor is working on */
    int64_t first_ms, last_ms;
    struct timeline_progress columns[MAX_COLUMNS];
};

void timeline_start(struct timeline *timeline, const struct recording *recording); /* and finds its span */
void timeline_free(struct timeline *timeline);

/* As playback_ops has it. A damaged line ends the work, and is reported only when it is played. */
bool timeline_advance(struct timeline *timeline, int column, double peaks[TIMELINE_PARTS]);

#endif
