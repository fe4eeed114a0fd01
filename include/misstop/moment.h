/* A moment in a recording, as the user writes it for --from, --to and the key j. */
#ifndef MISSTOP_MOMENT_H
#define MISSTOP_MOMENT_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "misstop/clock.h"
#include "misstop/error.h"

enum { MINUTE_MS = 60000 };

enum moment_type { MOMENT_NONE, MOMENT_SHARE, MOMENT_TIME_OF_DAY, MOMENT_DATE };

struct moment {
    enum moment_type type;
    double percent;
    struct tm fields;
    int milliseconds; /* -1 if none were given */
    bool has_zone;    /* or else it is in local time */
    int zone_s;       /* east of UTC */
};

/* Takes "50%", "03:15", "03:15:20.250" or "2024-05-01 03:15", with a "T" for the space if wanted. A time may end in
 * "Z", "UTC" or an offset such as "+02:00". */
bool moment_parse(const char *text, struct moment *moment, struct error *error);

/* A share is one of the span from `first_ms` to `last_ms`. A time of day is the first such time within the span, or
 * else the nearest one outside it. */
int64_t moment_resolve(const struct moment *moment, int64_t first_ms, int64_t last_ms);

/* Writes the second of `wall_ms` so that it resolves to that second again: as a local time of day if that is enough. */
void moment_format(int64_t wall_ms, int64_t first_ms, int64_t last_ms, char out[ISO_TIME_BYTES]);

#endif
