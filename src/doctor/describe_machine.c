/* The doctor's lines about the CPU, its caches and nodes, and the hypervisor. */
#include <stdio.h>
#include <string.h>

#include "examine.h"

void identity_format(const struct identity *identity, struct text *out)
{
    text_add_clean(out, identity->vendor[0] ? identity->vendor : "unknown vendor", -1, true);
    if (strcmp(identity->vendor, "arm") == 0) {
        text_add(out, " implementer %#x part %#x", identity->family, identity->model);
    } else if (identity->variant[0]) {
        text_add(out, " ");
        text_add_clean(out, identity->variant, -1, true);
    } else {
        text_add(out, " family %u model %#x stepping %u", identity->family, identity->model, identity->stepping);
    }
}

/* The least size above `after` that some CPU has at this level, or 0, and the CPUs that have it. */
static uint64_t next_cache_size(const struct machine *machine, int level, uint64_t after, struct cpulist *cpus)
{
    uint64_t least = 0;
    for (int i = 0; i < machine->cpu_count; i++) {
        uint64_t bytes = machine->cpus[i].cache_bytes[level];
        if (bytes > after && (!least || bytes < least))
            least = bytes;
    }
    *cpus = (struct cpulist){{0}};
    for (int i = 0; i < machine->cpu_count; i++)
        if (machine->cpus[i].cache_bytes[level] == least)
            cpulist_add(cpus, machine->cpus[i].id);
    return least;
}

static int placed_cpus(const struct machine *machine)
{
    int count = 0;
    for (int i = 0; i < machine->cpu_count; i++)
        count += machine->cpus[i].core != NOWHERE;
    return count;
}

static void describe_cache(const struct machine *machine, int level, struct text *report)
{
    struct text sizes = {0};
    struct cpulist cpus;
    for (uint64_t bytes = 0; (bytes = next_cache_size(machine, level, bytes, &cpus));) {
        double kib = (double)bytes / 1024;
        text_add(&sizes, "%s%g %s", sizes.length ? "; " : "", kib < 1024 ? kib : kib / 1024,
                 kib < 1024 ? "KiB" : "MiB");
        if (cpulist_count(&cpus) < placed_cpus(machine)) {
            text_add(&sizes, " for CPU%s ", plural(cpulist_count(&cpus)));
            cpulist_format(&cpus, &sizes);
        }
    }
    bool lacks = level == CACHE_L3;
    for (int kind = 0; kind < machine->kind_count; kind++)
        lacks = lacks && machine->kinds[kind].lacks_l3;
    char label[16];
    (void)snprintf(label, sizeof label, "  %s", depth_names[level]);
    doctor_line(report, label, "%s", sizes.length ? sizes.data : lacks ? "none" : "size unknown");
    text_free(&sizes);
}

static void describe_nodes(const struct machine *machine, struct text *report)
{
    int last_node = NOWHERE;
    for (int i = 0; i < machine->cpu_count; i++)
        if (machine->cpus[i].node > last_node)
            last_node = machine->cpus[i].node;
    for (int node = 0; node <= last_node; node++) {
        struct cpulist cpus = {{0}};
        for (int i = 0; i < machine->cpu_count; i++)
            if (machine->cpus[i].node == node)
                cpulist_add(&cpus, machine->cpus[i].id);
        if (!cpulist_count(&cpus))
            continue;
        struct text list = {0};
        cpulist_format(&cpus, &list);
        char label[32];
        (void)snprintf(label, sizeof label, "  node %d", node);
        doctor_line(report, label, "CPU%s %s", plural(cpulist_count(&cpus)), text_string(&list));
        text_free(&list);
    }
}

static void describe_isolation(const struct machine *machine, struct text *report)
{
    struct cpulist isolated = {{0}};
    for (int i = 0; i < machine->cpu_count; i++)
        if (machine->cpus[i].isolated)
            cpulist_add(&isolated, machine->cpus[i].id);
    struct text list = {0};
    cpulist_format(&isolated, &list);
    if (list.length)
        doctor_line(report, "isolated", "%s: not counted unless -C names them", list.data);
    text_free(&list);
}

void describe_machine(const struct machine *machine, struct text *report)
{
    doctor_line(report, "CPU", "%s", machine->model[0] ? machine->model : "unnamed");
    doctor_line(report, "topology", "%d CPU%s, %d core%s, %d L3%s, %d socket%s", machine->cpu_count,
                plural(machine->cpu_count), machine->core_count, plural(machine->core_count), machine->l3_count,
                plural(machine->l3_count), machine->socket_count, plural(machine->socket_count));
    for (int level = 0; level < CACHE_LEVELS; level++)
        describe_cache(machine, level, report);
    describe_nodes(machine, report);
    if (machine->hypervisor[0])
        doctor_line(report, "hypervisor",
                    "%s. The topology is only what the hypervisor reports: other guests may share these cores "
                    "and caches.",
                    machine->hypervisor);
    else
        doctor_line(report, "hypervisor", "none found");
    describe_isolation(machine, report);
}
