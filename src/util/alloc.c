#include "misstop/alloc.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void (*_Atomic on_exhaustion)(void);

void alloc_on_exhaustion(void (*cleanup)(void))
{
    on_exhaustion = cleanup;
}

_Noreturn void alloc_exhausted(void)
{
    void (*cleanup)(void) = atomic_exchange(&on_exhaustion, NULL);
    if (cleanup)
        cleanup();
    fputs("misstop: out of memory; free some, or watch fewer CPUs with -C\n", stderr);
    /* Not exit(): another thread may be using what its handlers tear down. */
    _exit(EXIT_FAILED);
}

static void *checked(void *block)
{
    if (!block)
        alloc_exhausted();
    return block;
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *xrealloc(void *block, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes))
        alloc_exhausted();
    return checked(realloc(block, bytes ? bytes : 1));
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
    return checked(strndup(text, length));
}

char *xformat(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}

void *xgrow(void *array, int count, size_t size)
{
    /* The capacity is always a power of two, so the array is full exactly when the count is a power of two. */
    if (!array || (count & (count - 1)) == 0)
        array = xrealloc(array, count ? 2 * (size_t)count : 1, size);
    memset((char *)array + (size_t)count * size, 0, size);
    return array;
}

void xreplace(char **string, const char *text)
{
    char *copy = text ? xstrdup(text) : NULL;
    free(*string);
    *string = copy;
}
