#ifndef MISSTOP_THREAD_H
#define MISSTOP_THREAD_H

#include <pthread.h>

/* Starts a thread that takes no signals but those that it causes, which leaves the rest to the reader of frames.
 * Returns 0, or an errno value. */
int thread_start(pthread_t *thread, void *(*run)(void *context), void *context);

/* A condition variable whose deadlines are by CLOCK_MONOTONIC. */
void thread_cond_init(pthread_cond_t *condition);

#endif
