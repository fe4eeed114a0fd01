/* cmocka, and assertions that show the values behind a failure. */
#ifndef MISSTOP_TESTS_CHECK_H
#define MISSTOP_TESTS_CHECK_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "misstop/alloc.h"
#include "misstop/random.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

/* `share` is relative, so only 0 is near 0. */
#define assert_near(value, expected, share)                                \
    do {                                                                   \
        double value_ = (double)(value), expected_ = (double)(expected);   \
        if (!(fabs(value_ - expected_) <= (share)*fabs(expected_)))        \
            fail_msg("%s is %.12g, not %.12g", #value, value_, expected_); \
    } while (0)

#define assert_contains(text, part)                  \
    do {                                             \
        if (!strstr(text, part))                     \
            fail_msg("'%s' lacks '%s'", text, part); \
    } while (0)

static inline int random_below(uint64_t *seed, int limit)
{
    return (int)(random_next(seed) % (uint64_t)limit);
}

#endif
