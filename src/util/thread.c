#include "misstop/thread.h"

#include <signal.h>

#include "misstop/alloc.h"

int thread_start(pthread_t *thread, void *(*run)(void *context), void *context)
{
    /* Blocked, these would end the program without the handler that restores the terminal. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    sigset_t blocked, old;
    sigfillset(&blocked);
    for (int i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &old);
    int failure = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return failure;
}
