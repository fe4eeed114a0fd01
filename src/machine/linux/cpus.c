/* Which CPUs Linux has, what they are doing, and where our threads may run. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "misstop/alloc.h"
#include "misstop/clock.h"
#include "misstop/file.h"
#include "misstop/platform.h"
#include "sysfs.h"

enum { STAT_LINE_BYTES = 224 };             /* a name and ten numbers of 20 digits */
enum { CPU_SETS = MAX_CPUS / CPU_SETSIZE }; /* one cpu_set_t holds only 1024 CPUs */
enum stat_field { USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, STEAL, STAT_FIELDS };

bool sysfs_cpulist(const char *folder, const char *name, struct cpulist *list)
{
    char *text = file_value("%s/%s", folder, name);
    bool ok = text && cpulist_parse(list, text);
    free(text);
    return ok;
}

void platform_present_cpus(struct cpulist *present)
{
    sysfs_cpulist(SYSFS_CPU, "present", present);
}

static void read_times(char *fields, struct cpu_state *state)
{
    uint64_t ns[STAT_FIELDS], tick_ns = (uint64_t)(NS_PER_S / sysconf(_SC_CLK_TCK));
    for (int i = 0; i < STAT_FIELDS; i++) {
        ns[i] = strtoull(fields, &fields, 10) * tick_ns;
        state->total_ns += ns[i];
    }
    state->user_ns = ns[USER] + ns[NICE];
    state->kernel_ns = ns[SYSTEM] + ns[IRQ] + ns[SOFTIRQ];
    state->steal_ns = ns[STEAL];
}

/* The file is kept open. That halves the cost of each read, and still works when descriptors have run out. */
static int stat_fd(void)
{
    static atomic_int kept = -1;
    if (kept < 0)
        kept = open("/proc/stat", O_RDONLY | O_CLOEXEC);
    return kept;
}

/* The whole lines that fit; those of the CPUs come first. To be freed. */
static char *read_stat_lines(int most)
{
    size_t room = (size_t)most * STAT_LINE_BYTES;
    char *lines = xrealloc(NULL, room + 1, 1);
    ssize_t length = pread(stat_fd(), lines, room, 0);
    while (length > 0 && lines[length - 1] != '\n')
        length--;
    lines[length > 0 ? length : 0] = '\0';
    return lines;
}

/* Returns the number of CPUs that have a line, which are those online. */
static int read_stat(const struct machine *machine, struct cpu_state *states)
{
    int found = 0;
    char *lines = read_stat_lines(machine->cpus[machine->cpu_count - 1].id + 2), *rest = lines;
    for (char *line; (line = text_next_word(&rest, "\n"));) {
        if (strncmp(line, "cpu", 3) != 0)
            break;
        const struct cpu *cpu = line[3] == ' ' ? NULL : machine_cpu(machine, (int)strtol(line + 3, &line, 10));
        if (cpu && !states[cpu - machine->cpus].online) {
            states[cpu - machine->cpus].online = true;
            read_times(line, &states[cpu - machine->cpus]);
            found++;
        }
    }
    free(lines);
    return found;
}

/* For a container, lxcfs leaves out the other CPUs, may number the rest from 0, and may show the container's share of
 * their time. It rewrites the list of online CPUs to match, but not that of the offline ones. */
bool proc_stat_is_a_containers(const struct machine *machine)
{
    struct cpulist offline, offline_after;
    if (!sysfs_cpulist(SYSFS_CPU, "offline", &offline))
        return false;
    struct cpu_state *states = xcalloc((size_t)machine->cpu_count, sizeof *states);
    read_stat(machine, states);
    bool differs = false;
    for (int i = 0; i < machine->cpu_count; i++)
        differs |= states[i].online == cpulist_has(&offline, machine->cpus[i].id);
    free(states);
    /* A CPU that comes or goes between the two reads makes them differ too. */
    return differs && sysfs_cpulist(SYSFS_CPU, "offline", &offline_after) &&
           memcmp(&offline, &offline_after, sizeof offline) == 0;
}

void platform_cpu_states(const struct machine *machine, struct cpu_state *states)
{
    memset(states, 0, (size_t)machine->cpu_count * sizeof *states);
    struct cpulist online;
    int listed = machine->lacks_cpu_times ? 0 : read_stat(machine, states);
    if (listed == machine->cpu_count || !sysfs_cpulist(SYSFS_CPU, "online", &online))
        return;
    /* Where /proc/stat is hidden or trimmed, a CPU with no line may be online all the same. */
    for (int i = 0; i < machine->cpu_count; i++)
        states[i].online = cpulist_has(&online, machine->cpus[i].id);
}

void platform_avoid_isolated(const struct machine *machine)
{
    cpu_set_t set[CPU_SETS] = {0};
    int allowed = sched_getaffinity(0, sizeof set, set) == 0 ? CPU_COUNT_S(sizeof set, set) : 0;
    for (int i = 0; i < machine->cpu_count; i++)
        if (machine->cpus[i].isolated)
            CPU_CLR_S((size_t)machine->cpus[i].id, sizeof set, set);
    /* If the user has bound us to isolated CPUs only, we stay on them. */
    if (CPU_COUNT_S(sizeof set, set) > 0 && CPU_COUNT_S(sizeof set, set) < allowed)
        sched_setaffinity(0, sizeof set, set);
}

int platform_pin_thread(int cpu)
{
    cpu_set_t set[CPU_SETS] = {0};
    CPU_SET_S((size_t)cpu, sizeof set, set);
    return sched_setaffinity(0, sizeof set, set) ? errno : 0;
}
