/* A file or pipe that takes whole ticks: for recordings and for batch output. */
#ifndef MISSTOP_SINK_H
#define MISSTOP_SINK_H

#include <stdbool.h>

#include "misstop/error.h"
#include "misstop/text.h"

struct sink {
    int fd;
    int signal_fd; /* readable once a signal has come; signals_fd() unless the owner sets another */
    char *name;    /* for messages */
    char *made;    /* the path of a file that was made here; or NULL */
    bool regular, owned, private, written;
    bool gone;    /* the reader has left, which is no error; further writes do nothing */
    bool stalled; /* it counts as gone because it took nothing after a signal */
};

enum {
    SINK_OVERWRITE = 1, /* without it, an existing file is refused; a pipe or a terminal is not */
    SINK_PRIVATE = 2,   /* only its owner may read the file */
    SINK_APPEND = 4,    /* with SINK_OVERWRITE: what the file holds is kept */
};

/* NULL or "-" is standard output. An existing file is locked against other runs, and stays as it is until the first
 * write. A named pipe is waited for until it has a reader, or a signal comes. */
bool sink_open(struct sink *sink, const char *path, unsigned flags, struct error *error);

/* A file that was opened here never keeps a part of `text`. A reader that stalls is waited for, but only briefly
 * once a signal has come. */
bool sink_write(struct sink *sink, const struct text *text, struct error *error);

/* Removes a file that was made here and never written to. Some file systems report a failed write only now.
 * `error` may be NULL. Closing twice does nothing. */
bool sink_close(struct sink *sink, struct error *error);

/* For a file that is to be replaced without a sink: fails if another run's sink has it open. */
bool sink_check_unlocked(const char *path, struct error *error);

bool sink_is_standard(const char *path);

/* Whether a path leads to the file that a descriptor has open. */
bool sink_names(const char *path, int fd);

#endif
