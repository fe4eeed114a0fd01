#include "toy.h"

static const char profile_text[] = "[profile]\n"
                                   "counters = 4\n"
                                   "shared_counters = 2\n"
                                   "[events]\n"
                                   "E.CYCLES = 3\n"
                                   "E.INSTRUCTIONS = 4\n"
                                   "E.LOADS = 5\n"
                                   "E.MISS1 = 6\n"
                                   "E.MISS2 = 7\n"
                                   "E.MISS3 = 8\n"
                                   "E.STALLS = 9\n"
                                   "E.SHARED_ALL = 10 pmu=l3\n"
                                   "E.SHARED_MISS = 11 pmu=l3\n"
                                   "[quantities]\n"
                                   "cycles = E.CYCLES\n"
                                   "instructions = E.INSTRUCTIONS\n"
                                   "l1d_access = E.LOADS\n"
                                   "l1d_miss = E.MISS1\n"
                                   "l2_miss = E.MISS2\n"
                                   "stall_mem = E.STALLS\n"
                                   "stall_l1d = E.STALLS * E.MISS1 / E.LOADS\n"
                                   "shared_l3_access = E.SHARED_ALL\n"
                                   "shared_l3_miss = E.SHARED_MISS\n"
                                   "ram_all = E.SHARED_MISS\n";

struct machine *toy_machine(bool hybrid)
{
    struct machine *machine = machine_new(TOY_CPUS);
    for (int id = 0; id < TOY_CPUS; id++)
        machine->cpus[id] = (struct cpu){
            .id = id, .kind = hybrid ? id / 2 : BIG, .core = id, .l3 = id / 2, .node = id / 2, .socket = id / 2};
    machine->kinds[BIG] = (struct core_kind){.pmu = "big"};
    machine->kinds[LITTLE] = (struct core_kind){.pmu = "little"};
    machine->kind_count = hybrid ? 2 : 1;
    machine_add_shared_pmu(machine, "l3", 0);
    machine_number(machine);
    return machine;
}

struct catalog *toy_catalog(const struct machine *machine)
{
    struct profile *profiles[MAX_KINDS];
    struct error error = {0};
    for (int kind = 0; kind < machine->kind_count; kind++) {
        struct profile_setting setting = {.machine = machine, .kind = &machine->kinds[kind], .built_in_only = true};
        char *text = xformat("%s%s", profile_text, kind == BIG ? "l3_miss = E.MISS3\n" : "");
        profiles[kind] = profile_parse("toy", text, strlen(text), &setting, &error);
        free(text);
        assert_string_equal(error.text, "");
        assert_int_equal(profile_find_event(profiles[kind], "E.SHARED_MISS"), SHARED_MISS);
    }
    return catalog_new(profiles, machine->kind_count, &error);
}

struct bits toy_columns(const int *columns)
{
    struct bits set = {{0}};
    for (; *columns != NO_COLUMN; columns++)
        set = bits_with(set, *columns);
    return set;
}

static double toy_rate(const struct target_spec *target, const struct event *event, int counter)
{
    /* Events per second on CPU 0, on each L3 and for the task. CPU n does n + 1 times as much. */
    static const double rates[TOY_EVENTS] = {
        [CYCLES] = 1e9, [INSTRUCTIONS] = 1.5e9, [LOADS] = 400e6,     [MISS1] = 40e6,       [MISS2] = 10e6,
        [MISS3] = 4e6,  [STALLS] = 300e6,       [SHARED_ALL] = 50e6, [SHARED_MISS] = 30e6, [FAULTS] = 1e6,
    };
    (void)counter;
    return rates[event->code] * (target->owner == OWNER_CPU ? target->cpu + 1 : 1);
}

static struct catalog *open_catalog;

void toy_open(unsigned flags)
{
    struct fake_settings settings = {.counters = TOY_COUNTERS,
                                     .rate = toy_rate,
                                     .cannot_multiplex = flags & TOY_CANNOT_MULTIPLEX,
                                     .counts_task = flags & TOY_COUNTS_TASK,
                                     .system_clock = flags & TOY_SYSTEM_CLOCK};
    fake_open(toy_machine(flags & TOY_HYBRID), settings);
    open_catalog = toy_catalog(fake.source.machine);
}

void toy_close(void)
{
    catalog_release(open_catalog);
    machine_release(fake.source.machine);
    assert_int_equal(fake.open_groups, 0);
}

struct sampler *toy_sampler(struct sampler_settings settings)
{
    struct error error = {0};
    struct sampler *sampler = sampler_new(&fake.source, open_catalog, fake.clock, &settings, &error);
    assert_string_equal(error.text, "");
    fake.overcommitted = false;
    fake.state_reads = 0;
    return sampler;
}
