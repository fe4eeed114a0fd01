/* Small, repeatable pseudo-random numbers. Any seed will do. */
#ifndef MISSTOP_RANDOM_H
#define MISSTOP_RANDOM_H

#include <stddef.h>
#include <stdint.h>

uint64_t random_next(uint64_t *seed);
double random_unit(uint64_t *seed); /* from 0 to below 1 */
void random_shuffle(uint64_t *seed, void *items, int count, size_t size);

#endif
