/* The machine as FreeBSD describes it. Its CPUs never go offline, and none is isolated. */
#include "misstop/platform.h"

#include <sys/types.h>

#include <sys/cpuset.h>
#include <sys/resource.h>
#include <sys/sysctl.h>
#include <sys/time.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if defined(__x86_64__) || defined(__i386__)
#include <machine/cpufunc.h>
#define HAVE_CPUID 1
#endif

#include "misstop/alloc.h"
#include "misstop/clock.h"
#include "misstop/sysctl.h"

bool sysctl_text(const char *name, char *text, size_t room)
{
    size_t length = room - 1;
    bool found = sysctlbyname(name, text, &length, NULL, 0) == 0;
    text[found ? length : 0] = '\0';
    return found;
}

int sysctl_number(const char *name, int fallback)
{
    int value = 0;
    size_t length = sizeof value;
    return sysctlbyname(name, &value, &length, NULL, 0) == 0 && length == sizeof value ? value : fallback;
}

void platform_present_cpus(struct cpulist *present)
{
    (void)present;
}

static unsigned next_field(char **rest, int base)
{
    const char *field = text_next_word(rest, "-");
    return field ? (unsigned)strtoul(field, NULL, base) : 0;
}

/* VENDOR-family-model[-stepping] on x86, the family alone in decimal; the MIDR of CPU 0 on arm64. The variable exists
 * only while hwpmc is loaded. */
static struct core_kind kind_from_driver(void)
{
    struct core_kind kind = {0};
    char text[128];
    sysctl_text("kern.hwpmc.cpuid", text, sizeof text);
    if (strncmp(text, "0x", 2) == 0) {
        unsigned long long midr = strtoull(text, NULL, 16);
        kind.identity = (struct identity){.vendor = "arm", .family = (midr >> 24) & 0xff, .model = (midr >> 4) & 0xfff};
        text_copy(kind.pmu, sizeof kind.pmu, "armv8_pmuv3");
    } else if (text[0] != '-' && strchr(text, '-')) {
        char *rest = text;
        text_copy(kind.identity.vendor, sizeof kind.identity.vendor, text_next_word(&rest, "-"));
        kind.identity.family = next_field(&rest, 10);
        kind.identity.model = next_field(&rest, 16);
        kind.identity.stepping = next_field(&rest, 16);
        text_copy(kind.pmu, sizeof kind.pmu, "cpu");
    }
    return kind;
}

#ifdef HAVE_CPUID
enum { LEAF_FEATURES = 7, HYBRID_BIT = 15, LEAF_CORE_TYPE = 0x1a, TYPE_ATOM = 0x20, TYPE_CORE = 0x40 };

static bool is_hybrid(void)
{
    u_int registers[4];
    cpuid_count(0, 0, registers);
    if (registers[0] < LEAF_CORE_TYPE)
        return false;
    cpuid_count(LEAF_FEATURES, 0, registers);
    return (registers[3] >> HYBRID_BIT) & 1;
}

/* A core that cannot be asked gets a name that no profile of either kind matches. */
static const char *hybrid_pmu(int cpu)
{
    u_int registers[4] = {0};
    if (platform_pin_thread(cpu) == 0)
        cpuid_count(LEAF_CORE_TYPE, 0, registers);
    u_int type = registers[0] >> 24;
    return type == TYPE_CORE ? "cpu_core" : type == TYPE_ATOM ? "cpu_atom" : "cpu_unknown";
}

/* hwpmc takes all cores to be alike, so each has to be asked. Profiles know the kinds by Linux's names. */
static void tell_hybrid_cores_apart(const struct machine *machine, struct core_kind *kinds)
{
    if (strcmp(kinds[0].identity.vendor, "GenuineIntel") != 0 || !is_hybrid())
        return;
    cpuset_t before;
    bool can_return = cpuset_getaffinity(CPU_LEVEL_WHICH, CPU_WHICH_TID, -1, sizeof before, &before) == 0;
    for (int i = 0; i < machine->cpu_count; i++)
        text_copy(kinds[i].pmu, sizeof kinds[i].pmu, hybrid_pmu(can_return ? machine->cpus[i].id : NOWHERE));
    if (can_return)
        cpuset_setaffinity(CPU_LEVEL_WHICH, CPU_WHICH_TID, -1, sizeof before, &before);
}
#endif

