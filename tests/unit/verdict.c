/* The rules of doc/screen.md, at their edges. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "misstop/alloc.h"
#include "misstop/verdict.h"

struct known {
    int column;
    double value;
    unsigned marks;
};

struct example {
    enum verdict_kind kind;
    bool estimate;
    struct known cells[6]; /* a busy share of 100 unless it is given first; the rest are absent */
};

static struct table_row row_of(const struct known *known, int count, struct cell cells[BUILT_IN_COLUMNS])
{
    for (int column = 0; column < BUILT_IN_COLUMNS; column++)
        cells[column] = (struct cell){.status = STATUS_UNSUPPORTED};
    cells[COL_BUSY_PCT] = (struct cell){.value = 100};
    for (int i = 0; i < count && (known[i].column != COL_BUSY_PCT || known[i].value > 0); i++)
        cells[known[i].column] = (struct cell){.value = known[i].value, .marks = known[i].marks};
    return (struct table_row){.members = 1, .cells = cells};
}

/* clang-format off */
#define MEM(value) {COL_STALL_MEM_PCT, value, 0}
#define BACKEND(value) {COL_STALL_BACKEND_PCT, value, 0}
#define BEYOND_L1(l2, l3, dram) {COL_BOUND_L2_PCT, l2, 0}, {COL_BOUND_L3_PCT, l3, 0}, {COL_BOUND_DRAM_PCT, dram, 0}
#define LEVELS(l1, l2, l3, dram) MEM((l1) + (l2) + (l3) + (dram)), {COL_BOUND_L1_PCT, l1, 0}, BEYOND_L1(l2, l3, dram)
#define HITM(share, rate) {COL_HITM_PCT, share, 0}, {COL_HITM, rate, 0}
#define FILLS(gb, demand_pct) {COL_RAM_FILL_BYTES, (gb) * 1e9, MARK_ESTIMATE}, {COL_L3_ALL_MISS, 100, 0}, {COL_L3_MISS, demand_pct, 0}

static const struct example examples[] = {
    {VERDICT_STREAMING, true, {MEM(5), FILLS(2, 24)}},
    {VERDICT_STREAMING, true, {MEM(60), FILLS(9, 1)}},
    {VERDICT_COMPUTE, false, {MEM(5), FILLS(1.9, 1)}},
    {VERDICT_MEMORY, false, {MEM(60), FILLS(9, 25)}},
    {VERDICT_NONE, false, {{COL_L3_MISS_PCT, 99, 0}}},
    {VERDICT_IDLE, false, {{COL_BUSY_PCT, 1.9, 0}, MEM(90)}},
    {VERDICT_MEMORY, false, {{COL_BUSY_PCT, 2, 0}, MEM(90)}},
    {VERDICT_NONE, false, {{COL_STALL_MEM_PCT, 90, MARK_FEW}}},
    {VERDICT_NONE, false, {{COL_STALL_MEM_PCT, 130, MARK_IMPOSSIBLE}}},
    {VERDICT_COMPUTE, false, {LEVELS(3, 3, 3, 0.9)}},
    {VERDICT_MIXED, false, {LEVELS(3, 3, 3, 1)}},
    {VERDICT_MIXED, false, {LEVELS(19, 19, 19, 19.9)}},
    {VERDICT_L1, false, {LEVELS(20, 1, 1, 1)}},
    {VERDICT_L2, false, {LEVELS(1, 30, 1, 29)}},
    {VERDICT_L3, false, {LEVELS(1, 1, 20, 1)}},
    {VERDICT_DRAM, false, {LEVELS(20, 1, 1, 21)}},
    {VERDICT_DRAM, true, {MEM(90), {COL_BOUND_DRAM_PCT, 80, MARK_ESTIMATE}}},
    {VERDICT_MEMORY, false, {MEM(90), {COL_BOUND_L2_PCT, 25, 0}}},
    {VERDICT_COMPUTE, true, {{COL_STALL_MEM_PCT, 3, MARK_PROXY}, {COL_L2_MPKI, 4, 0}}},
    {VERDICT_NONE, false, {{COL_STALL_MEM_PCT, 3, MARK_PROXY}, {COL_L2_MPKI, 5, 0}}},
    {VERDICT_MIXED, false, {MEM(19.9)}},
    {VERDICT_MEMORY, false, {MEM(20)}},
    {VERDICT_L1, true, {MEM(30), {COL_L1D_MPKI, 0.09, 0}}},
    {VERDICT_MEMORY, false, {MEM(30), {COL_L1D_MPKI, 0.1, 0}}},
    {VERDICT_MEMORY, true, {{COL_STALL_MEM_PCT, 30, MARK_PROXY}, {COL_L1D_MPKI, 0, 0}}},
    {VERDICT_SHARING, true, {MEM(50), {COL_HITM_PCT, 140, MARK_PROXY | MARK_IMPOSSIBLE}, {COL_HITM, 1e7, MARK_PROXY}}},
    {VERDICT_MEMORY, false, {MEM(50), {COL_HITM_PCT, 140, MARK_IMPOSSIBLE}, {COL_HITM, 1e7, 0}}},
    {VERDICT_COMPUTE, true, {BEYOND_L1(1, 1, 1)}},
    {VERDICT_MIXED, true, {{COL_BOUND_L2_PCT, 0, MARK_IMPOSSIBLE}, {COL_BOUND_L3_PCT, 9, 0}, {COL_BOUND_DRAM_PCT, 9, 0}}},
    {VERDICT_L3, false, {BEYOND_L1(1, 40, 1)}},
    {VERDICT_COMPUTE, false, {BACKEND(9)}},
    {VERDICT_NONE, false, {BACKEND(80)}},
    {VERDICT_NONE, false, {BACKEND(80), {COL_L3_MPKI, 0.9, 0}}},
    {VERDICT_MEMORY, true, {BACKEND(30), {COL_L3_MPKI, 1, 0}}},
    {VERDICT_SHARING, false, {MEM(50), HITM(10, 1e5)}},
    {VERDICT_SHARING, false, {HITM(60, 1e7)}},
    {VERDICT_MEMORY, false, {MEM(50), HITM(9.9, 1e7)}},
    {VERDICT_MEMORY, false, {MEM(50), HITM(90, 9e4)}},
    {VERDICT_COMPUTE, false, {MEM(5), HITM(90, 1e7)}},
    {VERDICT_IDLE, true, {{COL_BUSY_PCT, 1, MARK_PARTIAL}}},
    {VERDICT_COMPUTE, true, {{COL_STALL_MEM_PCT, 3, MARK_UNSTEADY}}},
    {VERDICT_COMPUTE, true, {{COL_STALL_BACKEND_PCT, 3, MARK_PARTIAL}}},
    {VERDICT_COMPUTE, false, {MEM(3), {COL_BOUND_L2_PCT, 1, MARK_UNSTEADY}}},
    {VERDICT_DRAM, true, {MEM(90), {COL_BOUND_DRAM_PCT, 80, MARK_PARTIAL}}},
    {VERDICT_DRAM, true, {MEM(70), {COL_BOUND_L3_PCT, 30, MARK_UNSTEADY}, {COL_BOUND_DRAM_PCT, 40, 0}}},
    {VERDICT_SHARING, true, {{COL_HITM_PCT, 60, 0}, {COL_HITM, 1e7, MARK_UNSTEADY}}},
};
/* clang-format on */

