/* The part of libpmc's interface that misstop uses, for compilers that have FreeBSD's kernel headers and no libpmc. */
#ifndef STAND_IN_PMC_H
#define STAND_IN_PMC_H

#include <sys/types.h>

#include <sys/pmc.h>

struct pmc_cpuinfo {
    enum pmc_cputype pm_cputype;
    uint32_t pm_ncpu, pm_npmc, pm_nclass;
    struct pmc_classinfo pm_classes[PMC_CLASS_MAX];
};

struct pmc_pmcinfo {
    int32_t pm_cpu;
    struct pmc_info pm_pmcs[];
};

int pmc_init(void);
int pmc_cpuinfo(const struct pmc_cpuinfo **info);
int pmc_npmc(int cpu);
int pmc_pmcinfo(int cpu, struct pmc_pmcinfo **info);
int pmc_pmu_enabled(void);
int pmc_pmu_pmcallocate(const char *name, struct pmc_op_pmcallocate *request); /* returns 0 or an errno */
int pmc_allocate(const char *spec, enum pmc_mode mode, uint32_t flags, int cpu, pmc_id_t *id, uint64_t count);
int pmc_width(pmc_id_t id, uint32_t *width);
int pmc_start(pmc_id_t id);
int pmc_read(pmc_id_t id, pmc_value_t *value);
int pmc_release(pmc_id_t id);

#endif
