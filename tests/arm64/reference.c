/* usage: reference CPU COMMAND...
 * Runs the command beside a pinned count of that CPU's cycles, and prints their rate on standard error. */
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SET_UP_FAILED = 125 };

int main(int argc, char **argv)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_HARDWARE,
        .size = sizeof attr,
        .config = PERF_COUNT_HW_CPU_CYCLES,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .pinned = 1,
    };
    if (argc < 3)
        return SET_UP_FAILED;
    int fd = (int)syscall(SYS_perf_event_open, &attr, -1, strtol(argv[1], NULL, 10), -1, PERF_FLAG_FD_CLOEXEC);
    if (fork() == 0) {
        execvp(argv[2], argv + 2);
        _exit(SET_UP_FAILED);
    }
    int status = 0;
    struct {
        uint64_t count, enabled_ns, running_ns;
    } total;
    /* QEMU can lose the interrupt of a 32-bit counter's overflow, which frequent reads make harmless. */
    while (read(fd, &total, sizeof total) == sizeof total && waitpid(-1, &status, WNOHANG) == 0)
        usleep(100000);
    if (!WIFEXITED(status) || read(fd, &total, sizeof total) != sizeof total) {
        perror("reference");
        return SET_UP_FAILED;
    }
    fprintf(stderr, "reference: %.0f a second, covering %.4f\n", 1e9 * (double)total.count / (double)total.enabled_ns,
            (double)total.running_ns / (double)total.enabled_ns);
    return WEXITSTATUS(status);
}
