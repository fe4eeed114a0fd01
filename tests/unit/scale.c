/* From one row's raw values to its cells. */
#include "toy.h"

enum { L1D_GROUP, L2_GROUP, TIMED_GROUP, GROUPS };

static const double EXACT = 1e-9;

static struct plan *plan;

static int make_plan(void **state)
{
    (void)state;
    struct machine *machine = toy_machine(false);
    struct catalog *catalog = toy_catalog(machine);
    plan = plan_new(machine, catalog, &(struct method){0}, (struct bits){{0}});
    struct kind_plan *own = &plan->kinds[BIG];
    own->groups[L1D_GROUP] = (struct group){.events = {CYCLES, LOADS, MISS1}, .event_count = 3, .reference = 0};
    own->groups[L2_GROUP] = (struct group){.events = {CYCLES, MISS1, MISS2}, .event_count = 3, .reference = 0};
    own->groups[TIMED_GROUP] =
        (struct group){.events = {STALLS, MISS2, MISS3}, .event_count = 3, .reference = NO_REFERENCE};
    own->group_count = GROUPS;
    plan_bind(plan);
    catalog_release(catalog);
    machine_release(machine);
    return 0;
}

static int free_plan(void **state)
{
    (void)state;
    plan_release(plan);
    return 0;
}

struct seen {
    uint64_t running_ms, counts[3];
};

/* A tick of two seconds; a task's window is shorter. */
static struct frame *frame_of(const struct seen seen[GROUPS], bool task, uint64_t window_ms)
{
    struct frame *frame = frame_new(plan, 1);
    struct row *row = frame_add_row(frame, task ? OWNER_TASK : OWNER_CPU, 0, BIG);
    frame->duration_ns = 2 * NS_PER_S;
    row->per_task = task;
    for (int i = 0; i < GROUPS; i++) {
        row->readings[i] = (struct reading){.running_ns = seen[i].running_ms * NS_PER_MS, window_ms * NS_PER_MS};
        memcpy(row->counts + plan->kinds[BIG].groups[i].counts_offset, seen[i].counts, sizeof seen[i].counts);
    }
    frame_finish(frame);
    return frame;
}

static struct cell cell(struct frame *frame, int column)
{
    return table_cell(frame, SCOPE_ALL, 0, column);
}

/* The paced groups saw 4,000 cycles in one second. */
static const struct seen uneven[GROUPS] = {{500, {3000, 900, 90}}, {500, {1000, 50, 10}}, {250, {100, 8, 2}}};

TEST(groups_with_cycles_are_scaled_by_them_and_others_by_time)
{
    struct frame *frame = frame_of(uneven, false, 2000);
    assert_cell(cell(frame, COL_L1D_ACCESS), 900.0 / 3000 * 4000, EXACT);
    assert_cell(cell(frame, COL_L3_MISS), 2 / 0.25, EXACT);
    assert_cell(cell(frame, COL_COVERAGE_PCT), 12.5, EXACT);
    frame_release(frame);
}

TEST(a_rate_pools_its_groups_and_a_ratio_or_difference_keeps_to_its_own)
{
    struct frame *frame = frame_of(uneven, false, 2000);
    assert_cell(cell(frame, COL_L1D_MISS), 90 + 50, EXACT);
    assert_cell(cell(frame, COL_L2_ACCESS), 90 + 50, EXACT);
    assert_cell(cell(frame, COL_L1D_MISS_PCT), 10, EXACT);
    assert_cell(cell(frame, COL_L2_MISS_PCT), 20, EXACT);
    assert_cell(cell(frame, COL_L3_MISS_PCT), 25, EXACT);
    assert_cell(cell(frame, COL_L1D_HIT), (900.0 - 90) / 3000 * 4000, EXACT);
    assert_false(cell(frame, COL_L2_MISS_PCT).marks & MARK_ESTIMATE);
    assert_cell(cell(frame, COL_STALL_MEM_PCT), 100 * (100 / 0.25) / 4000, EXACT);
    assert_true(cell(frame, COL_STALL_MEM_PCT).marks & MARK_ESTIMATE);
    frame_release(frame);
}

TEST(a_group_that_ran_throughout_is_not_scaled)
{
    struct frame *frame = frame_of((struct seen[GROUPS]){{2000, {3000, 900, 90}}, {500, {2000, 50, 10}}}, false, 2000);
    assert_cell(cell(frame, COL_L1D_ACCESS), 450, EXACT);
    frame_release(frame);
}

TEST(no_cycles_give_0_which_is_an_estimate_if_another_group_saw_some)
{
    for (uint64_t others = 0; others <= 1000; others += 1000) {
        struct frame *frame = frame_of((struct seen[GROUPS]){{500, {0}}, {500, {others}}, {500, {0}}}, false, 2000);
        assert_cell(cell(frame, COL_L1D_ACCESS), 0, 0);
        assert_int_equal(cell(frame, COL_L1D_ACCESS).marks, others ? MARK_ESTIMATE : 0);
        assert_absent(cell(frame, COL_L1D_MISS_PCT), STATUS_UNDEFINED);
        frame_release(frame);
    }
}

