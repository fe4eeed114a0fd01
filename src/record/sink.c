#include "misstop/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "misstop/alloc.h"
#include "misstop/file.h"
#include "misstop/wakeup.h"

enum { GRACE_MS = 2000, RETRY_MS = 50, PRIVATE_MODE = 0600, USUAL_MODE = 0666 };

bool sink_is_standard(const char *path)
{
    return !path || strcmp(path, "-") == 0;
}

bool sink_names(const char *path, int fd)
{
    struct stat named;
    struct stat opened;
    return stat(path, &named) == 0 && fstat(fd, &opened) == 0 && named.st_dev == opened.st_dev &&
           named.st_ino == opened.st_ino;
}

/* Retries until a named pipe has a reader. A signal could not end a blocking open(2), and poll(2) cannot wait for a
 * reader. */
static int open_existing(const char *path, bool is_pipe)
{
    for (;;) {
        int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY | (is_pipe ? O_NONBLOCK : 0));
        if (fd >= 0 || !is_pipe || errno != ENXIO)
            return fd;
        if (poll(&(struct pollfd){.fd = signals_fd(), .events = POLLIN}, 1, RETRY_MS) > 0) {
            errno = EINTR;
            return -1;
        }
    }
}

static int open_path(struct sink *sink, const char *path, bool overwrite)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        sink->made = file_follow_links(path);
        return sink->made ? file_create(sink->made, sink->private ? PRIVATE_MODE : USUAL_MODE) : -1;
    }
    if (overwrite || !(S_ISREG(status.st_mode) || S_ISBLK(status.st_mode)))
        return open_existing(path, S_ISFIFO(status.st_mode));
    errno = EEXIST;
    return -1;
}

static bool fail_opening(const char *path, int failure, struct error *error)
{
    if (failure == EEXIST)
        return FAIL(error, EXIT_USAGE, "%s already exists; choose another name, or add --overwrite", path);
    if (failure == EWOULDBLOCK)
        return FAIL(error, EXIT_USAGE, "another run is writing to %s; choose another name, or end that run", path);
    if (failure == EINTR)
        return FAIL(error, EXIT_FAILED, "interrupted while waiting for a reader of %s", path);
    return FAIL(error, EXIT_USAGE, "cannot write to %s: %s", path, strerror(failure));
}

/* Returns our own descriptor if the path leads to standard output or error, else -1. Opening /dev/stdout again would
 * overwrite a file that the shell opened for appending. */
static int inherited_fd(const char *path)
{
    if (sink_is_standard(path) || sink_names(path, STDOUT_FILENO))
        return STDOUT_FILENO;
    return sink_names(path, STDERR_FILENO) ? STDERR_FILENO : -1;
}

bool sink_open(struct sink *sink, const char *path, unsigned flags, struct error *error)
{
    *sink = (struct sink){.fd = inherited_fd(path), .signal_fd = signals_fd(), .private = flags & SINK_PRIVATE};
    if (sink->fd < 0) {
        sink->fd = open_path(sink, path, flags & SINK_OVERWRITE);
        sink->owned = sink->fd >= 0;
    }
    int failure = sink->fd < 0 ? errno : 0;
    struct stat status;
    sink->regular = !failure && fstat(sink->fd, &status) == 0 && S_ISREG(status.st_mode);
    /* A file system that has no locks is no reason to refuse. */
    if (sink->owned && sink->regular && flock(sink->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        failure = EWOULDBLOCK;
    if (failure) {
        xreplace(&sink->made, NULL); /* if it exists, it is another run's by now */
        sink_close(sink, NULL);
        return fail_opening(path, failure, error);
    }
    sink->written = (flags & SINK_APPEND) && lseek(sink->fd, 0, SEEK_END) > 0;
    sink->name = xstrdup(sink_is_standard(path) ? "standard output" : path);
    return true;
}

bool sink_check_unlocked(const char *path, struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return true;
    bool locked = flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(fd);
    return !locked || fail_opening(path, EWOULDBLOCK, error);
}

/* False if a signal is waiting to be handled and the reader takes nothing. */
static bool wait_for_room(const struct sink *sink)
{
    struct pollfd waits[] = {{.fd = sink->fd, .events = POLLOUT}, {.fd = sink->signal_fd, .events = POLLIN}};
    while (poll(waits, COUNT_OF(waits), -1) < 0 && errno == EINTR)
        continue;
    return waits[0].revents || poll(waits, 1, GRACE_MS) != 0;
}

/* A write of up to PIPE_BUF bytes does not block once poll has found room. */
static int write_stream(struct sink *sink, const char *bytes, size_t length)
{
    while (length > 0) {
        sink->stalled = !wait_for_room(sink);
        if (sink->stalled)
            return EPIPE;
        ssize_t written = write(sink->fd, bytes, length < PIPE_BUF ? length : PIPE_BUF);
        if (written < 0 && errno != EINTR && errno != EAGAIN)
            return errno;
        if (written > 0) {
            bytes += written;
            length -= (size_t)written;
        }
    }
    return 0;
}

static int empty_file(const struct sink *sink)
{
    /* fchmod(2) fails for another user's file, and on file systems without modes. That is ignored, because the owner
     * has then chosen who may read the file. */
    if (sink->private)
        fchmod(sink->fd, PRIVATE_MODE);
    return ftruncate(sink->fd, 0) == 0 ? 0 : errno;
}

static int write_own_file(const struct sink *sink, const char *bytes, size_t length)
{
    int failure = sink->written ? 0 : empty_file(sink);
    if (failure)
        return failure;
    off_t whole = lseek(sink->fd, 0, SEEK_CUR);
    failure = file_write_all(sink->fd, bytes, length);
    if (failure && whole >= 0 && ftruncate(sink->fd, whole) == 0)
        lseek(sink->fd, whole, SEEK_SET);
    return failure;
}

static bool fail_writing(const struct sink *sink, int failure, struct error *error)
{
    bool full = failure == ENOSPC || failure == EDQUOT || failure == EFBIG;
    return FAIL(error, EXIT_FAILED, "cannot write to %s: %s%s", sink->name, strerror(failure),
                full ? "; make room, or write elsewhere" : "");
}

bool sink_write(struct sink *sink, const struct text *text, struct error *error)
{
    if (sink->gone || text->length == 0)
        return true;
    int failure = !sink->regular ? write_stream(sink, text->data, text->length)
                  : sink->owned  ? write_own_file(sink, text->data, text->length)
                                 : file_write_all(sink->fd, text->data, text->length);
    sink->written |= !failure;
    sink->gone = failure == EPIPE || failure == ECONNRESET;
    return !failure || sink->gone || fail_writing(sink, failure, error);
}

bool sink_close(struct sink *sink, struct error *error)
{
    if (sink->made && !sink->written && sink_names(sink->made, sink->fd))
        unlink(sink->made);
    bool closed = !sink->owned || close(sink->fd) == 0 || errno == EINTR;
    if (!closed && error)
        fail_writing(sink, errno, error);
    free(sink->name);
    free(sink->made);
    *sink = (struct sink){.fd = -1};
    return closed;
}
