/* Preloaded, it fails allocation number $FAIL_ALLOCATION and says so on standard error. With 0 it fails none, and
 * says at exit how many there were. It counts from main(), so that the loader and other shims are left alone.
 *
 * Allocations within hwloc are spared: it does not check them all, and crashes. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef int main_function(int, char **, char **);
typedef int start_function(main_function *, int, char **, void *, void *, void *, void *);
start_function __libc_start_main;
int hwloc_topology_init(void *topology);
void hwloc_topology_destroy(void *topology);

static main_function *real_main;
static atomic_long count;
static long doomed = -1;
static _Thread_local bool in_hwloc;

static void report_count(void)
{
    dprintf(STDERR_FILENO, "allocations: %ld\n", (long)count);
}

static int counted_main(int argc, char **argv, char **environment)
{
    const char *number = getenv("FAIL_ALLOCATION");
    doomed = number ? strtol(number, NULL, 10) : -1;
    if (doomed == 0)
        atexit(report_count);
    return real_main(argc, argv, environment);
}

int __libc_start_main(main_function *main, int argc, char **argv, void *init, void *fini, void *loader, void *stack)
{
    real_main = main;
    start_function *start = (start_function *)dlsym(RTLD_NEXT, "__libc_start_main");
    return start(counted_main, argc, argv, init, fini, loader, stack);
}

int hwloc_topology_init(void *topology)
{
    in_hwloc = true;
    return ((int (*)(void *))dlsym(RTLD_NEXT, "hwloc_topology_init"))(topology);
}

void hwloc_topology_destroy(void *topology)
{
    ((void (*)(void *))dlsym(RTLD_NEXT, "hwloc_topology_destroy"))(topology);
    in_hwloc = false;
}

static bool fails(void)
{
    static const char notice[] = "allocation failed on purpose\n";
    if (doomed < 0 || in_hwloc || ++count != doomed || write(STDERR_FILENO, notice, sizeof notice - 1) < 0)
        return false;
    errno = ENOMEM;
    return true;
}

#define FORWARD(name, ...)                                  \
    static __typeof__(name) *next;                          \
    if (!next)                                              \
        next = (__typeof__(name) *)dlsym(RTLD_NEXT, #name); \
    return fails() ? NULL : next(__VA_ARGS__)

void *malloc(size_t size)
{
    FORWARD(malloc, size);
}

void *calloc(size_t nmemb, size_t size)
{
    FORWARD(calloc, nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    FORWARD(realloc, ptr, size);
}
