#include "misstop/hwpmc.h"

#include <errno.h>
#include <pmc.h>
#include <stdlib.h>

#include "misstop/profile.h"

static bool is_general(enum pmc_class class)
{
    return class == PMC_CLASS_IAP || class == PMC_CLASS_K8 || class == PMC_CLASS_ARMV8;
}

struct hwpmc_driver hwpmc_driver_open(void)
{
    const struct pmc_cpuinfo *info;
    if (pmc_init() != 0 || pmc_cpuinfo(&info) != 0)
        return (struct hwpmc_driver){.error = errno};

    struct hwpmc_driver driver = {.has_table = pmc_pmu_enabled()};
    int row = 0;
    for (uint32_t i = 0; i < info->pm_nclass; i++) {
        const struct pmc_classinfo *class = &info->pm_classes[i];
        if (is_general(class->pm_class)) {
            driver.general_class = class->pm_class;
            driver.first_row = row;
            driver.general_count = (int)class->pm_num;
        }
        row += (int)class->pm_num;
    }
    return driver;
}

/* hwpmc reserves a row, which is one counter on every CPU, either for processes or for system-wide counting. */
static bool is_held(const struct pmc_info *row, bool whole_cpu)
{
    enum pmc_disp other_use = whole_cpu ? PMC_DISP_THREAD : PMC_DISP_STANDALONE;
    return !row->pm_enabled || row->pm_ownerpid > 0 || row->pm_rowdisp == other_use;
}

struct hwpmc_holders hwpmc_holders(const struct hwpmc_driver *driver, int cpu, bool whole_cpu)
{
    struct hwpmc_holders holders = {0};
    struct pmc_pmcinfo *info;
    int row_count = pmc_npmc(cpu);
    if (row_count < 0 || pmc_pmcinfo(cpu, &info) != 0)
        return holders;
    for (int i = 0; i < row_count; i++) {
        const struct pmc_info *row = &info->pm_pmcs[i];
        bool general = is_general(row->pm_class);
        if ((!general && row->pm_class != PMC_CLASS_IAF) || !is_held(row, whole_cpu))
            continue;
        int counter = i - driver->first_row;
        if (general && counter >= 0 && counter < MAX_COUNTERS)
            holders.general |= UINT32_C(1) << counter;
        holders.any = true;
        if (row->pm_ownerpid > 0)
            holders.pid = row->pm_ownerpid;
    }
    free(info);
    return holders;
}
