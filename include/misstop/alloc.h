/* Allocation that never returns NULL: without memory the program says so and exits with status 1. */
#ifndef MISSTOP_ALLOC_H
#define MISSTOP_ALLOC_H

#include <stddef.h>

#include "misstop/error.h"

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define NEVER_NULL __attribute__((returns_nonnull))

NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xrealloc(void *block, size_t count, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t length);
NEVER_NULL char *xformat(const char *format, ...) PRINTF_LIKE(1, 2);

/* Makes room for element `count` of an array that only ever grew through this call, and zeroes it. The count may
 * have fallen since the last call. */
NEVER_NULL void *xgrow(void *array, int count, size_t size);

/* Frees *string and stores a copy of `text`, which may be NULL. */
void xreplace(char **string, const char *text);

/* `cleanup` runs, on any thread, before the message; the screen restores the terminal with it. */
void alloc_on_exhaustion(void (*cleanup)(void));
_Noreturn void alloc_exhausted(void);

#endif
