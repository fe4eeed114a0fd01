/* What the files that describe a Linux machine from sysfs and procfs have in common. */
#ifndef MISSTOP_MACHINE_SYSFS_H
#define MISSTOP_MACHINE_SYSFS_H

#include "misstop/machine.h"

#define SYSFS_CPU "/sys/devices/system/cpu"

bool sysfs_cpulist(const char *folder, const char *name, struct cpulist *list);

/* Whether /proc/stat lists other CPUs than those that the kernel has online. */
bool proc_stat_is_a_containers(const struct machine *machine);

/* Gives each CPU's kind its PMU, and the machine its shared ones. */
void sysfs_find_pmus(struct machine *machine, struct core_kind *kinds);

/* 0 if it cannot be measured: off x86, or without the right to count in kernel mode. It takes a millisecond. */
uint32_t sysfs_tsc_khz(void);

/* The "hypervisor" flag of /proc/cpuinfo, which only x86 has. */
enum guest_flag { GUEST_FLAG_ABSENT, GUEST_FLAG_CLEAR, GUEST_FLAG_SET };

/* Sets machine->hypervisor if this is a guest. It reads local files only, never a cloud's metadata service. */
void sysfs_name_hypervisor(struct machine *machine, enum guest_flag flag);

#endif
