/* measure FILE COMMAND...: runs the command, and writes "PID START_NS" to FILE, then "CPU_US PEAK_KIB" at its end.
 * Python cannot do this itself: a child's peak memory starts at its parent's, and the rig's set-up must stay out. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { NOT_RUN = 127, SIGNALLED = 128 };

static long long microseconds(struct timeval time)
{
    return time.tv_sec * 1000000LL + time.tv_usec;
}

int main(int count, char **words)
{
    FILE *file = count > 2 ? fopen(words[1], "we") : NULL;
    if (!file)
        return NOT_RUN;
    struct timespec start;
    clock_gettime(CLOCK_MONOTONIC, &start);
    pid_t child = fork();
    if (child == 0) {
        execvp(words[2], words + 2);
        perror(words[2]);
        _exit(NOT_RUN);
    }
    (void)fprintf(file, "%d %lld\n", (int)child, start.tv_sec * 1000000000LL + start.tv_nsec);
    (void)fflush(file);

    int status = 0;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) != child)
        return NOT_RUN;
    (void)fprintf(file, "%lld %ld\n", microseconds(usage.ru_utime) + microseconds(usage.ru_stime), usage.ru_maxrss);
    if (fclose(file) != 0)
        return NOT_RUN;
    return WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status);
}
