/* A thread that finds the simulated processes, asks them for their totals, and keeps the threads' totals. */
#ifndef MISSTOP_SOURCE_CALLGRIND_WATCHER_H
#define MISSTOP_SOURCE_CALLGRIND_WATCHER_H

#include "thread_totals.h"
#include "valgrind.h"

struct watcher;

/* Both arguments must outlive it. */
struct watcher *watcher_new(const struct valgrind *valgrind, struct thread_totals *thread_totals, struct error *error);
void watcher_free(struct watcher *watcher);

/* Starts the thread, for the command that has this number. */
void watcher_start(struct watcher *watcher, int pid);

/* Has the threads' totals brought up to date. It waits two seconds at most, unless the command has ended. */
void watcher_refresh(struct watcher *watcher);

/* The command has ended: its final totals are to be read, and nothing after them. */
void watcher_finish(struct watcher *watcher);

/* Finishes, and tells whether a simulated process has outlived the command. */
bool watcher_has_survivors(struct watcher *watcher);

/* Finishes, and returns lines about what went wrong or uncounted, or NULL. */
const char *watcher_remarks(struct watcher *watcher);

#endif
