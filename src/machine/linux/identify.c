/* Identifies the CPUs from /proc/cpuinfo and sysfs. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/file.h"
#include "misstop/platform.h"
#include "sysfs.h"

struct cpuinfo {
    struct machine *machine;
    struct identity identity;
    enum guest_flag guest;
};

static bool has_word(const char *list, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = list; (at = strstr(at, word)); at += length)
        if ((at == list || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

static void set_vendor(struct identity *identity, const char *vendor)
{
    text_copy(identity->vendor, sizeof identity->vendor, vendor);
}

/* As in "2.2 (pvr 004e 1202)". */
static void take_power_revision(struct identity *identity, const char *value)
{
    const char *pvr = strstr(value, "(pvr ");
    if (pvr) {
        set_vendor(identity, "power");
        identity->model = (unsigned)strtoul(pvr + strlen("(pvr "), NULL, 16);
    }
}

static void take_field(struct cpuinfo *info, const char *key, const char *value)
{
    struct identity *identity = &info->identity;
    unsigned number = (unsigned)strtoul(value, NULL, 0);
    if (strcmp(key, "vendor_id") == 0) {
        set_vendor(identity, value);
    } else if (strcmp(key, "cpu family") == 0) {
        identity->family = number;
    } else if (strcmp(key, "CPU implementer") == 0) {
        set_vendor(identity, "arm");
        identity->family = number;
    } else if (strcmp(key, "model") == 0 || strcmp(key, "CPU part") == 0) {
        identity->model = number;
    } else if (strcmp(key, "stepping") == 0) {
        identity->stepping = number;
    } else if (strcmp(key, "model name") == 0 || strcmp(key, "cpu") == 0) {
        text_copy(info->machine->model, sizeof info->machine->model, value);
    } else if (strcmp(key, "revision") == 0) {
        take_power_revision(identity, value);
    } else if (strcmp(key, "pmu") == 0) {
        set_vendor(identity, "sparc");
        text_copy(identity->variant, sizeof identity->variant, value);
    } else if (strcmp(key, "flags") == 0) {
        info->guest = has_word(value, "hypervisor") ? GUEST_FLAG_SET : GUEST_FLAG_CLEAR;
    }
}

/* Only the first CPU's paragraph is read, since on x86 the kernel may ask each CPU for its frequency as the file is
 * read. */
static void read_cpuinfo(struct cpuinfo *info)
{
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file)
        return;
    char *line = NULL;
    size_t room = 0;
    while (getline(&line, &room, file) > 0) {
        if (line[0] == '\n' && info->identity.vendor[0])
            break;
        char *colon = strchr(line, ':');
        if (colon) {
            *colon = '\0';
            take_field(info, text_trim(line), text_trim(colon + 1));
        }
    }
    free(line);
    fclose(file);
}

/* The cores of an Arm machine may differ, even under one PMU. */
static void read_midr(int cpu, struct identity *identity)
{
    char *text = file_value(SYSFS_CPU "/cpu%d/regs/identification/midr_el1", cpu);
    uint64_t midr;
    if (text && text_to_u64(text, &midr)) {
        identity->family = (midr >> 24) & 0xff;
        identity->model = (midr >> 4) & 0xfff;
    }
    free(text);
}

static void mark_isolated(struct machine *machine, const char *file)
{
    struct cpulist list;
    if (sysfs_cpulist(SYSFS_CPU, file, &list))
        for (int i = 0; i < machine->cpu_count; i++)
            machine->cpus[i].isolated |= cpulist_has(&list, machine->cpus[i].id);
}

/* Threads that Linux has taken offline, at boot or later, keep their share of the counters: only the firmware's switch
 * hands it over, and then the file says "notsupported". The kinds of a hybrid part, whose PMUs have other names than
 * "cpu", have the same counters either way, and some of them have no threads. */
static void find_offline_threads(const struct machine *machine, struct core_kind *kinds)
{
    char *control = file_value(SYSFS_CPU "/smt/control");
    bool has_threads = control && *control && has_word("on off forceoff", control);
    for (int i = 0; i < machine->cpu_count; i++)
        kinds[i].smt = has_threads && strcmp(kinds[i].pmu, "cpu") == 0;
    free(control);
}

void platform_identify(struct machine *machine, struct core_kind *kinds)
{
    struct cpuinfo info = {.machine = machine};
    read_cpuinfo(&info);
    bool arm = strcmp(info.identity.vendor, "arm") == 0;
    for (int i = 0; i < machine->cpu_count; i++) {
        kinds[i].identity = info.identity;
        kinds[i].pmu_type = -1;
        if (arm)
            read_midr(machine->cpus[i].id, &kinds[i].identity);
    }
    if (arm) /* Linux gives no name, or only the architecture's */
        machine->model[0] = '\0';
    else if (!machine->model[0])
        text_copy(machine->model, sizeof machine->model, "unknown processor");
    sysfs_find_pmus(machine, kinds);
    find_offline_threads(machine, kinds);
    machine->lacks_cpu_times = proc_stat_is_a_containers(machine);
    sysfs_name_hypervisor(machine, info.guest);
    mark_isolated(machine, "isolated");
    mark_isolated(machine, "nohz_full");
}
