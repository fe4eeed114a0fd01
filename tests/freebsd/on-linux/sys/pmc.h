/* As much of FreeBSD's <sys/pmc.h> for amd64 as it takes to run the hwpmc source on Linux. The cross-compilation
 * uses the real one. */
#ifndef STAND_IN_SYS_PMC_H
#define STAND_IN_SYS_PMC_H

#include <stdint.h>
#include <sys/types.h>

typedef uint32_t pmc_id_t;
typedef uint64_t pmc_value_t;

enum pmc_cputype { PMC_CPU_GENERIC = 0x400 };
enum pmc_class {
    PMC_CLASS_TSC = 0,
    PMC_CLASS_K8 = 2,
    PMC_CLASS_IAF = 6,
    PMC_CLASS_IAP = 7,
    PMC_CLASS_UCP = 9,
    PMC_CLASS_SOFT = 15,
    PMC_CLASS_ARMV8 = 17,
};
enum pmc_mode { PMC_MODE_SC = 1, PMC_MODE_TC = 3 };
enum pmc_disp { PMC_DISP_STANDALONE, PMC_DISP_FREE, PMC_DISP_THREAD };
enum { PMC_AMD_SUB_CLASS_CORE, PMC_AMD_SUB_CLASS_L3_CACHE };

#define PMC_CLASS_MAX 8
#define PMC_CPU_ANY (~0)
#define AMD_PMC_EVENTMASK 0xf000000ff
#define PMC_ID_TO_ROWINDEX(id) ((id) % 256)
#define PMC_ID_TO_CLASS(id) ((id) / 256 % 256)

struct pmc_classinfo {
    enum pmc_class pm_class;
    uint32_t pm_width, pm_num;
};

struct pmc_info {
    enum pmc_class pm_class;
    int pm_enabled;
    enum pmc_disp pm_rowdisp;
    pid_t pm_ownerpid;
};

struct pmc_md_amd_op_pmcallocate {
    uint64_t pm_amd_config;
    uint32_t pm_amd_sub_class;
};

struct pmc_md_iap_op_pmcallocate {
    uint64_t pm_iap_config, pm_iap_rsp;
};

struct pmc_op_pmcallocate {
    enum pmc_class pm_class;
    union {
        struct pmc_md_amd_op_pmcallocate pm_amd;
        struct pmc_md_iap_op_pmcallocate pm_iap;
    } pm_md;
};

#endif
