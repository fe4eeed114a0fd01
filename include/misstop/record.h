/* Recordings: writing frames as JSON Lines, and reading them back. See doc/recordings.md. */
#ifndef MISSTOP_RECORD_H
#define MISSTOP_RECORD_H

#include <stdbool.h>

#include "misstop/baseline.h"
#include "misstop/feed.h"
#include "misstop/settings.h"

/* A feed that writes each frame of `inner` as it passes, and closes `inner` with itself, or on failure.
 * "-" is standard output. An existing file is refused unless `overwrite`. The selection is kept in the header. */
struct feed *record_feed(struct feed *inner, const char *path, bool overwrite, const struct selection *selection,
                         struct error *error);

/* "-" is standard input. Waits for the header. `recorded` takes, from the recorded run's selection, what it has
 * not chosen itself, so that a bare replay prints what the run did; it may be NULL. */
struct feed *replay_feed(const char *path, struct settings *recorded, struct error *error);

/* The averages of a whole recording. */
struct baseline *replay_baseline(const char *path, struct error *error);

/* Whether a regular file starts as a recording does, so that nothing else is written over it. */
bool record_recognise(const char *path);

#endif
