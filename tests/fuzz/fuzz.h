/* What the fuzzers share. */
#ifndef MISSTOP_TESTS_FUZZ_H
#define MISSTOP_TESTS_FUZZ_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "misstop/error.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition)                                                         \
    do {                                                                           \
        if (!(condition)) {                                                        \
            fprintf(stderr, "%s:%d: false: %s\n", __FILE__, __LINE__, #condition); \
            abort();                                                               \
        }                                                                          \
    } while (0)

/* Bad input must be blamed on the input, in words. */
static inline void require_explained(const struct error *error)
{
    REQUIRE(error->status == EXIT_USAGE);
    REQUIRE(error->text[0]);
}

/* A path from which the input can be read, until the next call. */
static inline const char *as_file(const uint8_t *data, size_t size)
{
    static FILE *file;
    static char path[32];
    if (!file) {
        file = tmpfile();
        REQUIRE(file);
        snprintf(path, sizeof path, "/dev/fd/%d", fileno(file));
    }
    REQUIRE(ftruncate(fileno(file), 0) == 0);
    REQUIRE(pwrite(fileno(file), data, size, 0) == (ssize_t)size);
    return path;
}

#endif
