/* Frames that are recorded and have yet to be shown, oldest first. The owner does the locking. */
#ifndef MISSTOP_RECORD_BACKLOG_H
#define MISSTOP_RECORD_BACKLOG_H

#include "misstop/frame.h"

enum { MAX_BACKLOG_BYTES = 32 << 20 };

/* Start from {0}. */
struct backlog {
    struct backlog_item *oldest, *newest;
    size_t bytes;
};

/* Takes the reference over. */
void backlog_add(struct backlog *backlog, struct frame *frame);

/* Gives the caller the reference; NULL if there is no frame. */
struct frame *backlog_take(struct backlog *backlog);

/* A single frame never makes it full, however large it is. */
bool backlog_is_full(const struct backlog *backlog);

#endif
