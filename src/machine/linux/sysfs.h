#ifndef MISSTOP_MACHINE_SYSFS_H
#define MISSTOP_MACHINE_SYSFS_H

#include "misstop/machine.h"

#define SYSFS_CPU "/sys/devices/system/cpu"
#define SYSFS_PMUS "/sys/bus/event_source/devices"

bool sysfs_cpulist(const char *folder, const char *name, struct cpulist *list);

/* Gives each CPU's kind its PMU, and the machine its shared ones. */
void sysfs_find_pmus(struct machine *machine, struct core_kind *kinds);

#endif
