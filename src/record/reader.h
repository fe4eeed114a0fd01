/* An open recording, and cursors that read frames from it. */
#ifndef MISSTOP_RECORD_READER_H
#define MISSTOP_RECORD_READER_H

#include "lines.h"
#include "misstop/feed.h"
#include "misstop/settings.h"

struct recording {
    char *name; /* for messages */
    int fd;
    bool owned, seekable;
    struct plan *plan;    /* the header's */
    struct position body; /* just after the header */
};

/* A place in a recording from which reading can resume. */
struct bookmark {
    struct position line;
    struct position plan; /* of the plan in force there; its line is 0 for the header's */
};

struct cursor {
    const struct recording *recording;
    struct lines lines;
    struct plan *plan;
    struct position plan_position;
    int64_t cut_line; /* the unfinished last line, once it has been met; or 0 */
};

/* Waits for the header, and leaves the cursor after it. Free both even after a failure. `settings` may be NULL. */
bool recording_open(struct recording *recording, const char *path, struct cursor *cursor, struct settings *settings,
                    struct error *error);
void recording_close(struct recording *recording);

/* Waits until there is input, which a file always has. Fails if a signal has come. */
bool recording_wait(const struct recording *recording, struct error *error);

/* Another cursor, at the first frame of a seekable recording. */
void cursor_open(struct cursor *cursor, const struct recording *recording);
void cursor_free(struct cursor *cursor);

/* As a feed's `next`. */
enum feed_result cursor_next(struct cursor *cursor, struct frame **frame, struct error *error);
bool cursor_seek(struct cursor *cursor, const struct bookmark *bookmark, struct error *error);

enum line_type { LINE_FRAME, LINE_PLAN, LINE_OTHER };

/* Tells what a line is, and gives the time of a frame, mostly without parsing. Damage within a frame is found only
 * when the frame is read. */
enum line_type line_classify(const struct line *line, int64_t *wall_ms);

#endif
