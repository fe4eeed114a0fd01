/* Sets of CPU numbers, spelt as taskset and sysfs spell them: 0-3,8 and 0-14:2. */
#ifndef MISSTOP_CPULIST_H
#define MISSTOP_CPULIST_H

#include <stdbool.h>
#include <stdint.h>

#include "misstop/text.h"

enum { MAX_CPUS = 8192 };

struct cpulist {
    uint64_t words[MAX_CPUS / 64];
};

bool cpulist_has(const struct cpulist *list, int cpu);
void cpulist_add(struct cpulist *list, int cpu);
int cpulist_count(const struct cpulist *list);

/* Replaces the list. An empty text is an empty list. */
bool cpulist_parse(struct cpulist *list, const char *text);
void cpulist_format(const struct cpulist *list, struct text *out);

#endif
