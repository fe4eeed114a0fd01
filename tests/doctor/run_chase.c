/* usage: run_chase L1D_KIB L2_KIB L3_KIB DEPTH LOADS
 * Runs the self-test's chase for these caches, to be watched by a cache simulator, and prints its size. */
#include <stdio.h>
#include <stdlib.h>

#include "doctor/chase/chase.h"
#include "doctor/chase/expect.h"

enum { MEMORY_BYTES = 64 << 20 };

int main(int argc, char **argv)
{
    if (argc != 6)
        return 2;
    uint64_t sizes[CACHE_LEVELS];
    for (int level = 0; level < CACHE_LEVELS; level++)
        sizes[level] = strtoull(argv[1 + level], NULL, 10) << 10;
    uint64_t bytes =
        chase_bytes(&(struct caches){.bytes = sizes}, false, (enum depth)strtol(argv[4], NULL, 10), MEMORY_BYTES);
    struct chase chase;
    if (chase_open(&chase, (size_t)bytes) != 0)
        return 1;
    chase_run(&chase, (uint32_t)strtoul(argv[5], NULL, 10));
    chase_close(&chase);
    printf("%llu %s\n", (unsigned long long)bytes, chase_is_exact ? "exact" : "inexact");
    return 0;
}
