/* Reads the value of --cache-sizes. */
#include <stdlib.h>
#include <string.h>

#include "misstop/simulator.h"

/* As in 32K, 32KiB, 1.5M or 32768. Returns what follows it, or NULL. */
static const char *read_size(const char *text, uint64_t *bytes)
{
    static const char multipliers[] = "kmg";
    char *end;
    double size = strtod(text, &end);
    const char *multiplier = *end ? strchr(multipliers, text_lower(*end)) : NULL;
    if (multiplier) {
        size *= 1 << 10 * (multiplier - multipliers + 1);
        end += 1 + (end[1] == 'i');
        end += text_lower(*end) == 'b';
    }
    if (!(size >= 1 << 10 && size <= 1 << 30))
        return NULL;
    *bytes = (uint64_t)size;
    return end;
}

bool simulator_parse_sizes(const char *text, struct cache_sizes *sizes, struct error *error)
{
    const char *rest = read_size(text, &sizes->l1d);
    rest = rest && *rest == ',' ? read_size(rest + 1, &sizes->last_level) : NULL;
    if (!rest || *rest)
        return FAIL(error, EXIT_USAGE,
                    "'%.100s' is not two sizes from 1K to 1G; give the L1D's and the last level's, as in 32K,8M", text);
    return sizes->l1d < sizes->last_level ||
           FAIL(error, EXIT_USAGE, "the L1D comes first, and must be smaller than the last level");
}
