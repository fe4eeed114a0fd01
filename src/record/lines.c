#include "lines.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "format.h"
#include "misstop/alloc.h"

enum { CHUNK_BYTES = 64 << 10 };

static void make_room(struct lines *lines)
{
    if (lines->start > 0) {
        memmove(lines->buffer, lines->buffer + lines->start, lines->end - lines->start);
        lines->end -= lines->start;
        lines->start = 0;
    }
    if (lines->room - lines->end < CHUNK_BYTES) {
        lines->room = lines->end + lines->end / 2 + CHUNK_BYTES;
        lines->buffer = xrealloc(lines->buffer, lines->room, 1);
    }
}

/* Standard input is shared with other programs, so it is polled and not made non-blocking. */
enum line_result lines_fill(struct lines *lines, struct error *error)
{
    if (!lines->seekable && poll(&(struct pollfd){.fd = lines->fd, .events = POLLIN}, 1, 0) <= 0)
        return LINE_WAIT;
    make_room(lines);
    char *to = lines->buffer + lines->end;
    ssize_t length = lines->seekable ? pread(lines->fd, to, CHUNK_BYTES, lines->next.offset + (off_t)lines->end)
                                     : read(lines->fd, to, CHUNK_BYTES);
    if (length < 0 && (errno == EINTR || errno == EAGAIN))
        return LINE_WAIT;
    if (length < 0) {
        error_set(error, EXIT_FAILED, "cannot read: %s", strerror(errno));
        return LINE_ERROR;
    }
    lines->end += (size_t)length;
    lines->ended = length == 0;
    return LINE_READ;
}

static enum line_result take_line(struct lines *lines, size_t length, bool unfinished, struct line *line)
{
    *line = (struct line){lines->buffer + lines->start, length, lines->next, unfinished};
    size_t taken = unfinished ? length : length + 1;
    lines->start += taken;
    lines->searched = 0;
    lines->next.offset += (int64_t)taken;
    lines->next.line++;
    return LINE_READ;
}

enum line_result lines_next(struct lines *lines, struct line *line, struct error *error)
{
    for (;;) {
        size_t held = lines->end - lines->start;
        if (held > lines->searched) {
            const char *first = lines->buffer + lines->start;
            const char *newline = memchr(first + lines->searched, '\n', held - lines->searched);
            if (newline)
                return take_line(lines, (size_t)(newline - first), false, line);
            lines->searched = held;
        }
        if (lines->ended)
            return held ? take_line(lines, held, true, line) : LINE_END;
        if (held > MAX_LINE_BYTES) {
            error_set(error, EXIT_USAGE, "the line is longer than %d MiB", MAX_LINE_BYTES >> 20);
            return LINE_ERROR;
        }
        enum line_result result = lines_fill(lines, error);
        if (result != LINE_READ)
            return result;
    }
}

void lines_seek(struct lines *lines, struct position position)
{
    lines->next = position;
    lines->start = lines->end = lines->searched = 0;
    lines->ended = false;
}

void lines_free(struct lines *lines)
{
    free(lines->buffer);
}
