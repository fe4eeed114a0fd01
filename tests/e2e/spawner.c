/* Known work around each way of starting a process, for the tests of --simulate, which build it in several ways.
 * A unit of work is 100,000 loads that all miss the L1D.
 *
 *   work N         does N units
 *   threads N      does 1 unit while N other threads wait, and then each of those makes 100 such loads
 *   handler        does 32 units in a signal handler
 *   setuid         becomes another user, does 300 units, and prints "done"
 *   HOW            does 1 unit, starts a child in that way, waits for it, and does 8 more. Where the way allows it, the
 *                  child does 2 units. It then runs "work 4", unless HOW ends in "-only". With "thread" in HOW, it
 *                  first has a thread of its own do 16 units. With "killed", it prints its number and waits.
 *   HOW threaded   the same, after another thread has done 16 units
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { UNIT = 100000, LINE_BYTES = 64 };

static volatile char lines[1 << 20];
static char *next_program[] = {NULL, "work", "4", NULL};
static pthread_barrier_t barrier;

static void require(int holds, const char *what)
{
    if (!holds) {
        perror(what);
        _exit(1);
    }
}

static void load(unsigned long count)
{
    static unsigned long next;
    unsigned long first = next;
    next += count;
    for (unsigned long i = first; i < first + count; i++)
        (void)lines[i * LINE_BYTES % sizeof lines];
}

static void *work_16(void *unused)
{
    load(16 * UNIT);
    return unused;
}

static void work_in_thread(void)
{
    pthread_t thread;
    require(pthread_create(&thread, NULL, work_16, NULL) == 0 && pthread_join(thread, NULL) == 0, "thread");
}

static void *wait_and_load(void *unused)
{
    pthread_barrier_wait(&barrier);
    load(100);
    return unused;
}

static void work_beside_threads(int count)
{
    pthread_t *threads = calloc((size_t)count, sizeof *threads);
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 17);
    pthread_barrier_init(&barrier, NULL, (unsigned)count + 1);
    for (int i = 0; i < count; i++)
        require(pthread_create(&threads[i], &small, wait_and_load, NULL) == 0, "thread");
    load(UNIT);
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
}

static void be_child(const char *how)
{
    load(2 * UNIT);
    if (strstr(how, "thread"))
        work_in_thread();
    if (strcmp(how, "killed") == 0) {
        dprintf(STDOUT_FILENO, "%d\n", getpid());
        pause();
    }
    if (strstr(how, "-only"))
        _exit(0);
    if (strcmp(how, "fexecve") == 0)
        fexecve(open(next_program[0], O_RDONLY), next_program, environ);
    else if (strcmp(how, "execveat") == 0)
        execveat(AT_FDCWD, next_program[0], next_program, environ, 0);
    else if (strcmp(how, "raw-exec") == 0)
        syscall(SYS_execve, next_program[0], next_program, environ);
    execv("/nonexistent", next_program); /* as in a search of the PATH */
    execv(next_program[0], next_program);
    require(0, "exec");
}

static void fork_child(const char *how)
{
    if ((strstr(how, "raw-fork") ? syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : fork()) == 0)
        be_child(how);
}

static void work_32(int number)
{
    (void)number;
    load(32 * UNIT);
}

static void start_child(const char *how)
{
    pid_t pid;
    if (strcmp(how, "posix_spawn") == 0) {
        require(posix_spawn(&pid, next_program[0], NULL, NULL, next_program, environ) == 0, how);
    } else if (strcmp(how, "posix_spawnp") == 0) {
        require(posix_spawnp(&pid, next_program[0], NULL, NULL, next_program, environ) == 0, how);
    } else if (strcmp(how, "vfork") == 0) {
        if (vfork() == 0)
            _exit(execv(next_program[0], next_program));
    } else {
        fork_child(how);
    }
}

int main(int count, char **words)
{
    require(count > 1, "usage");
    next_program[0] = words[0];
    if (strcmp(words[1], "work") == 0) {
        load(strtoul(words[2], NULL, 10) * UNIT);
    } else if (strcmp(words[1], "threads") == 0) {
        work_beside_threads((int)strtol(words[2], NULL, 10));
    } else if (strcmp(words[1], "setuid") == 0) {
        require(setuid(65534) == 0, "setuid");
        load(300 * UNIT);
        puts("done");
    } else if (strcmp(words[1], "handler") == 0) {
        signal(SIGUSR1, work_32);
        raise(SIGUSR1);
    } else {
        if (count > 2)
            work_in_thread();
        load(UNIT);
        start_child(words[1]);
        int status = 0;
        require(wait(&status) > 0 && (WIFSIGNALED(status) || WEXITSTATUS(status) == 0), "child");
        load(8 * UNIT);
    }
    return 0;
}
