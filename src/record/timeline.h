/* Reads a whole recording for the peaks of a column, a little at a time. */
#ifndef MISSTOP_RECORD_TIMELINE_H
#define MISSTOP_RECORD_TIMELINE_H

#include "excerpt.h"

/* The scans that were last used are kept, so that going back to a column or a roll-up does not read the file again. */
enum { KEPT_SCANS = 6 };

struct timeline_scan {
    struct peaks peaks;
    struct excerpt excerpt;
    bool all_read;
    int64_t last_use; /* 0 if this is no scan yet */
};

/* Start with the members up to `last_ms` set. */
struct timeline {
    const struct recording *recording;
    struct index *index;
    struct excerpt_bounds bounds;
    int64_t first_ms, last_ms;
    struct timeline_scan scans[KEPT_SCANS];
    int64_t uses;
};

void timeline_free(struct timeline *timeline);

/* As playback_ops has it. A damaged line ends the work, and is reported only when it is played. */
const struct peaks *timeline_advance(struct timeline *timeline, enum scope scope, int column);

#endif
