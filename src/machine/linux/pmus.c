/* The PMUs that Linux lists in sysfs. */
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/clock.h"
#include "misstop/file.h"
#include "sysfs.h"

static char *advertised_events(const char *folder)
{
    char *path = xformat("%s/events", folder);
    struct names events = file_list(path, "");
    struct text list = {0};
    text_add(&list, " ");
    for (int i = 0; i < events.count; i++)
        text_add(&list, "%s ", events.items[i]);
    names_free(&events);
    free(path);
    return list.data;
}

/* A core's PMU is "cpu", or lists its CPUs in `cpus`; others use `cpumask`. */
static void take_core_pmu(struct machine *machine, struct core_kind *kinds, const char *name, const char *folder)
{
    struct cpulist cpus;
    bool listed = sysfs_cpulist(folder, "cpus", &cpus);
    if (!listed && strcmp(name, "cpu") != 0)
        return;
    int type = (int)file_number(-1, "%s/type", folder);
    if (type < 0)
        return;
    int64_t rotation_ns = file_number(0, "%s/perf_event_mux_interval_ms", folder) * NS_PER_MS;
    char *advertised = advertised_events(folder), *variant = file_value("%s/caps/pmu_name", folder);
    for (int i = 0; i < machine->cpu_count; i++) {
        struct core_kind *kind = &kinds[i];
        if (listed && !cpulist_has(&cpus, machine->cpus[i].id))
            continue;
        text_copy(kind->pmu, sizeof kind->pmu, name);
        kind->pmu_type = type;
        kind->rotation_ns = rotation_ns;
        kind->unknown_to_kernel = variant && strncmp(variant, "generic_arch", strlen("generic_arch")) == 0;
        xreplace(&kind->advertised, advertised);
        if (variant && strcmp(kind->identity.vendor, "power") == 0)
            text_copy(kind->identity.variant, sizeof kind->identity.variant, variant);
    }
    free(advertised);
    free(variant);
}

void sysfs_find_pmus(struct machine *machine, struct core_kind *kinds)
{
    struct names pmus = file_list(SYSFS_PMUS, "");
    for (int i = 0; i < pmus.count; i++) {
        char *folder = xformat(SYSFS_PMUS "/%s", pmus.items[i]);
        struct cpulist cpumask;
        take_core_pmu(machine, kinds, pmus.items[i], folder);
        if (sysfs_cpulist(folder, "cpumask", &cpumask) && cpulist_count(&cpumask))
            machine_add_shared_pmu(machine, pmus.items[i], (int)file_number(-1, "%s/type", folder))->cpumask = cpumask;
        free(folder);
    }
    names_free(&pmus);
    if (kinds[0].pmu[0])
        machine->tsc_khz = sysfs_tsc_khz();
}