static void verdicts_rest_on_what_was_measured(void **state)
{
    (void)state;
    struct cell cells[BUILT_IN_COLUMNS];
    for (int i = 0; i < COUNT_OF(examples); i++) {
        struct table_row row = row_of(examples[i].cells, COUNT_OF(examples[i].cells), cells);
        struct verdict verdict = verdict_of(&row, SCOPE_CPU);
        if (verdict.kind != examples[i].kind || verdict.estimate != examples[i].estimate)
            fail_msg("example %d is %s'%s'", i, verdict.estimate ? "~" : "", verdicts[verdict.kind].word);
    }
}

static void one_busy_cpu_among_many_is_not_idleness(void **state)
{
    (void)state;
    struct cell cells[BUILT_IN_COLUMNS];
    struct table_row row = row_of(&(struct known){COL_BUSY_PCT, 100.0 / 128, 0}, 1, cells);
    row.members = 128;
    assert_false(row_is_idle(&row, SCOPE_SOCKET));
    assert_true(row_is_idle(&row, SCOPE_PROCESS));
}

static enum cost cost_of_l3_misses(struct known other)
{
    struct cell cells[BUILT_IN_COLUMNS];
    struct table_row row = row_of((struct known[]){{COL_L3_MISS_PCT, 99, 0}, other}, 2, cells);
    return column_cost(&row, COL_L3_MISS_PCT);
}

static void a_high_ratio_alone_has_no_cost(void **state)
{
    (void)state;
    assert_int_equal(cost_of_l3_misses((struct known){COL_IPC, 1, 0}), COST_LOW);
    assert_int_equal(cost_of_l3_misses((struct known){COL_STALL_L3_PCT, 9.9, 0}), COST_LOW);
    assert_int_equal(cost_of_l3_misses((struct known){COL_STALL_L3_PCT, 10, 0}), COST_NOTABLE);
    assert_int_equal(cost_of_l3_misses((struct known){COL_STALL_L3_PCT, 30, 0}), COST_HIGH);
    assert_int_equal(cost_of_l3_misses((struct known){COL_L3_MPKI, 1, 0}), COST_NOTABLE);
    assert_int_equal(cost_of_l3_misses((struct known){COL_L3_MPKI, 3, 0}), COST_HIGH);
    assert_int_equal(cost_of_l3_misses((struct known){COL_L3_MPKI, 3, MARK_PREFETCHES}), COST_LOW);
    assert_int_equal(cost_of_l3_misses((struct known){COL_L3_MPKI, 9.9, MARK_PREFETCHES}), COST_NOTABLE);
    assert_int_equal(cost_of_l3_misses((struct known){COL_L3_MPKI, 10, MARK_PREFETCHES}), COST_HIGH);
}

static void a_level_whose_share_was_clamped_is_not_blamed_for_those_beyond_it(void **state)
{
    (void)state;
    static const struct known known[] = {
        {COL_L1D_MISS_PCT, 45, 0}, {COL_STALL_L1D_PCT, 80, 0}, {COL_BOUND_L2_PCT, 0, MARK_IMPOSSIBLE}};
    struct cell cells[BUILT_IN_COLUMNS];
    struct table_row row = row_of(known, COUNT_OF(known), cells);
    assert_int_equal(column_cost(&row, COL_L1D_MISS_PCT), COST_LOW);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(verdicts_rest_on_what_was_measured),
        cmocka_unit_test(one_busy_cpu_among_many_is_not_idleness),
        cmocka_unit_test(a_high_ratio_alone_has_no_cost),
        cmocka_unit_test(a_level_whose_share_was_clamped_is_not_blamed_for_those_beyond_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
