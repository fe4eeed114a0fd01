/* Three functions take 60%, 30% and 10% of this program's page faults: in anonymous memory, in a global array on a
 * thread of its own, and in a mapped file.
 *
 * usage: shares ROUNDS [wait]
 * With `wait`, it prints "ready", reads a line before it starts, and prints "done" and reads another before it ends. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { TENTH = 500, LARGEST_PAGE = 65536 };

static char lookup_table[3 * TENTH * LARGEST_PAGE] __attribute__((aligned(LARGEST_PAGE)));

/* The stride is wider than the window in which the kernel maps the neighbours of a page as well. */
#define TOUCH(memory, tenths)                       \
    for (long i = 0; i < (long)(tenths)*TENTH; i++) \
    ((volatile char *)(memory))[i * LARGEST_PAGE] = 1

__attribute__((noinline)) void sixty(char *memory)
{
    TOUCH(memory, 6);
}

__attribute__((noinline)) static void *thirty(void *unused)
{
    TOUCH(lookup_table, 3);
    return unused;
}

__attribute__((noinline)) static void ten(char *memory)
{
    TOUCH(memory, 1);
}

static char *map(int tenths, int fd)
{
    size_t bytes = (size_t)tenths * TENTH * LARGEST_PAGE;
    char *memory =
        (char *)mmap(NULL, bytes, PROT_READ | PROT_WRITE, fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED || (fd >= 0 && ftruncate(fd, (off_t)bytes) != 0))
        exit(1);
    madvise(memory, bytes, MADV_NOHUGEPAGE);
    return memory;
}

static void meet(const char *word)
{
    char line[16];
    if (puts(word) < 0 || fflush(stdout) != 0 || !fgets(line, sizeof line, stdin))
        exit(0);
}

int main(int argc, char **argv)
{
    char *anonymous = map(6, -1), *file = map(1, memfd_create("pages", 0));
    madvise(lookup_table, sizeof lookup_table, MADV_NOHUGEPAGE);
    if (argc > 2)
        meet("ready");
    for (long round = argc > 1 ? strtol(argv[1], NULL, 10) : 1; round > 0; round--) {
        pthread_t thread;
        sixty(anonymous);
        if (pthread_create(&thread, NULL, thirty, NULL) != 0 || pthread_join(thread, NULL) != 0)
            return 1;
        ten(file);
        madvise(anonymous, (size_t)6 * TENTH * LARGEST_PAGE, MADV_DONTNEED);
        madvise(lookup_table, sizeof lookup_table, MADV_DONTNEED);
        madvise(file, (size_t)TENTH * LARGEST_PAGE, MADV_DONTNEED);
    }
    if (argc > 2)
        meet("done");
    return 0;
}
