/* Merges consecutive ticks into one longer tick. Its rates are the means of theirs, weighted by time. Pure. */
#ifndef MISSTOP_FRAME_SUM_H
#define MISSTOP_FRAME_SUM_H

#include "misstop/frame.h"

struct frame_sum;

/* Holds the frame. */
struct frame_sum *frame_sum_new(struct frame *first);

/* Returns false, and adds nothing, if one tick cannot stand for both: there is a gap between them, the plan has
 * changed, or a CPU or a counter has come or gone. */
bool frame_sum_add(struct frame_sum *sum, struct frame *next);

/* Frees the sum, and gives the caller a reference. */
struct frame *frame_sum_finish(struct frame_sum *sum, int64_t tick_ns);

#endif
