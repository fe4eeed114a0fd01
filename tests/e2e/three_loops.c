/* Three loops whose loads all miss the L1D, in the ratio 36:18:6. An argument takes the place of the 36. */
#include <stdlib.h>

enum { LINES = 1 << 14, LINE_BYTES = 64 };

static volatile char lines[LINES][LINE_BYTES];

static inline __attribute__((always_inline)) void load(int line)
{
    (void)lines[line % LINES][0]; /* inlined load */
}

static __attribute__((noinline)) void first(int loads)
{
    for (int i = 0; i < loads; i++)
        (void)lines[i % LINES][1]; /* own load */
}

static __attribute__((noinline)) void second(void)
{
    for (int i = 0; i < 18 * LINES; i++)
        load(i);
}

static __attribute__((noinline)) void third(int depth)
{
    if (depth > 1)
        third(depth - 1);
    for (int i = 0; i < LINES; i++)
        load(i);
}

int main(int count, char **arguments)
{
    first(count > 1 ? (int)strtol(arguments[1], NULL, 10) * LINES : 36 * LINES);
    second();
    third(6);
    return 0;
}
