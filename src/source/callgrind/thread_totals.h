/* The simulated threads and their totals, and the costs by function and line. The collector's thread writes them and
 * the sampler reads them, under a lock. */
#ifndef MISSTOP_SOURCE_CALLGRIND_THREAD_TOTALS_H
#define MISSTOP_SOURCE_CALLGRIND_THREAD_TOTALS_H

#include "callgrind.h"
#include "misstop/source.h"

struct thread_usage {
    uint64_t active_ns;
    uint64_t costs[COSTS];
};

struct thread_totals;

struct thread_totals *thread_totals_new(void);
void thread_totals_free(struct thread_totals *totals);

/* Adds to a thread's totals, and enters the thread if it is new. */
void thread_totals_charge(struct thread_totals *totals, const struct target_spec *thread,
                          const struct thread_usage *usage);

/* Makes the thread's row partial in the next tick, and enters the thread if it is new. The reason is a static text. */
void thread_totals_mark(struct thread_totals *totals, const struct target_spec *thread, const char *reason);
void thread_totals_end(struct thread_totals *totals, int tid);

/* Adds a process's costs by function and line to the next tick. */
void thread_totals_add_lines(struct thread_totals *totals, const struct target_spec *thread, const struct code *lines);

/* Takes the snapshot that reads will return, and lists the threads. A thread that has ended is listed one last time. */
int thread_totals_publish(struct thread_totals *totals, const struct target_spec **threads);

/* The costs by function and line in that snapshot, once. They are partial if any of its threads is. */
struct code *thread_totals_take_lines(struct thread_totals *totals);

/* The published totals. False if the thread is not listed. */
bool thread_totals_read(struct thread_totals *totals, int tid, struct thread_usage *usage);

/* What the latest read returned, or zeros. A new group that starts from this loses nothing and counts nothing twice. */
bool thread_totals_last_read(struct thread_totals *totals, int tid, struct thread_usage *usage);

#endif
