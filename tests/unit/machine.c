/* Lists of CPUs, the map of ids, and the numbering of a machine's parts. */
#include <limits.h>

#include "check.h"
#include "misstop/idmap.h"
#include "misstop/machine.h"

TEST(cpu_lists_are_spelt_as_for_taskset)
{
    static const char *const cases[][2] = {
        {"", ""},           {"0-3,8\n", "0-3,8"},           {"8, 3,2,3", "2-3,8"}, {"0-7:3", "0,3,6"},
        {"63-64", "63-64"}, {"0,8190-8191", "0,8190-8191"}, {"010", "10"},
    };
    struct cpulist list;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        struct text text = {0};
        assert_true(cpulist_parse(&list, cases[i][0]));
        cpulist_format(&list, &text);
        assert_string_equal(text_string(&text), cases[i][1]);
        text_free(&text);
    }
    static const char *const wrong[] = {
        "3-1", "-1", "1-", "1-2-3", "0-7:0", "0-7:", "a", "0x10", "8192", "0-8192", "4294967296", "1 2"};
    for (int i = 0; i < COUNT_OF(wrong); i++)
        assert_false(cpulist_parse(&list, wrong[i]));
    assert_true(cpulist_parse(&list, "0-8191"));
    assert_false(cpulist_has(&list, -1) || cpulist_has(&list, MAX_CPUS));
}

TEST(a_map_of_ids_agrees_with_a_plain_search)
{
    struct idmap map = {0};
    int ids[600], count = 0;
    uint64_t seed = 2;
    for (int round = 0; round < 2000; round++) {
        /* Multiples of a power of two collide most. */
        int id = round == 7 ? INT_MIN : round == 9 ? INT_MAX : (random_below(&seed, 500) - 100) * 4096, index = 0;
        while (index < count && ids[index] != id)
            index++;
        assert_int_equal(idmap_find(&map, id), index < count ? index : -1);
        assert_int_equal(idmap_add(&map, id), index);
        if (index == count)
            ids[count++] = id;
        assert_int_equal(map.count, count);
    }
    idmap_free(&map);
    assert_int_equal(idmap_find(&map, ids[0]), -1);
}

#define N NOWHERE
#define CPU(id, kind, core, l3, node, socket)    \
    {                                            \
        id, kind, core, l3, node, socket, false, \
        {                                        \
            0                                    \
        }                                        \
    }
#define UNSEEN(id) CPU(id, N, N, N, N, N)

static struct machine *numbered(const struct cpu *cpus, int count)
{
    struct machine *machine = machine_new(count);
    memcpy(machine->cpus, cpus, (size_t)count * sizeof *cpus);
    machine_number(machine);
    return machine;
}

static void expect_cpus(const struct machine *machine, const struct cpu *cpus, int count)
{
    assert_int_equal(machine->cpu_count, count);
    for (int i = 0; i < count; i++) {
        const struct cpu *cpu = machine_cpu(machine, cpus[i].id);
        assert_ptr_equal(cpu, &machine->cpus[i]);
        assert_int_equal(cpu->kind, cpus[i].kind);
        assert_int_equal(cpu->core, cpus[i].core);
        assert_int_equal(cpu->l3, cpus[i].l3);
        assert_int_equal(cpu->node, cpus[i].node);
        assert_int_equal(cpu->socket, cpus[i].socket);
    }
}

TEST(parts_are_numbered_by_their_lowest_cpu_and_nodes_by_the_os)
{
    static const struct cpu keyed[] = {CPU(0, 0, 90, 7, 4, 1), CPU(2, 0, 0, 3, 2, 0), UNSEEN(3), CPU(8, 0, 90, 7, 4, 1),
                                       CPU(9, 0, 1, N, 2, 0)};
    static const struct cpu expected[] = {CPU(0, 0, 0, 0, 4, 0), CPU(2, 0, 1, 1, 2, 1), UNSEEN(3),
                                          CPU(8, 0, 0, 0, 4, 0), CPU(9, 0, 2, N, 2, 1)};
    struct machine *machine = numbered(keyed, COUNT_OF(keyed));
    expect_cpus(machine, expected, COUNT_OF(expected));
    assert_true(machine->core_count == 3 && machine->l3_count == 2 && machine->socket_count == 2);
    assert_true(!machine_cpu(machine, 1) && !machine_cpu(machine, 4) && !machine_cpu(machine, -1));
    machine_release(machine);
}

TEST(cpus_that_come_online_change_no_number)
{
    static const struct cpu before[] = {UNSEEN(0), CPU(1, 0, 1, 1, 1, 1), UNSEEN(2),
                                        UNSEEN(3), CPU(4, 1, 4, 1, 1, 1), UNSEEN(5)};
    /* CPU 4 has gone meanwhile, CPU 5 is of a new kind, and the kinds are in another order. */
    static const struct cpu now[] = {
        CPU(0, 0, 0, 0, 0, 0), CPU(1, 1, 1, 1, 1, 1), CPU(2, 0, 0, 0, 0, 0), CPU(3, 1, 1, 1, 1, 1), UNSEEN(4),
        CPU(5, 2, 5, N, 1, 1)};
    static const struct cpu expected[] = {CPU(0, 1, 2, 1, 0, 1), CPU(1, 0, 0, 0, 1, 0), CPU(2, 1, 2, 1, 0, 1),
                                          CPU(3, 0, 0, 0, 1, 0), CPU(4, 1, 1, 0, 1, 0), CPU(5, N, 3, N, 1, 0)};
    struct machine *old = numbered(before, COUNT_OF(before)), *fresh = numbered(now, COUNT_OF(now));
    old->kinds[0] = fresh->kinds[1] = (struct core_kind){.pmu = "cpu_core"};
    old->kinds[1] = fresh->kinds[0] = (struct core_kind){.pmu = "cpu_atom"};
    fresh->kinds[2] = (struct core_kind){.pmu = "cpu_atom", .lacks_l3 = true};
    old->kinds[0].advertised = xstrdup(" cycles ");
    old->kind_count = 2;
    fresh->kind_count = 3;

    struct machine *merged = machine_merge(old, fresh);
    assert_int_equal(old->cpus[0].core, NOWHERE);
    machine_release(old);
    machine_release(fresh);
    expect_cpus(merged, expected, COUNT_OF(expected));
    assert_true(merged->core_count == 4 && merged->l3_count == 2 && merged->socket_count == 2);
    assert_string_equal(merged->kinds[0].advertised, " cycles ");
    machine_release(merged);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cpu_lists_are_spelt_as_for_taskset),
        cmocka_unit_test(a_map_of_ids_agrees_with_a_plain_search),
        cmocka_unit_test(parts_are_numbered_by_their_lowest_cpu_and_nodes_by_the_os),
        cmocka_unit_test(cpus_that_come_online_change_no_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
