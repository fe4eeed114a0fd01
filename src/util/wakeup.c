#include "misstop/wakeup.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

bool wakeup_open(struct wakeup *wakeup, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK))
        return FAIL(error, EXIT_FAILED, "cannot make a pipe: %s; see 'ulimit -n'", strerror(errno));
    *wakeup = (struct wakeup){ends[0], ends[1]};
    return true;
}

void wakeup_send_byte(const struct wakeup *wakeup, unsigned char byte)
{
    int saved = errno;
    /* A full pipe is already readable, so the failure loses no wake-up. */
    while (write(wakeup->write_fd, &byte, 1) < 0 && errno == EINTR)
        continue;
    errno = saved;
}

void wakeup_send(const struct wakeup *wakeup)
{
    wakeup_send_byte(wakeup, 0);
}

void wakeup_drain(const struct wakeup *wakeup)
{
    char bytes[64];
    while (read(wakeup->read_fd, bytes, sizeof bytes) == (ssize_t)sizeof bytes)
        continue;
}

void wakeup_close(struct wakeup *wakeup)
{
    if (wakeup->read_fd >= 0)
        close(wakeup->read_fd);
    if (wakeup->write_fd >= 0)
        close(wakeup->write_fd);
    *wakeup = NO_WAKEUP;
}