/* hwpmc offers the L3's counters on every AMD CPU, although only Zen has them, and a guest never does. */
static bool has_l3_counters(const struct machine *machine, const struct identity *identity)
{
    bool amd = strcmp(identity->vendor, "AuthenticAMD") == 0 || strcmp(identity->vendor, "HygonGenuine") == 0;
    return amd && identity->family >= 0x17 && !machine->hypervisor[0];
}

static void name_hypervisor(struct machine *machine)
{
    static const char *const names[][2] = {
        {"none", ""},
        {"hv", HYPERVISOR_HYPER_V},
        {"parallels", HYPERVISOR_PARALLELS},
        {"vbox", HYPERVISOR_VIRTUALBOX},
        {"vmware", HYPERVISOR_VMWARE},
        {"xen", HYPERVISOR_XEN},
    };
    sysctl_text("kern.vm_guest", machine->hypervisor, sizeof machine->hypervisor);
    for (int i = 0; i < COUNT_OF(names); i++)
        if (strcmp(machine->hypervisor, names[i][0]) == 0)
            text_copy(machine->hypervisor, sizeof machine->hypervisor, names[i][1]);
}

void platform_identify(struct machine *machine, struct core_kind *kinds)
{
    char model[256];
    sysctl_text("hw.model", model, sizeof model);
    text_copy(machine->model, sizeof machine->model, text_trim(model));
    machine->lacks_steal = true;
    name_hypervisor(machine);

    struct core_kind kind = kind_from_driver();
    for (int i = 0; i < machine->cpu_count; i++) {
        kinds[i].identity = kind.identity;
        text_copy(kinds[i].pmu, sizeof kinds[i].pmu, kind.pmu);
    }
#ifdef HAVE_CPUID
    tell_hybrid_cores_apart(machine, kinds);
#endif
    if (has_l3_counters(machine, &kind.identity))
        machine_add_shared_pmu(machine, "amd_l3", 0);
}

/* The period of the clock that samples what each CPU is doing; 0 if it is unknown. */
static uint64_t statistics_tick_ns(void)
{
    struct clockinfo clocks;
    size_t length = sizeof clocks;
    if (sysctlbyname("kern.clockrate", &clocks, &length, NULL, 0) != 0)
        return 0;
    int rate = clocks.stathz > 0 ? clocks.stathz : clocks.hz;
    return rate > 0 ? (uint64_t)(NS_PER_S / rate) : 0;
}

/* CPUSTATES tick counts for each CPU number below *cpu_count. To be freed. */
static unsigned long *read_ticks(int *cpu_count)
{
    size_t length = 0;
    *cpu_count = 0;
    if (sysctlbyname("kern.cp_times", NULL, &length, NULL, 0) != 0)
        return NULL;
    unsigned long *ticks = xcalloc(length / sizeof *ticks + 1, sizeof *ticks);
    if (sysctlbyname("kern.cp_times", ticks, &length, NULL, 0) == 0)
        *cpu_count = (int)(length / (CPUSTATES * sizeof *ticks));
    return ticks;
}

void platform_cpu_states(const struct machine *machine, struct cpu_state *states)
{
    int known;
    unsigned long *all_ticks = read_ticks(&known);
    uint64_t tick_ns = statistics_tick_ns();
    for (int i = 0; i < machine->cpu_count; i++) {
        struct cpu_state *state = &states[i];
        *state = (struct cpu_state){.online = true};
        if (!all_ticks || machine->cpus[i].id >= known)
            continue;
        const unsigned long *ticks = all_ticks + machine->cpus[i].id * CPUSTATES;
        state->user_ns = ticks[CP_USER] * tick_ns + ticks[CP_NICE] * tick_ns;
        state->kernel_ns = ticks[CP_SYS] * tick_ns + ticks[CP_INTR] * tick_ns;
        state->total_ns = state->user_ns + state->kernel_ns + ticks[CP_IDLE] * tick_ns;
    }
    free(all_ticks);
}

void platform_avoid_isolated(const struct machine *machine)
{
    (void)machine;
}

int platform_pin_thread(int cpu)
{
    if (cpu < 0 || cpu >= CPU_SETSIZE)
        return EINVAL;
    cpuset_t only;
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    return cpuset_setaffinity(CPU_LEVEL_WHICH, CPU_WHICH_TID, -1, sizeof only, &only) == 0 ? 0 : errno;
}
