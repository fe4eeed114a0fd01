/* The events that Linux names in a PMU's folder, as in Documentation/ABI/testing/sysfs-bus-event_source-devices-*. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/file.h"
#include "misstop/machine.h"

/* A format such as "config:8-15,32-55" names a word and bits of it, which the value fills from the lowest up. */
static bool place_field(struct pmu_alias *alias, char *format, uint64_t value)
{
    const char *word = text_next_word(&format, ":");
    uint64_t *config = !word                          ? NULL
                       : strcmp(word, "config") == 0  ? &alias->config
                       : strcmp(word, "config1") == 0 ? &alias->config1
                                                      : NULL;
    struct cpulist bits = {{0}};
    if (!config || !cpulist_parse(&bits, format))
        return false;
    for (int bit = 0; bit < 64; bit++) {
        if (cpulist_has(&bits, bit)) {
            *config |= (value & 1) << bit;
            value >>= 1;
        }
    }
    return value == 0;
}

/* A term is FIELD=NUMBER, or a FIELD alone, which is then 1. */
static bool add_term(struct pmu_alias *alias, const char *pmu, char *term)
{
    uint64_t value = 1;
    const char *field = text_next_word(&term, "="), *number = text_next_word(&term, "");
    char *format = field ? file_value(SYSFS_PMUS "/%s/format/%s", pmu, field) : NULL;
    bool placed = format && (!number || text_to_u64(number, &value)) && place_field(alias, format, value);
    free(format);
    return placed;
}

static double bytes_per_count(const char *pmu, const char *name)
{
    char *scale = file_value(SYSFS_PMUS "/%s/events/%s.scale", pmu, name);
    char *unit = file_value(SYSFS_PMUS "/%s/events/%s.unit", pmu, name);
    double bytes = scale && unit && strcmp(unit, "MiB") == 0 ? strtod(scale, NULL) * (1 << 20) : 0;
    free(scale);
    free(unit);
    return isfinite(bytes) && bytes > 0 ? bytes : 0;
}

bool pmu_alias_read(const char *pmu, const char *name, struct pmu_alias *alias)
{
    char *terms = file_value(SYSFS_PMUS "/%s/events/%s", pmu, name), *rest = terms;
    bool ok = terms && *terms;
    *alias = (struct pmu_alias){.bytes = bytes_per_count(pmu, name)};
    while (ok) {
        char *term = text_next_word(&rest, ",");
        if (!term)
            break;
        ok = add_term(alias, pmu, term);
    }
    free(terms);
    return ok;
}
