/* Callgrind's output files in Valgrind's private folder. */
#ifndef MISSTOP_SOURCE_CALLGRIND_DUMPS_H
#define MISSTOP_SOURCE_CALLGRIND_DUMPS_H

#include "callgrind.h"

/* Reads and removes the files that are complete and whose process passes `wanted`. Returns how many there were, and
 * sets *dumps to an array of them, in the order in which they were written. It is to be freed. */
int dumps_take(const char *folder, bool (*wanted)(void *context, int pid), void *context, struct dump **dumps);

/* Removes what is left of a process's files. False if one of them was a dump, whose costs are then lost. */
bool dumps_discard(const char *folder, int pid);

#endif
