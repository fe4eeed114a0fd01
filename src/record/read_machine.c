#include <limits.h>

#include "format.h"
#include "read.h"

static void read_kind(struct field from, struct core_kind *kind)
{
    struct identity *identity = &kind->identity;
    field_copy(field_member(from, "vendor"), identity->vendor, sizeof identity->vendor);
    identity->family = (unsigned)field_integer(field_member(from, "family"), 0, UINT_MAX);
    identity->model = (unsigned)field_integer(field_member(from, "model"), 0, UINT_MAX);
    identity->stepping = (unsigned)field_integer(field_member(from, "stepping"), 0, UINT_MAX);
    field_copy(field_member(from, "variant"), identity->variant, sizeof identity->variant);
    field_copy(field_member(from, "pmu"), kind->pmu, sizeof kind->pmu);
    kind->smt = field_flag(field_member(from, "smt"));
    kind->lacks_l3 = field_flag(field_member(from, "lacks_l3"));
    for (int level = 0; level < CACHE_LEVELS; level++)
        kind->cache_bytes[level] = field_count(field_member(from, cache_level_names[level]));
}

/* Cores, L3s and sockets are numbered without gaps, so there are no more of them than CPUs. */
static int read_place(struct field cpu, const char *key, const struct machine *machine, int *count)
{
    int place = field_integer_or(field_member(cpu, key), 0, machine->cpu_count - 1, NOWHERE);
    if (place >= *count)
        *count = place + 1;
    return place;
}

static void read_cpu(struct field from, struct machine *machine, int index)
{
    struct cpu *cpu = &machine->cpus[index];
    cpu->id = (int)field_integer(field_member(from, "id"), index ? cpu[-1].id + 1 : 0, MAX_CPUS - 1);
    cpu->kind = field_integer_or(field_member(from, "kind"), 0, machine->kind_count - 1, NOWHERE);
    cpu->core = read_place(from, "core", machine, &machine->core_count);
    cpu->l3 = read_place(from, "l3", machine, &machine->l3_count);
    cpu->socket = read_place(from, "socket", machine, &machine->socket_count);
    cpu->node = field_integer_or(field_member(from, "node"), 0, MAX_CPUS - 1, NOWHERE);
    cpu->isolated = field_flag(field_member(from, "isolated"));
}

struct machine *read_machine(struct field from)
{
    struct field cpus = field_member(from, "cpus");
    struct field kinds = field_member(from, "kinds");
    int cpu_count = field_length(cpus, 1, MAX_CPUS);
    int kind_count = field_length(kinds, 1, MAX_KINDS);
    if (from.check->failed)
        return NULL;
    struct machine *machine = machine_new(cpu_count);
    field_copy(field_member(from, "host"), machine->host, sizeof machine->host);
    field_copy(field_member(from, "model"), machine->model, sizeof machine->model);
    field_copy(field_member(from, "hypervisor"), machine->hypervisor, sizeof machine->hypervisor);
    machine->lacks_steal = field_flag(field_member(from, "lacks_steal"));
    machine->lacks_cpu_times = field_flag(field_member(from, "lacks_cpu_times"));
    machine->tsc_khz = (uint32_t)field_integer_or(field_member(from, "tsc_khz"), 0, INT_MAX, 0);
    machine->kind_count = kind_count;
    for (int i = 0; i < kind_count; i++)
        read_kind(field_item(kinds, i), &machine->kinds[i]);
    for (int i = 0; i < cpu_count; i++)
        read_cpu(field_item(cpus, i), machine, i);
    if (!from.check->failed)
        return machine;
    machine_release(machine);
    return NULL;
}
