/* Recordings: writing frames as JSON Lines, and reading them back. See doc/recordings.md. */
#ifndef MISSTOP_RECORD_H
#define MISSTOP_RECORD_H

#include <stdbool.h>

#include "misstop/baseline.h"
#include "misstop/feed.h"
#include "misstop/moment.h"
#include "misstop/settings.h"

struct record_settings {
    const char *path; /* "-" is standard output */
    bool overwrite;
    bool appends;                      /* the file holds the earlier runs of the same command, with the header */
    bool on_screen;                    /* so short ticks do not count, and nothing can be said until it closes */
    bool reports_ticks;                /* say at the end how many were written */
    long iterations;                   /* or 0 for no end */
    const struct selection *selection; /* for the header */
};

/* A feed that writes down each frame of `inner`, and then passes it on. From the first call for a frame, a thread of
 * its own reads `inner`, so the recording goes on however slow the caller is. A caller that lags very far behind a
 * live feed misses frames, which is reported. Once this feed is closed, `inner` is the caller's again. */
struct feed *record_feed(struct feed *inner, const struct record_settings *settings, struct error *error);

/* "-" is standard input. Waits for the header. `recorded` takes, from the recorded run's selection, what it has
 * not chosen itself, so that a bare replay prints what the run did; it may be NULL. */
struct feed *replay_feed(const char *path, struct settings *recorded, struct error *error);

/* What --from, --to and -d ask of a replay. */
struct replay_part {
    struct moment from, to; /* MOMENT_NONE leaves that end open */
    int64_t tick_ns;        /* shorter ticks are merged to this length; or 0 */
};

/* Narrows a feed from replay_feed, before its first frame is read. With a range, this waits for the first tick in it,
 * and fails if there is none. */
bool replay_choose_part(struct feed *feed, const struct replay_part *part, struct error *error);

/* The averages of a whole recording. */
struct baseline *replay_baseline(const char *path, struct error *error);

/* Whether a regular file starts as a recording does, so that nothing else is written over it. */
bool record_recognise(const char *path);

#endif
