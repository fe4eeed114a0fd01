#include "index.h"

#include <sys/stat.h>

enum { FIRST_SPACING_BYTES = 64 << 10, FIRST_TAIL_BYTES = 64 << 10 };

static struct lines lines_at(const struct recording *recording, struct position position)
{
    return (struct lines){.fd = recording->fd, .seekable = true, .next = position};
}

static void offer_checkpoint(struct index *index, const struct checkpoint *checkpoint)
{
    int64_t last_offset = index->checkpoints[index->count - 1].bookmark.line.offset;
    if (checkpoint->bookmark.line.offset - last_offset < index->spacing_bytes)
        return;
    if (index->count == MAX_CHECKPOINTS) {
        index->count /= 2;
        index->spacing_bytes *= 2;
        for (size_t i = 0; i < MAX_CHECKPOINTS / 2; i++)
            index->checkpoints[i] = index->checkpoints[2 * i];
    }
    index->checkpoints[index->count++] = *checkpoint;
}

static struct checkpoint nearest_checkpoint(struct index *index, const struct recording *recording, int64_t wall_ms)
{
    if (index->count == 0) {
        index->checkpoints[index->count++] = (struct checkpoint){{.line = recording->body}, INT64_MIN};
        index->spacing_bytes = FIRST_SPACING_BYTES;
    }
    int nearest = index->count - 1;
    while (nearest > 0 && index->checkpoints[nearest].latest_before_ms >= wall_ms)
        nearest--;
    return index->checkpoints[nearest];
}

bool index_find(struct index *index, const struct recording *recording, int64_t wall_ms, struct checkpoint *found,
                struct error *error)
{
    struct checkpoint here = nearest_checkpoint(index, recording, wall_ms);
    struct lines lines = lines_at(recording, here.bookmark.line);
    *found = here;
    struct line line;
    enum line_result result;
    while ((result = lines_next(&lines, &line, error)) == LINE_READ) {
        int64_t frame_ms = 0;
        enum line_type type = line_classify(&line, &frame_ms);
        if (type == LINE_PLAN)
            here.bookmark.plan = line.position;
        if (type != LINE_FRAME)
            continue;
        here.bookmark.line = line.position;
        offer_checkpoint(index, &here);
        *found = here;
        if (frame_ms >= wall_ms)
            break;
        if (frame_ms > here.latest_before_ms)
            here.latest_before_ms = frame_ms;
        found->latest_before_ms = here.latest_before_ms;
    }
    lines_free(&lines);
    if (result == LINE_ERROR)
        error_prefix(error, "%s: ", recording->name);
    return result != LINE_ERROR;
}

/* Finds the time of the first frame after an offset, or of the last. The offset may be in the middle of a line,
 * whose remainder is then skipped. */
static bool scan_for_time(const struct recording *recording, int64_t offset, bool last, int64_t *wall_ms)
{
    struct lines lines = lines_at(recording, (struct position){offset, 1});
    struct line line;
    struct error error;
    bool found = false;
    while (lines_next(&lines, &line, &error) == LINE_READ) {
        int64_t frame_ms = 0;
        if (line_classify(&line, &frame_ms) == LINE_FRAME) {
            *wall_ms = frame_ms;
            found = true;
            if (!last)
                break;
        }
    }
    lines_free(&lines);
    return found;
}

void index_span(const struct recording *recording, int64_t *first_ms, int64_t *last_ms)
{
    *first_ms = *last_ms = 0;
    struct stat status;
    int64_t start = recording->body.offset;
    if (!scan_for_time(recording, start, false, first_ms) || fstat(recording->fd, &status) != 0)
        return;
    for (int64_t tail = FIRST_TAIL_BYTES;; tail *= 4) {
        int64_t offset = status.st_size - tail > start ? status.st_size - tail : start;
        if (scan_for_time(recording, offset, true, last_ms) || offset == start)
            break;
    }
    if (*last_ms < *first_ms)
        *last_ms = *first_ms;
}
