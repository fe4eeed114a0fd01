#include "misstop/thread.h"

#include <signal.h>
#include <time.h>

#include "misstop/alloc.h"
#include "misstop/wakeup.h"

int thread_start(pthread_t *thread, void *(*run)(void *context), void *context)
{
    sigset_t blocked, old;
    sigfillset(&blocked);
    /* Crash signals stay unblocked. Otherwise the kernel would kill the program without running the handler that
     * restores the terminal. */
    for (int i = 0; i < COUNT_OF(crash_signals); i++)
        sigdelset(&blocked, crash_signals[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &old);
    int failure = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return failure;
}

void thread_cond_init(pthread_cond_t *condition)
{
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &monotonic);
    pthread_condattr_destroy(&monotonic);
}
