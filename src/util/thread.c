#include "misstop/thread.h"

#include <signal.h>

#include "misstop/alloc.h"
#include "misstop/wakeup.h"

int thread_start(pthread_t *thread, void *(*run)(void *context), void *context)
{
    sigset_t blocked, old;
    sigfillset(&blocked);
    /* Blocked, these would end the program without the handler that restores the terminal. */
    for (int i = 0; i < COUNT_OF(crash_signals); i++)
        sigdelset(&blocked, crash_signals[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &old);
    int failure = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return failure;
}
