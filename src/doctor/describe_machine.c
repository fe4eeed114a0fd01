/* The doctor's lines about the CPU, its caches and nodes, and the hypervisor. */
#include <stdio.h>

#include "examine.h"

/* A property that sorts CPUs into sets; 0 where a CPU has none. */
typedef uint64_t cpu_property(const struct cpu *cpu, int level);

static uint64_t cache_bytes_of(const struct cpu *cpu, int level)
{
    return cpu->cache_bytes[level];
}

static uint64_t node_plus_one(const struct cpu *cpu, int level)
{
    (void)level;
    return cpu->node == NOWHERE ? 0 : (uint64_t)cpu->node + 1;
}

/* The least value above `after` that some CPU has, or 0, and the CPUs that have it. */
static uint64_t next_value(const struct machine *machine, cpu_property *property, int level, uint64_t after,
                           struct cpulist *cpus)
{
    uint64_t least = 0;
    for (int i = 0; i < machine->cpu_count; i++) {
        uint64_t value = property(&machine->cpus[i], level);
        if (value > after && (!least || value < least))
            least = value;
    }
    *cpus = (struct cpulist){{0}};
    for (int i = 0; i < machine->cpu_count; i++)
        if (property(&machine->cpus[i], level) == least)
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
    for (uint64_t bytes = 0; (bytes = next_value(machine, cache_bytes_of, level, bytes, &cpus));) {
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
    struct cpulist cpus;
    for (uint64_t number = 0; (number = next_value(machine, node_plus_one, 0, number, &cpus));) {
        struct text list = {0};
        cpulist_format(&cpus, &list);
        char label[32];
        (void)snprintf(label, sizeof label, "  node %d", (int)number - 1);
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
