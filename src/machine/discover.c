/* Builds the machine from hwloc's topology and what the platform knows. */
#include <errno.h>
#include <hwloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "misstop/alloc.h"
#include "misstop/machine.h"
#include "misstop/platform.h"

#define PLUGINS_VARIABLE "HWLOC_PLUGINS_PATH"

/* hwloc's plugins bring in XML, PCI and GPU libraries that we have no use for, and only the environment turns them off.
 * The environment cannot be changed when a CPU comes online, since other threads are running by then. But hwloc looks
 * for plugins only when no other topology exists, so the first call makes an empty one and keeps it until exit. */
static int init_without_plugins(hwloc_topology_t *topology)
{
    static hwloc_topology_t kept;
    if (kept)
        return hwloc_topology_init(topology);
    char *saved = NULL;
    xreplace(&saved, getenv(PLUGINS_VARIABLE));
    setenv(PLUGINS_VARIABLE, "/dev/null", 1);
    int result = hwloc_topology_init(&kept);
    if (saved)
        setenv(PLUGINS_VARIABLE, saved, 1);
    else
        unsetenv(PLUGINS_VARIABLE);
    free(saved);
    return result ? result : hwloc_topology_init(topology);
}

static bool load_topology(hwloc_topology_t *topology, struct error *error)
{
    unsigned long flags = HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED;
#if HWLOC_API_VERSION >= 0x00020500 && defined(__linux__)
    /* Elsewhere hwloc learns the caches only by visiting each CPU. */
    flags |= HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING;
#endif
#if HWLOC_API_VERSION >= 0x00020800
    flags |= HWLOC_TOPOLOGY_FLAG_NO_DISTANCES | HWLOC_TOPOLOGY_FLAG_NO_MEMATTRS | HWLOC_TOPOLOGY_FLAG_NO_CPUKINDS;
#endif
    if (init_without_plugins(topology))
        return FAIL(error, EXIT_FAILED, "cannot start hwloc: %s", strerror(errno));
    if (hwloc_topology_set_flags(*topology, flags) == 0 && hwloc_topology_load(*topology) == 0)
        return true;
    error_set(error, EXIT_FAILED, "hwloc cannot read the CPU topology: %s; 'lstopo' may say why", strerror(errno));
    hwloc_topology_destroy(*topology);
    return false;
}

static struct machine *machine_of_present_cpus(hwloc_topology_t topology)
{
    struct cpulist present = {{0}};
    platform_present_cpus(&present);
    for (hwloc_obj_t unit = NULL; (unit = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, unit));)
        cpulist_add(&present, (int)unit->os_index);
    struct machine *machine = machine_new(cpulist_count(&present));
    for (int id = 0, i = 0; i < machine->cpu_count; id++)
        if (cpulist_has(&present, id))
            machine->cpus[i++].id = id;
    return machine;
}

/* The nearest node with CPUs: memory-only nodes hang higher up, or later. */
static int node_of(hwloc_obj_t object)
{
    while (object && !object->memory_arity)
        object = object->parent;
    while (object && object->type != HWLOC_OBJ_NUMANODE)
        object = object->memory_first_child;
    return object && object->os_index != HWLOC_UNKNOWN_INDEX ? (int)object->os_index : 0;
}

static void place_cpu(hwloc_topology_t topology, hwloc_obj_t unit, struct cpu *cpu, struct core_kind *kind)
{
    static const hwloc_obj_type_t types[CACHE_LEVELS] = {HWLOC_OBJ_L1CACHE, HWLOC_OBJ_L2CACHE, HWLOC_OBJ_L3CACHE};
    hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, unit);
    hwloc_obj_t socket = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_PACKAGE, unit), caches[CACHE_LEVELS];
    for (int level = 0; level < CACHE_LEVELS; level++) {
        caches[level] = hwloc_get_ancestor_obj_by_type(topology, types[level], unit);
        kind->cache_bytes[level] = cpu->cache_bytes[level] = caches[level] ? caches[level]->attr->cache.size : 0;
    }
    cpu->core = core ? hwloc_bitmap_first(core->cpuset) : cpu->id;
    cpu->l3 = caches[CACHE_L3] ? hwloc_bitmap_first(caches[CACHE_L3]->cpuset) : NOWHERE;
    cpu->socket = socket ? hwloc_bitmap_first(socket->cpuset) : 0;
    cpu->node = node_of(unit);
    kind->smt |= core && hwloc_bitmap_weight(core->cpuset) > 1;
    kind->lacks_l3 = caches[CACHE_L2] && !caches[CACHE_L3];
}

/* Takes over what `kind` owns if it is a new one. */
static int adopt_kind(struct machine *machine, struct core_kind *kind)
{
    int index = machine_find_kind(machine, kind);
    if (index != NOWHERE) {
        machine->kinds[index].smt |= kind->smt;
        for (int level = 0; level < CACHE_LEVELS; level++)
            if (machine->kinds[index].cache_bytes[level] != kind->cache_bytes[level])
                machine->kinds[index].cache_bytes[level] = 0;
    } else if (machine->kind_count < MAX_KINDS) {
        index = machine->kind_count++;
        machine->kinds[index] = *kind;
        kind->advertised = NULL;
    }
    return index;
}

static void place_cpus(hwloc_topology_t topology, struct machine *machine)
{
    struct core_kind *kinds = xcalloc((size_t)machine->cpu_count, sizeof *kinds);
    platform_identify(machine, kinds);
    for (hwloc_obj_t unit = NULL; (unit = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, unit));) {
        const struct cpu *cpu = machine_cpu(machine, (int)unit->os_index);
        if (cpu)
            place_cpu(topology, unit, &machine->cpus[cpu - machine->cpus], &kinds[cpu - machine->cpus]);
    }
    for (int i = 0; i < machine->cpu_count; i++) {
        if (machine->cpus[i].core != NOWHERE)
            machine->cpus[i].kind = adopt_kind(machine, &kinds[i]);
        free(kinds[i].advertised);
    }
    free(kinds);
}

struct machine *machine_discover(struct error *error)
{
    hwloc_topology_t topology;
    if (!load_topology(&topology, error))
        return NULL;
    struct machine *machine = machine_of_present_cpus(topology);
    place_cpus(topology, machine);
    hwloc_topology_destroy(topology);
    machine_number(machine);
    if (gethostname(machine->host, sizeof machine->host - 1) != 0)
        machine->host[0] = '\0';
    if (!machine->model[0] && strcmp(machine->kinds[0].identity.vendor, "arm") == 0)
        machine_name_arm_cores(machine);
    if (machine->kind_count)
        return machine;
    machine_release(machine);
    error_set(error, EXIT_FAILED, "hwloc finds no CPU; 'lstopo' may say why");
    return NULL;
}
