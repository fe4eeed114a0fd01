/* Turns signals, and news from other threads, into descriptors that one poll can wait on. */
#ifndef MISSTOP_WAKEUP_H
#define MISSTOP_WAKEUP_H

#include <stdbool.h>

#include "misstop/error.h"

/* A non-blocking, close-on-exec pipe. */
struct wakeup {
    int read_fd, write_fd;
};

#define NO_WAKEUP ((struct wakeup){-1, -1})

bool wakeup_open(struct wakeup *wakeup, struct error *error);
void wakeup_send(const struct wakeup *wakeup);
void wakeup_send_byte(const struct wakeup *wakeup, unsigned char byte); /* safe in a signal handler */
void wakeup_drain(const struct wakeup *wakeup);
void wakeup_close(struct wakeup *wakeup);

/* The signals that a thread raises by its own fault. */
enum { CRASH_SIGNAL_COUNT = 5 };
extern const int crash_signals[CRASH_SIGNAL_COUNT];

/* Catches SIGINT, SIGTERM, SIGHUP and SIGQUIT, unless they were ignored at start, and ignores SIGPIPE and
 * SIGXFSZ so that writes fail instead. Call it once, before the others. */
bool signals_open(struct error *error);
void signals_catch(int number); /* one more, such as SIGWINCH */
int signals_fd(void);

struct caught_signal {
    int number;
    bool from_terminal; /* so the whole foreground process group got it */
};

bool signals_next(struct caught_signal *caught);

/* Gives a forked child the dispositions that this program started with. */
void signals_restore(void);

#endif
