#include "misstop/wakeup.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>
#ifdef HAVE_SYS_TIMERFD_H
#include <sys/timerfd.h>
#endif

#include "misstop/alloc.h"
#include "misstop/clock.h"

enum { FROM_TERMINAL = 0x80, MAX_CHANGED = 16 };

static struct wakeup signal_pipe = {-1, -1};

static struct {
    int number;
    struct sigaction action;
} original[MAX_CHANGED];
static int changed_count;

bool wakeup_open(struct wakeup *wakeup, struct error *error)
{
    int ends[2];
    if (pipe(ends))
        return FAIL(error, EXIT_FAILED, "cannot make a pipe: %s; see 'ulimit -n'", strerror(errno));
    for (int i = 0; i < 2; i++) {
        fcntl(ends[i], F_SETFD, FD_CLOEXEC);
        fcntl(ends[i], F_SETFL, O_NONBLOCK);
    }
    *wakeup = (struct wakeup){ends[0], ends[1]};
    return true;
}

#ifdef HAVE_SYS_TIMERFD_H
bool wakeup_open_timer(struct wakeup *wakeup)
{
    *wakeup = (struct wakeup){timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC), -1};
    return wakeup->read_fd >= 0;
}

void wakeup_send_at(const struct wakeup *wakeup, int64_t time_ns)
{
    /* A time of 0 would stop the timer. */
    struct itimerspec setting = {.it_value = clock_timespec(time_ns > 0 ? time_ns : 1)};
    timerfd_settime(wakeup->read_fd, TFD_TIMER_ABSTIME, &setting, NULL);
}
#else
bool wakeup_open_timer(struct wakeup *wakeup)
{
    *wakeup = NO_WAKEUP;
    return false;
}

void wakeup_send_at(const struct wakeup *wakeup, int64_t time_ns)
{
    (void)wakeup, (void)time_ns;
}
#endif

static void send_byte(int fd, unsigned char byte)
{
    int saved = errno;
    /* A full pipe is already readable, so the failure loses no wake-up. */
    while (write(fd, &byte, 1) < 0 && errno == EINTR)
        continue;
    errno = saved;
}

void wakeup_send(const struct wakeup *wakeup)
{
    if (wakeup->write_fd < 0)
        wakeup_send_at(wakeup, 0);
    else
        send_byte(wakeup->write_fd, 0);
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

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    bool typed = (number == SIGINT || number == SIGQUIT) && info->si_code != SI_USER && info->si_code != SI_QUEUE;
    send_byte(signal_pipe.write_fd, (unsigned char)(number | (typed ? FROM_TERMINAL : 0)));
}

static void change(int number, const struct sigaction *action)
{
    struct sigaction old;
    sigaction(number, action, &old);
    for (int i = 0; i < changed_count; i++)
        if (original[i].number == number)
            return;
    if (changed_count < MAX_CHANGED) {
        original[changed_count].number = number;
        original[changed_count++].action = old;
    }
}

void signals_catch(int number)
{
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP};
    change(number, &action);
}

bool signals_open(struct error *error)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    if (!wakeup_open(&signal_pipe, error))
        return false;
    for (int i = 0; i < COUNT_OF(endings); i++) {
        struct sigaction old;
        if (sigaction(endings[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            signals_catch(endings[i]);
    }
    change(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN});
    change(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN});
    /* Were it ignored, as a parent may leave it, a child's exit status would be thrown away. */
    change(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL});
    return true;
}

int signals_fd(void)
{
    return signal_pipe.read_fd;
}

bool signals_next(struct caught_signal *caught)
{
    unsigned char byte;
    if (read(signal_pipe.read_fd, &byte, 1) != 1)
        return false;
    *caught = (struct caught_signal){byte & ~FROM_TERMINAL, (byte & FROM_TERMINAL) != 0};
    return true;
}

void signals_restore(void)
{
    for (int i = 0; i < changed_count; i++)
        sigaction(original[i].number, &original[i].action, NULL);
}
