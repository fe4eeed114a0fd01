/* The peaks of one column over a whole recording, worked out a little at a time. */
#ifndef MISSTOP_RECORD_TIMELINE_H
#define MISSTOP_RECORD_TIMELINE_H

#include "misstop/table.h"
#include "reader.h"

struct timeline;

struct timeline *timeline_new(const struct recording *recording, int64_t first_ms, int64_t last_ms);
void timeline_free(struct timeline *timeline); /* NULL does nothing */

/* As playback_ops has it. A damaged line ends the work, and is reported only when it is played. */
bool timeline_advance(struct timeline *timeline, int column, double peaks[TIMELINE_PARTS]);

#endif
