/* What each operating system supplies to the machine part. The build chooses one implementation. */
#ifndef MISSTOP_PLATFORM_H
#define MISSTOP_PLATFORM_H

#include <stdbool.h>

#include "misstop/machine.h"

/* Adds the CPUs that are present, online or not. It adds none where only hwloc can tell. */
void platform_present_cpus(struct cpulist *present);

/* Sets the model, hypervisor, shared PMUs and `isolated` flags, and for each CPU the identity, pmu, pmu_type
 * and advertised events in kinds[i], which goes with machine->cpus[i]. It sets `smt` there if it knows of threads that
 * hwloc cannot see. */
void platform_identify(struct machine *machine, struct core_kind *kinds);

/* Fills states[i] for machine->cpus[i]. */
void platform_cpu_states(const struct machine *machine, struct cpu_state *states);

/* Keeps the calling thread, and those it starts, off the isolated CPUs. */
void platform_avoid_isolated(const struct machine *machine);

/* Binds the calling thread to one CPU. Returns 0 or an errno. */
int platform_pin_thread(int cpu);

#endif
