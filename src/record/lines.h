/* Splits a file or a pipe into lines. Its memory grows only with the longest line. */
#ifndef MISSTOP_RECORD_LINES_H
#define MISSTOP_RECORD_LINES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "misstop/error.h"

struct position {
    int64_t offset;
    int64_t line; /* the number of the line that starts there, from 1 */
};

/* Start with `fd`, `seekable` and `next` set. Several may share a seekable descriptor. */
struct lines {
    int fd;
    bool seekable;
    struct position next;
    char *buffer;
    size_t room, start, end; /* what has been read and not yet given out */
    size_t searched;         /* how much of that is known to hold no newline */
    bool ended;
};

/* It lasts until the next call, and has no newline, nor a NUL at its end. */
struct line {
    const char *bytes;
    size_t length;
    struct position position;
    bool unfinished; /* the input ended before its newline */
};

enum line_result { LINE_READ, LINE_WAIT, LINE_END, LINE_ERROR };

/* Never blocks. Blank lines are given out like any other. */
enum line_result lines_next(struct lines *lines, struct line *line, struct error *error);

/* Reads some more, if there is any, without giving it out: LINE_READ, LINE_WAIT or LINE_ERROR. */
enum line_result lines_fill(struct lines *lines, struct error *error);

void lines_seek(struct lines *lines, struct position position);
void lines_free(struct lines *lines);

#endif
