/* --repeat. Each run is counted by a process of its own, so that it starts with the limits, the affinity and the
 * signals that a single run would. They all add to one recording, which the first process then replays. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "misstop/alloc.h"
#include "run.h"

static bool make_temporary_file(struct run *run, struct error *error)
{
    const char *folder = getenv("TMPDIR");
    run->temporary = xformat("%s/misstop-XXXXXX", folder && *folder ? folder : "/tmp");
    int fd = mkstemp(run->temporary);
    if (fd < 0) {
        error_set(error, EXIT_FAILED, "cannot make %s: %s; set TMPDIR, or keep the runs with --record FILE",
                  run->temporary, strerror(errno));
        xreplace(&run->temporary, NULL);
        return false;
    }
    close(fd);
    run->options->record = run->temporary;
    run->options->overwrite = true;
    return true;
}

static bool choose_recording(struct run *run, struct error *error)
{
    const char *path = run->options->record;
    struct stat status;
    if (!path)
        return make_temporary_file(run, error);
    if (is_standard_stream(path) || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return FAIL(error, EXIT_USAGE, "--repeat reads its recording back, so --record needs a regular file");
    return true;
}

/* Every run must get the same input. Returns the offset to rewind a file to, or -1. A terminal stays as it is. */
static off_t prepare_input(int repeat)
{
    struct stat status;
    if (repeat == 1 || fstat(STDIN_FILENO, &status) != 0 || S_ISCHR(status.st_mode))
        return -1;
    off_t offset = lseek(STDIN_FILENO, 0, SEEK_CUR);
    if (offset >= 0)
        return offset;
    report("a pipe cannot be read again, so every run's standard input is empty; redirect it from a file with <");
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing >= 0) {
        dup2(nothing, STDIN_FILENO);
        close(nothing);
    }
    return -1;
}

/* Passes signals on, and returns the status as a shell gives it. SIGCHLD is always read, so that none is left for the
 * replay to find. */
static int await_run(pid_t pid, bool *interrupted)
{
    for (;;) {
        struct caught_signal caught;
        int status;
        if (!signals_next(&caught)) {
            poll(&(struct pollfd){.fd = signals_fd(), .events = POLLIN}, 1, -1);
        } else if (caught.number != SIGCHLD) {
            *interrupted |= caught.number != SIGUSR1 && caught.number != SIGUSR2;
            if (!caught.from_terminal)
                kill(pid, caught.number);
        } else if (waitpid(pid, &status, WNOHANG) == pid) {
            return child_exit_status(status);
        }
    }
}

static bool become_counting_process(struct run *run, int number, struct error *error)
{
    run->repetition = number;
    text_clear(&run->options->settings.warnings);
    return signals_open(error);
}

static bool count_run(struct run *run, int number, struct error *error)
{
    pid_t pid = fork();
    if (pid == 0)
        return become_counting_process(run, number, error);
    if (pid < 0)
        return FAIL(error, EXIT_FAILED, "cannot start a process for run %d: %s", number, strerror(errno));
    bool interrupted = false;
    int status = await_run(pid, &interrupted);
    if (status == EXIT_DONE && !interrupted)
        return true;
    return FAIL(error, status ? status : EXIT_FAILED, "run %d of %d %s, so there is no mean", number,
                run->options->repeat, interrupted ? "was interrupted" : "failed");
}

bool run_repeat(struct run *run, struct error *error)
{
    struct options *options = run->options;
    if (!choose_recording(run, error) || !run_check_files(run, error))
        return false;
    off_t input_offset = prepare_input(options->repeat);
    signals_catch(SIGCHLD);
    signals_catch(SIGUSR1);
    signals_catch(SIGUSR2);
    for (int number = 1; number <= options->repeat; number++) {
        if (input_offset >= 0)
            lseek(STDIN_FILENO, input_offset, SEEK_SET);
        if (!count_run(run, number, error))
            return false;
        if (run->repetition)
            return true;
    }
    options->replay = options->record;
    options->record = NULL;
    return true;
}

void run_end_repeat(struct run *run)
{
    if (run->temporary && !run->repetition)
        unlink(run->temporary);
    free(run->temporary);
}
