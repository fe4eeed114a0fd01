/* The machine on a Unix of which we know nothing beyond POSIX and hwloc. */
#include "misstop/platform.h"

#include <errno.h>
#include <sys/utsname.h>

void platform_present_cpus(struct cpulist *present)
{
    (void)present;
}

void platform_identify(struct machine *machine, struct core_kind *kinds)
{
    (void)kinds;
    struct utsname system;
    if (uname(&system) >= 0)
        text_copy(machine->model, sizeof machine->model, system.machine);
}

void platform_cpu_states(const struct machine *machine, struct cpu_state *states)
{
    for (int i = 0; i < machine->cpu_count; i++)
        states[i] = (struct cpu_state){.online = true};
}

void platform_avoid_isolated(const struct machine *machine)
{
    (void)machine;
}

int platform_pin_thread(int cpu)
{
    (void)cpu;
    return ENOSYS;
}
