/* Known work, for the benchmark and for the tests of --simulate. Each kind with steps prints its nanoseconds per step.
 *
 *   chase KIB STEPS      follows pointers through KIB kibibytes in a random order
 *   threads KIB STEPS    the same in a second thread, while the first waits and then chases through 8 KiB
 *   fork KIB STEPS       chases through 8 KiB, then forks a child that chases through KIB
 *   faults KIB STEPS     takes a page fault at each step, going round KIB kibibytes
 *   pingpong STEPS       two processes wake each other; a step is one context switch if they share a CPU
 *   wakers COUNT SECONDS so many threads wake together once a second; it prints a line once they have all started
 *   sleep MS             waits in sigtimedwait, and fails if that is interrupted
 */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { LINE_BYTES = 64, SMALL_KIB = 8, WAKER_STACK_BYTES = 256 << 10 };

struct line {
    const struct line *next;
    char rest[LINE_BYTES - sizeof(void *)];
};

struct job {
    long long kib, steps;
};

static double now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void require(int holds, const char *what)
{
    if (!holds) {
        perror(what);
        exit(1);
    }
}

/* Sattolo's shuffle leaves one cycle through every line. */
static struct line *make_ring(size_t count)
{
    struct line *lines = aligned_alloc(LINE_BYTES, count * sizeof *lines);
    require(lines && count > 0, "allocating");
    for (size_t i = 0; i < count; i++)
        lines[i].next = &lines[i];
    uint64_t chance = 1;
    for (size_t i = count - 1; i > 0; i--) {
        chance = chance * UINT64_C(6364136223846793005) + 1;
        struct line *other = &lines[(chance >> 33U) % i];
        const struct line *kept = lines[i].next;
        lines[i].next = other->next;
        other->next = kept;
    }
    return lines;
}

static void *chase(void *context)
{
    const struct job *job = context;
    struct line *lines = make_ring((size_t)job->kib * 1024 / LINE_BYTES);
    const volatile struct line *line = lines;
    double start_ns = now_ns();
    for (long long left = job->steps; left > 0; left--)
        line = line->next;
    printf("%.4f\n", (now_ns() - start_ns) / (double)job->steps);
    require(fflush(stdout) == 0, "printing");
    free(lines);
    return NULL;
}

static void chase_in_threads(struct job job)
{
    pthread_t thread;
    require(pthread_create(&thread, NULL, chase, &job) == 0 && pthread_join(thread, NULL) == 0, "starting a thread");
    chase(&(struct job){SMALL_KIB, job.steps});
}

static void chase_in_child(struct job job)
{
    chase(&(struct job){SMALL_KIB, job.steps});
    pid_t child = fork();
    if (child == 0)
        chase(&job);
    else
        require(child > 0 && waitpid(child, NULL, 0) == child, "forking");
}

static void ping_pong(long long steps)
{
    int there[2];
    int back[2];
    require(pipe(there) == 0 && pipe(back) == 0, "making pipes");
    pid_t child = fork();
    require(child >= 0, "forking");
    char byte = 0;
    double start_ns = now_ns();
    for (long long left = steps / 2; left > 0; left--) {
        if (child)
            require(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1, "ping");
        else
            require(read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1, "pong");
    }
    if (child) {
        printf("%.4f\n", (now_ns() - start_ns) / (double)steps);
        waitpid(child, NULL, 0);
    }
}

static void *wake_each_second(void *unused)
{
    for (;;) {
        struct timespec next;
        clock_gettime(CLOCK_MONOTONIC, &next);
        next = (struct timespec){.tv_sec = next.tv_sec + 1};
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
    }
    return unused;
}

static void start_wakers(long long count, long long seconds)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, WAKER_STACK_BYTES);
    for (long long left = count; left > 0; left--) {
        pthread_t thread;
        errno = pthread_create(&thread, &small, wake_each_second, NULL);
        require(errno == 0, "starting a thread");
    }
    require(puts("started") >= 0 && fflush(stdout) == 0, "printing");
    sleep((unsigned)seconds);
}

static void take_faults(struct job job)
{
    long long bytes = job.kib * 1024, page_bytes = sysconf(_SC_PAGESIZE);
    char *memory = mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(memory != MAP_FAILED, "mapping");
    double start_ns = now_ns();
    for (long long step = 0; step < job.steps; step++) {
        long long offset = step * page_bytes % bytes;
        if (!offset)
            madvise(memory, (size_t)bytes, MADV_DONTNEED);
        ((volatile char *)memory)[offset] = 1;
    }
    printf("%.4f\n", (now_ns() - start_ns) / (double)job.steps);
}

static void sleep_undisturbed(long long ms)
{
    sigset_t none;
    sigemptyset(&none);
    struct timespec span = {.tv_sec = (time_t)(ms / 1000), .tv_nsec = (long)(ms % 1000 * 1000000)};
    require(sigtimedwait(&none, NULL, &span) < 0 && errno == EAGAIN, "sleeping");
}

int main(int count, char **words)
{
    const char *kind = count > 2 ? words[1] : "";
    long long first = count > 2 ? strtoll(words[2], NULL, 10) : 0;
    struct job job = {first, count > 3 ? strtoll(words[3], NULL, 10) : 1};
    if (strcmp(kind, "chase") == 0)
        chase(&job);
    else if (strcmp(kind, "threads") == 0)
        chase_in_threads(job);
    else if (strcmp(kind, "fork") == 0)
        chase_in_child(job);
    else if (strcmp(kind, "faults") == 0)
        take_faults(job);
    else if (strcmp(kind, "pingpong") == 0)
        ping_pong(first);
    else if (strcmp(kind, "wakers") == 0)
        start_wakers(first, job.steps);
    else if (strcmp(kind, "sleep") == 0)
        sleep_undisturbed(first);
    else
        return 2;
    return 0;
}
