#include "misstop/cpulist.h"

#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"

bool cpulist_has(const struct cpulist *list, int cpu)
{
    return cpu >= 0 && cpu < MAX_CPUS && ((list->words[cpu / 64] >> (cpu % 64)) & 1);
}

void cpulist_add(struct cpulist *list, int cpu)
{
    if (cpu >= 0 && cpu < MAX_CPUS)
        list->words[cpu / 64] |= UINT64_C(1) << (cpu % 64);
}

int cpulist_count(const struct cpulist *list)
{
    int count = 0;
    for (int i = 0; i < COUNT_OF(list->words); i++)
        count += __builtin_popcountll(list->words[i]);
    return count;
}

/* Cuts the number after `mark` off the text, if there is a mark. */
static bool cut_number(char *text, char mark, uint64_t *number)
{
    char *at = strchr(text, mark);
    if (!at)
        return true;
    *at = '\0';
    return text_to_u64(at + 1, number) && *number < MAX_CPUS;
}

static bool add_range(struct cpulist *list, char *range)
{
    uint64_t first, last = UINT64_MAX, step = 1;
    if (strpbrk(range, "xX") || !cut_number(range, ':', &step) || !cut_number(range, '-', &last) ||
        !text_to_u64(range, &first))
        return false;
    if (last == UINT64_MAX)
        last = first;
    if (first > last || last >= MAX_CPUS || step == 0)
        return false;
    for (uint64_t cpu = first; cpu <= last; cpu += step)
        cpulist_add(list, (int)cpu);
    return true;
}

bool cpulist_parse(struct cpulist *list, const char *text)
{
    *list = (struct cpulist){{0}};
    char *copy = xstrdup(text), *rest = copy;
    bool ok = true;
    for (char *range; (range = text_next_word(&rest, ","));)
        ok &= add_range(list, range);
    free(copy);
    return ok;
}

void cpulist_format(const struct cpulist *list, struct text *out)
{
    const char *separator = "";
    for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
        if (!cpulist_has(list, cpu))
            continue;
        int first = cpu;
        while (cpulist_has(list, cpu + 1))
            cpu++;
        text_add(out, "%s%d", separator, first);
        if (cpu > first)
            text_add(out, "-%d", cpu);
        separator = ",";
    }
}
