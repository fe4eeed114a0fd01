/* faulter RATE SECONDS [THREADS [NAME]]: each thread takes RATE page faults a second. Of several, the last
 * is created only when a line of input comes. It prints a line once the others are under way. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum { MOST_THREADS = 8, NAP_NS = 2000000 };

static double rate, seconds;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void *fault(void *unused)
{
    size_t size = (size_t)sysconf(_SC_PAGESIZE);
    char *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    double start = now();
    for (long taken = 0; taken < (long)(seconds * rate);) {
        double elapsed = now() - start;
        for (; taken < (long)((elapsed < seconds ? elapsed : seconds) * rate); taken++) {
            *(volatile char *)page = 1;
            madvise(page, size, MADV_DONTNEED);
        }
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
    }
    return unused;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    rate = strtod(argv[1], NULL);
    seconds = strtod(argv[2], NULL);
    long count = argc > 3 ? strtol(argv[3], NULL, 10) : 1;
    if (count < 1 || count > MOST_THREADS || (argc > 4 && prctl(PR_SET_NAME, argv[4])))
        return 2;
    pthread_t threads[MOST_THREADS];
    for (int i = 0; i < count - 1; i++)
        pthread_create(&threads[i], NULL, fault, NULL);
    puts("ready");
    fflush(stdout);
    if (count == 1)
        return fault(NULL) != NULL;
    getchar();
    pthread_create(&threads[count - 1], NULL, fault, NULL);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
