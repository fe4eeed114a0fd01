#include "backlog.h"

#include <stdlib.h>

#include "misstop/alloc.h"

struct backlog_item {
    struct frame *frame;
    struct backlog_item *newer;
};

void backlog_add(struct backlog *backlog, struct frame *frame)
{
    struct backlog_item *item = xcalloc(1, sizeof *item);
    item->frame = frame;
    if (backlog->oldest)
        backlog->newest->newer = item;
    else
        backlog->oldest = item;
    backlog->newest = item;
    backlog->bytes += frame_bytes(frame);
}

struct frame *backlog_take(struct backlog *backlog)
{
    struct backlog_item *item = backlog->oldest;
    if (!item)
        return NULL;
    struct frame *frame = item->frame;
    backlog->oldest = item->newer;
    backlog->bytes -= frame_bytes(frame);
    free(item);
    return frame;
}

bool backlog_is_full(const struct backlog *backlog)
{
    return backlog->bytes > MAX_BACKLOG_BYTES && backlog->oldest->newer;
}
