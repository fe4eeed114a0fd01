/* A file or pipe that takes whole ticks: for recordings and for batch output. */
#ifndef MISSTOP_SINK_H
#define MISSTOP_SINK_H

#include <stdbool.h>

#include "misstop/error.h"
#include "misstop/text.h"

struct sink {
    int fd;
    char *name; /* for messages */
    bool regular, owned;
    bool gone; /* the reader has left, which is no error; further writes do nothing */
};

/* NULL or "-" is standard output. Without `overwrite`, an existing file is refused; a pipe or a terminal is not. */
bool sink_open(struct sink *sink, const char *path, bool overwrite, struct error *error);

/* A file that was opened here never keeps a part of `text`. A reader that stalls is waited for, but only briefly
 * once a signal has come: it then counts as gone. */
bool sink_write(struct sink *sink, const struct text *text, struct error *error);

/* Some file systems report a failed write only now. `error` may be NULL. Closing twice does nothing. */
bool sink_close(struct sink *sink, struct error *error);

bool sink_is_standard(const char *path);

/* Whether a path leads to the file that a descriptor has open. */
bool sink_names(const char *path, int fd);

#endif
