/* Signal handlers write each signal as a byte to a pipe, so that poll(2) can wait for signals. */
#include <signal.h>
#include <unistd.h>

#include "misstop/alloc.h"
#include "misstop/wakeup.h"

enum { FROM_TERMINAL = 0x80 };

const int crash_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

static struct wakeup signal_pipe = {-1, -1};

static bool changed[NSIG];
static struct sigaction original[NSIG];

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    bool typed = (number == SIGINT || number == SIGQUIT) && info->si_code != SI_USER && info->si_code != SI_QUEUE;
    wakeup_send_byte(&signal_pipe, (unsigned char)(number | (typed ? FROM_TERMINAL : 0)));
}

static void change(int number, const struct sigaction *action)
{
    sigaction(number, action, changed[number] ? NULL : &original[number]);
    changed[number] = true;
}

void signals_catch(int number)
{
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP};
    change(number, &action);
}

bool signals_open(struct error *error)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    if (signal_pipe.read_fd < 0 && !wakeup_open(&signal_pipe, error))
        return false;
    for (int i = 0; i < COUNT_OF(endings); i++) {
        struct sigaction old;
        if (sigaction(endings[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            signals_catch(endings[i]);
    }
    change(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN});
    change(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN});
    /* A parent may leave SIGCHLD ignored, and the kernel would then discard our child's exit status. */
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
    for (int number = 1; number < NSIG; number++)
        if (changed[number])
            sigaction(number, &original[number], NULL);
}
