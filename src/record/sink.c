#include "misstop/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "misstop/alloc.h"
#include "misstop/file.h"
#include "misstop/wakeup.h"

enum { GRACE_MS = 2000 };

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

static int open_path(const char *path, bool overwrite)
{
    const int flags = O_WRONLY | O_CLOEXEC | O_NOCTTY;
    struct stat status;
    if (stat(path, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode) || S_ISDIR(status.st_mode)))
        return open(path, flags);
    return open(path, flags | O_CREAT | (overwrite ? O_TRUNC : O_EXCL), 0666);
}

bool sink_open(struct sink *sink, const char *path, bool overwrite, struct error *error)
{
    bool owned = !sink_is_standard(path);
    int fd = owned ? open_path(path, overwrite) : STDOUT_FILENO;
    if (fd < 0 && errno == EEXIST)
        return FAIL(error, EXIT_USAGE, "%s already exists; choose another name, or add --overwrite", path);
    if (fd < 0)
        return FAIL(error, EXIT_USAGE, "cannot write to %s: %s", path, strerror(errno));
    struct stat status;
    *sink = (struct sink){.fd = fd, .name = xstrdup(owned ? path : "standard output"), .owned = owned};
    sink->regular = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    return true;
}

/* False if a signal is waiting to be handled and the reader takes nothing. */
static bool wait_for_room(int fd)
{
    struct pollfd waits[] = {{.fd = fd, .events = POLLOUT}, {.fd = signals_fd(), .events = POLLIN}};
    while (poll(waits, COUNT_OF(waits), -1) < 0 && errno == EINTR)
        continue;
    return waits[0].revents || poll(waits, 1, GRACE_MS) != 0;
}

/* A write of up to PIPE_BUF bytes does not block once poll has found room. */
static int write_stream(int fd, const char *bytes, size_t length)
{
    while (length > 0) {
        if (!wait_for_room(fd))
            return EPIPE;
        ssize_t written = write(fd, bytes, length < PIPE_BUF ? length : PIPE_BUF);
        if (written < 0 && errno != EINTR && errno != EAGAIN)
            return errno;
        if (written > 0) {
            bytes += written;
            length -= (size_t)written;
        }
    }
    return 0;
}

static int write_file(const struct sink *sink, const char *bytes, size_t length)
{
    off_t whole = sink->owned ? lseek(sink->fd, 0, SEEK_CUR) : -1;
    int failure = file_write_all(sink->fd, bytes, length);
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
    int failure =
        sink->regular ? write_file(sink, text->data, text->length) : write_stream(sink->fd, text->data, text->length);
    sink->gone = failure == EPIPE || failure == ECONNRESET;
    return !failure || sink->gone || fail_writing(sink, failure, error);
}

bool sink_close(struct sink *sink, struct error *error)
{
    bool closed = !sink->owned || close(sink->fd) == 0 || errno == EINTR;
    if (!closed && error)
        fail_writing(sink, errno, error);
    free(sink->name);
    *sink = (struct sink){.fd = -1};
    return closed;
}
