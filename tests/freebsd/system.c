/* A stand-in for FreeBSD's sysctl, CPU sets and CPUID. */
#include "stand_in.h"

#include <errno.h>
#include <machine/cpufunc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/cpuset.h>
#include <sys/sysctl.h>
#include <time.h>
#include <unistd.h>

enum { STATISTICS_HZ = 127, MAX_MODELLED_CPUS = 64 };

static json_t *machine;
static _Thread_local int pinned_cpu;

__attribute__((constructor)) static void load_model(void)
{
    const char *path = getenv("FREEBSD_MODEL");
    if (!path || !(machine = json_load_file(path, 0, NULL)))
        breach("$FREEBSD_MODEL names no model");
}

json_t *model(const char *key)
{
    return json_object_get(machine, key);
}

json_t *modelled_cpu(int cpu)
{
    return json_array_get(model("cpus"), (size_t)cpu);
}

int64_t integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

double seconds_since_boot(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int current_cpu(void)
{
    return pinned_cpu;
}

void breach(const char *what)
{
    fprintf(stderr, "stand-in: %s\n", what);
    _exit(70);
}

int fail_with(int error)
{
    errno = error;
    return -1;
}

static int answer(const void *value, size_t size, void *out, size_t *room)
{
    if (out && *room < size)
        return fail_with(ENOMEM);
    if (out)
        memcpy(out, value, size);
    *room = size;
    return 0;
}

static int answer_cp_times(void *out, size_t *room)
{
    long ticks[MAX_MODELLED_CPUS][CPUSTATES];
    double total = seconds_since_boot() * STATISTICS_HZ;
    size_t cpu = 0;
    for (; cpu < json_array_size(model("cpus")) && cpu < MAX_MODELLED_CPUS; cpu++) {
        double busy = json_number_value(json_object_get(modelled_cpu((int)cpu), "busy"));
        const double shares[CPUSTATES] = {busy * 0.6, busy * 0.2, busy * 0.1, busy * 0.1, 1 - busy};
        for (int state = 0; state < CPUSTATES; state++)
            ticks[cpu][state] = (long)(total * shares[state]);
    }
    return answer(ticks, cpu * sizeof ticks[0], out, room);
}

int sysctlbyname(const char *name, void *old, size_t *old_length, const void *fresh, size_t fresh_length)
{
    if (fresh || fresh_length)
        breach("a sysctl was written");
    if (strcmp(name, "kern.cp_times") == 0)
        return answer_cp_times(old, old_length);
    if (strcmp(name, "kern.clockrate") == 0)
        return answer(&(struct clockinfo){.hz = 1000, .stathz = STATISTICS_HZ}, sizeof(struct clockinfo), old,
                      old_length);
    const json_t *value = json_object_get(model("sysctl"), name);
    if (json_is_string(value))
        return answer(json_string_value(value), json_string_length(value) + 1, old, old_length);
    if (json_is_integer(value))
        return answer(&(int){(int)json_integer_value(value)}, sizeof(int), old, old_length);
    return fail_with(ENOENT);
}

int cpuset_getaffinity(int level, int which, long id, size_t size, cpuset_t *set)
{
    if (level != CPU_LEVEL_WHICH || which != CPU_WHICH_TID || id != -1 || size != sizeof *set)
        return fail_with(EINVAL);
    CPU_ZERO(set);
    for (int cpu = 0; modelled_cpu(cpu); cpu++)
        if (!integer(modelled_cpu(cpu), "forbidden"))
            CPU_SET(cpu, set);
    return 0;
}

int cpuset_setaffinity(int level, int which, long id, size_t size, const cpuset_t *set)
{
    cpuset_t permitted;
    if (cpuset_getaffinity(level, which, id, size, &permitted) != 0)
        return -1;
    for (int cpu = 0; modelled_cpu(cpu); cpu++) {
        if (CPU_ISSET(cpu, set) && CPU_ISSET(cpu, &permitted)) {
            pinned_cpu = cpu;
            return 0;
        }
    }
    return fail_with(EDEADLK);
}

void cpuid_count(unsigned leaf, unsigned subleaf, unsigned *registers)
{
    unsigned core_type = (unsigned)integer(modelled_cpu(pinned_cpu), "core_type");
    memset(registers, 0, 4 * sizeof *registers);
    if (leaf == 0)
        registers[0] = 0x20;
    else if (leaf == 7 && subleaf == 0)
        registers[3] = core_type ? 1U << 15 : 0;
    else if (leaf == 0x1a)
        registers[0] = core_type << 24 | 1;
}
