/* The pointer chase that the doctor and the self-test count. Each load is from a random cache line, chosen by the value
 * of the load before.
 *
 * The lines are drawn independently and the sequence never repeats, so no prefetcher or replacement policy can help. A
 * cache's hit rate is its size over the chase's size, whatever its design. */
#ifndef MISSTOP_DOCTOR_CHASE_CHASE_H
#define MISSTOP_DOCTOR_CHASE_CHASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct chase {
    void *mapping;
    size_t mapped_bytes;
    struct cache_line *lines;
    uint32_t line_count, state;
    bool huge_pages; /* so that page walks add next to nothing */
};

/* Maps and fills the memory, which the OS takes from near the calling thread's CPU. Returns 0 or an errno. */
int chase_open(struct chase *chase, size_t bytes);
void chase_close(struct chase *chase);

/* Makes this many loads, and no stores, if the build is optimised. */
void chase_run(struct chase *chase, uint32_t loads);

/* False in an unoptimised build, whose loop also loads its variables. */
extern const bool chase_is_exact;

#endif