TEST(a_group_that_never_ran_gives_no_0)
{
    for (int task = 0; task <= 1; task++) {
        struct frame *frame = frame_of((struct seen[GROUPS]){[L2_GROUP] = {500, {1000, 50, 10}}}, task, 2000);
        assert_absent(cell(frame, COL_L1D_ACCESS), STATUS_STARVED);
        assert_absent(cell(frame, COL_L1D_MISS_PCT), STATUS_STARVED);
        assert_absent(cell(frame, COL_L3_MISS), STATUS_STARVED);
        assert_cell(cell(frame, COL_L1D_MISS), 100, EXACT);
        frame_release(frame);
    }
}

TEST(a_task_is_scaled_to_its_own_time_and_its_rates_are_over_the_tick)
{
    struct frame *frame = frame_of(uneven, true, 1250);
    assert_cell(cell(frame, COL_L1D_ACCESS), 900.0 / 3000 * 4000 * 1.25 / 2, EXACT);
    assert_cell(cell(frame, COL_L3_MISS), 2 * (1.25 / 0.25) / 2, EXACT);
    assert_cell(cell(frame, COL_COVERAGE_PCT), 20, EXACT);
    frame_release(frame);

    frame = frame_of((struct seen[GROUPS]){{0}}, true, 0);
    assert_cell(cell(frame, COL_L1D_ACCESS), 0, 0);
    assert_int_equal(cell(frame, COL_L1D_ACCESS).marks, 0);
    frame_release(frame);
}

TEST(steady_work_per_cycle_comes_out_true_however_the_cycles_fall)
{
    uint64_t seed = 4;
    for (int round = 0; round < 1000; round++) {
        uint64_t first_ms = 10 + (uint64_t)random_below(&seed, 1980), cycles[2];
        for (int i = 0; i < COUNT_OF(cycles); i++)
            cycles[i] = 100 * (1 + (uint64_t)random_below(&seed, 10000000));
        struct seen seen[GROUPS] = {{first_ms, {cycles[0], cycles[0] / 2, cycles[0] / 20}},
                                    {2000 - first_ms, {cycles[1], cycles[1] / 20, cycles[1] / 100}}};
        struct frame *frame = frame_of(seen, round % 2, 2000);
        double cycle_rate = (double)(cycles[0] + cycles[1]) / 2;
        assert_cell(cell(frame, COL_L1D_ACCESS), cycle_rate / 2, EXACT);
        assert_cell(cell(frame, COL_L1D_MISS), cycle_rate / 20, EXACT);
        assert_cell(cell(frame, COL_L2_MISS), cycle_rate / 100, EXACT);
        frame_release(frame);
    }
}

static uint64_t any_number(uint64_t *seed)
{
    static const uint64_t edges[] = {0, 0, 1, 1000000000, INT64_MAX, UINT64_MAX};
    uint64_t bits = random_next(seed);
    return random_below(seed, 2) ? edges[random_below(seed, COUNT_OF(edges))] : bits >> random_below(seed, 64);
}

static void add_any_row(struct frame *frame, enum owner owner, int id, uint64_t *seed)
{
    struct row *row = frame_add_row(frame, owner, id, BIG);
    row->per_task = owner == OWNER_TASK;
    row->busy_ns = any_number(seed);
    row->total_ns = any_number(seed);
    for (int i = 0; i < GROUPS; i++) {
        row->readings[i].running_ns = any_number(seed);
        row->readings[i].window_ns = any_number(seed);
        row->readings[i].status = random_below(seed, 20) ? STATUS_OK : STATUS_FAILED;
        row->readings[i].dead = (uint16_t)(random_below(seed, 20) ? 0 : random_below(seed, 8));
    }
    for (int slot = 0; slot < plan->kinds[BIG].counts_per_row; slot++)
        row->counts[slot] = any_number(seed);
}

TEST(no_raw_values_give_nan_infinity_or_a_negative)
{
    uint64_t seed = 5;
    struct table table = {0};
    int values = 0;
    for (int round = 0; round < 2000; round++) {
        struct frame *frame = frame_new(plan, 1);
        frame->duration_ns = (int64_t)(any_number(&seed) >> 1 | 1);
        for (int id = 0; id <= round % 3; id++)
            add_any_row(frame, round % 2 ? OWNER_TASK : OWNER_CPU, id, &seed);
        frame_finish(frame);
        table_build(&table, frame, SCOPE_ALL, (struct bits){{UINT64_MAX, UINT64_MAX}});
        for (const struct cell *at = table.total.cells; at < table.total.cells + BUILT_IN_COLUMNS; at++) {
            assert_true(at->status == STATUS_OK ? isfinite(at->value) && !signbit(at->value) : at->reason != NULL);
            values += at->status == STATUS_OK && at->value > 0;
        }
        frame_release(frame);
    }
    assert_true(values > 10000);
    table_free(&table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(groups_with_cycles_are_scaled_by_them_and_others_by_time),
        cmocka_unit_test(a_rate_pools_its_groups_and_a_ratio_or_difference_keeps_to_its_own),
        cmocka_unit_test(a_group_that_ran_throughout_is_not_scaled),
        cmocka_unit_test(no_cycles_give_0_which_is_an_estimate_if_another_group_saw_some),
        cmocka_unit_test(a_group_that_never_ran_gives_no_0),
        cmocka_unit_test(a_task_is_scaled_to_its_own_time_and_its_rates_are_over_the_tick),
        cmocka_unit_test(steady_work_per_cycle_comes_out_true_however_the_cycles_fall),
        cmocka_unit_test(no_raw_values_give_nan_infinity_or_a_negative),
    };
    return cmocka_run_group_tests(tests, make_plan, free_plan);
}
