/* Reads one array LOADS times and writes another STORES times. Each sweep misses any L1D once in every line. */
#ifndef LOADS
#define LOADS 10
#define STORES 10
#endif

enum { LINES = 16384, LINE_BYTES = 64 };

static volatile char source[LINES][LINE_BYTES], target[LINES][LINE_BYTES];

__attribute__((noinline)) static void load(void)
{
    for (int line = 0; line < LINES; line++)
        (void)source[line][0];
}

__attribute__((noinline)) static void store(void)
{
    for (int line = 0; line < LINES; line++)
        target[line][0] = 1;
}

int main(void)
{
    for (int sweep = 0; sweep < LOADS; sweep++)
        load();
    for (int sweep = 0; sweep < STORES; sweep++)
        store();
    return 0;
}
