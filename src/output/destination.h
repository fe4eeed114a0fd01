/* Where batch output goes: a stream that grows, or a file for a textfile collector, which each tick replaces. */
#ifndef MISSTOP_OUTPUT_DESTINATION_H
#define MISSTOP_OUTPUT_DESTINATION_H

#include <stdbool.h>
#include <sys/stat.h>

#include "misstop/output.h"
#include "misstop/sink.h"

struct destination {
    struct sink sink;
    const char *textfile; /* in place of the sink; or NULL */
    bool written;         /* the textfile was, by this run */
    struct stat last_written;
};

bool destination_open(struct destination *destination, const struct output_settings *settings, struct error *error);
bool destination_write(struct destination *destination, const struct text *text, struct error *error);

/* A textfile that this run wrote is removed if `stale`, since the collector would serve it for ever.
 * `error` may be NULL. */
bool destination_close(struct destination *destination, bool stale, struct error *error);

#endif
