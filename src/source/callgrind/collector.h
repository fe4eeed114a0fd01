/* A thread that finds the simulated processes, queries them, reads their dumps and updates the threads' totals. */
#ifndef MISSTOP_SOURCE_CALLGRIND_COLLECTOR_H
#define MISSTOP_SOURCE_CALLGRIND_COLLECTOR_H

#include "thread_totals.h"
#include "valgrind.h"

struct collector;

/* Both arguments must outlive it. */
struct collector *collector_new(struct valgrind *valgrind, struct thread_totals *thread_totals, struct error *error);
void collector_free(struct collector *collector);

/* Starts the thread, for the command that has this number. */
void collector_start(struct collector *collector, int pid);

/* Whether each query also has the costs written out by function and line. Otherwise those come only when a process
 * forks, runs another program or ends. */
void collector_want_lines(struct collector *collector, bool wanted);

/* Asks the thread to bring the totals up to date. It waits two seconds at most, unless the command has ended. */
void collector_refresh(struct collector *collector);

/* The command has ended: its final totals are to be read, and nothing after them. */
void collector_finish(struct collector *collector);

/* Finishes, and returns lines about what went wrong or uncounted, or NULL. */
const char *collector_remarks(struct collector *collector);

#endif
