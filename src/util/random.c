#include "misstop/random.h"

/* SplitMix64, by Steele, Lea and Flood. */
uint64_t random_next(uint64_t *seed)
{
    uint64_t mixed = *seed += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ (mixed >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ (mixed >> 27)) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ (mixed >> 31);
}

double random_unit(uint64_t *seed)
{
    return (double)(random_next(seed) >> 11) * 0x1p-53;
}

void random_shuffle(uint64_t *seed, void *items, int count, size_t size)
{
    for (int i = count - 1; i > 0; i--) {
        char *a = (char *)items + (size_t)i * size;
        char *b = (char *)items + (size_t)(random_next(seed) % (uint64_t)(i + 1)) * size;
        for (size_t byte = 0; byte < size; byte++) {
            char kept = a[byte];
            a[byte] = b[byte];
            b[byte] = kept;
        }
    }
}
