/* The sampler on the toy machine, with the fake source's clock. */
#include "toy.h"

#define MS NS_PER_MS
#define EVERY_LEVEL                                                                                   \
    COLUMNS(COL_IPC, COL_L1D_ACCESS, COL_L1D_MISS_PCT, COL_L2_MISS_PCT, COL_L3_MISS, COL_L3_MISS_PCT, \
            COL_STALL_MEM_PCT, COL_PAGE_FAULTS, COL_SHARED_L3_MISS)
#define ONE_GROUP COLUMNS(COL_IPC, COL_L1D_MISS_PCT)

enum { LITTLE_CPU = 2 };

static const double CLOSE = 1e-3; /* counts are whole numbers */

static struct sampler *sampler;
static struct frame *frame; /* the latest */
static int64_t lateness_ns; /* of each wake-up */

static void begin(unsigned flags, enum mux mux, struct bits columns, int64_t tick_ns)
{
    toy_open(flags);
    sampler = toy_sampler((struct sampler_settings){.request = {.columns = columns, .tick_ns = tick_ns}, .mux = mux});
    frame = NULL;
    lateness_ns = 0;
}

static void end(void)
{
    frame_release(frame);
    sampler_free(sampler);
    toy_close();
}

/* Steps the sampler until a frame comes or the time is up, and returns whether a frame came. */
static bool run_for(int64_t duration_ns)
{
    int64_t until_ns = fake.now_ns + duration_ns;
    for (int steps = 0; steps < 10000; steps++) {
        struct frame *fresh;
        int64_t due_ns = sampler_step(sampler, &fresh);
        if (fresh) {
            frame_release(frame);
            frame = fresh;
            return true;
        }
        fake_advance((due_ns < until_ns ? due_ns + lateness_ns : until_ns) - fake.now_ns);
        if (fake.now_ns >= until_ns)
            return false;
    }
    fail_msg("the sampler spins");
    return false;
}

static void tick(void)
{
    assert_true(run_for(60 * NS_PER_S));
}

static struct cell on_cpu(int cpu, int column)
{
    return table_cell(frame, SCOPE_CPU, cpu, column);
}

static struct cell of_task(int column)
{
    return table_cell(frame, SCOPE_THREAD, TOY_TASK, column);
}

/* Returns whether the row has every value. Those that it has must be right. */
static bool check_row(enum scope scope, int id, double level)
{
    const struct {
        int column;
        double value;
    } truth[] = {{COL_IPC, 1.5},
                 {COL_L1D_MISS_PCT, 10},
                 {COL_L2_MISS_PCT, 25},
                 {COL_L3_MISS_PCT, 40},
                 {COL_STALL_MEM_PCT, 30},
                 {COL_L3_MISS, 4e6 * level},
                 {COL_L1D_ACCESS, 400e6 * level},
                 {COL_PAGE_FAULTS, 1e6 * level}};
    bool full = true;
    for (int i = 0; i < COUNT_OF(truth); i++) {
        struct cell cell = table_cell(frame, scope, id, truth[i].column);
        if (cell.status == STATUS_OK && !(fabs(cell.value / truth[i].value - 1) <= CLOSE))
            fail_msg("%s of %d is %g, not %g", built_in_columns[truth[i].column].name, id, cell.value, truth[i].value);
        full &= cell.status == STATUS_OK;
    }
    return full;
}

static bool check_cpus(void)
{
    bool full = true;
    for (int cpu = 0; cpu < TOY_CPUS; cpu++)
        full &= check_row(SCOPE_CPU, cpu, cpu + 1);
    return full;
}

static void tick_until_full(int most_ticks)
{
    do {
        assert_true(most_ticks-- > 0);
        tick();
    } while (!check_cpus());
}

static int core_groups(void)
{
    const struct kind_plan *plan = &frame->plan->kinds[BIG];
    int count = 0;
    for (int i = 0; i < plan->group_count; i++)
        count += group_on_core(&plan->groups[i]);
    return count;
}

TEST(every_group_runs_and_rates_are_true)
{
    static const int64_t lengths_ms[] = {50, 1000};
    for (enum mux mux = MUX_KERNEL; mux <= MUX_SAMPLER; mux++) {
        for (int i = 0; i < COUNT_OF(lengths_ms); i++) {
            begin(0, mux, EVERY_LEVEL, lengths_ms[i] * MS);
            for (int ticks = 0; ticks < 5000 / lengths_ms[i]; ticks++) {
                tick();
                assert_true(check_cpus());
                assert_int_equal(frame->duration_ns, lengths_ms[i] * MS);
                assert_cell(on_cpu(3, COL_BUSY_PCT), 100, CLOSE);
                assert_cell(on_cpu(3, COL_COVERAGE_PCT), 100.0 / 3, 0.51);
                assert_cell(table_cell(frame, SCOPE_ALL, 0, COL_SHARED_L3_MISS), 60e6, CLOSE);
            }
            assert_int_equal(core_groups(), 3); /* six events, with cycles in each group of four */
            assert_int_equal(fake.open_shared_groups, 2);
            assert_int_equal(fake.overcommitted, mux == MUX_KERNEL);
            end();
        }
    }
}

TEST(the_sampler_rotates_the_groups_of_a_source_that_cannot)
{
    begin(TOY_CANNOT_MULTIPLEX, MUX_KERNEL, EVERY_LEVEL, 200 * MS);
    tick_until_full(1);
    assert_int_equal(frame->plan->method.mux, MUX_SAMPLER);
    assert_false(fake.overcommitted);
    end();
}

TEST(without_rotation_what_fits_is_counted_all_the_time)
{
    begin(0, MUX_NONE, EVERY_LEVEL, NS_PER_S);
    tick();
    assert_false(check_cpus());
    assert_cell(on_cpu(1, COL_L1D_ACCESS), 800e6, CLOSE);
    assert_cell(on_cpu(1, COL_COVERAGE_PCT), 100, 0);
    assert_absent(on_cpu(1, COL_IPC), STATUS_OFF);
    assert_contains(on_cpu(1, COL_IPC).reason, "--mux none");
    assert_false(fake.overcommitted);
    end();
}

TEST(bursts_are_scaled_by_cycles_and_not_by_time)
{
    begin(0, MUX_SAMPLER, EVERY_LEVEL, NS_PER_S);
    fake.burst_ns = 20 * MS;
    fake.pause_ns = 80 * MS;
    for (int ticks = 0; ticks < 5; ticks++) {
        tick();
        assert_cell(on_cpu(0, COL_BUSY_PCT), 20, CLOSE);
        assert_cell(on_cpu(0, COL_L1D_ACCESS), 80e6, CLOSE);
        assert_cell(on_cpu(0, COL_L3_MISS), 0.8e6, CLOSE);
    }
    end();
}

TEST(late_wake_ups_do_not_add_up)
{
    for (enum mux mux = MUX_KERNEL; mux <= MUX_SAMPLER; mux++) {
        begin(0, mux, EVERY_LEVEL, 100 * MS);
        int64_t start_ns = fake.now_ns;
        lateness_ns = 3 * MS;
        for (int ticks = 1; ticks <= 30; ticks++) {
            tick_until_full(1);
            assert_in_range(fake.now_ns - start_ns - ticks * 100 * MS, 0, lateness_ns);
        }
        end();
    }
}

TEST(a_stall_makes_one_long_tick_and_no_burst)
{
    for (enum mux mux = MUX_KERNEL; mux <= MUX_SAMPLER; mux++) {
        for (int64_t stall_ms = 60; stall_ms < 2000; stall_ms += stall_ms / 3) {
            begin(0, mux, EVERY_LEVEL, 100 * MS);
            assert_false(run_for(10 * MS));
            fake_advance(stall_ms * MS);
            tick_until_full(1);
            assert_true(frame->duration_ns > stall_ms * MS);
            for (int ticks = 0; ticks < 3; ticks++) {
                tick_until_full(1);
                assert_in_range(frame->duration_ns, ticks ? 100 * MS : 75 * MS, 100 * MS);
            }
            end();
        }
    }
}

TEST(a_request_ends_the_tick_early_and_changes_the_plan_between_frames)
{
    for (enum mux mux = MUX_KERNEL; mux <= MUX_SAMPLER; mux++) {
        begin(0, mux, EVERY_LEVEL, 10 * NS_PER_S);
        assert_false(run_for(MS));
        sampler_request(sampler, &(struct request){.columns = ONE_GROUP, .tick_ns = 200 * MS});
        assert_true(bits_equal(sampler_plan(sampler)->wanted, EVERY_LEVEL));
        tick_until_full(1);
        assert_in_range(frame->duration_ns, MIN_TICK_NS, 2 * MIN_TICK_NS);
        assert_true(on_cpu(0, COL_COVERAGE_PCT).value < 34);

        tick();
        check_cpus();
        assert_int_equal(frame->duration_ns, 200 * MS);
        assert_absent(on_cpu(0, COL_L3_MISS), STATUS_OFF);
        assert_cell(on_cpu(0, COL_COVERAGE_PCT), 100, 0);
        assert_int_equal(fake.open_groups, TOY_CPUS);

        assert_false(run_for(70 * MS));
        sampler_request(sampler, &(struct request){.columns = EVERY_LEVEL, .tick_ns = 200 * MS});
        tick();
        assert_int_equal(frame->duration_ns, 70 * MS);
        assert_absent(on_cpu(0, COL_L3_MISS), STATUS_OFF);
        tick_until_full(1);
        end();
    }
}

TEST(a_request_for_the_same_changes_nothing_and_one_for_a_length_only_that)
{
    begin(0, MUX_SAMPLER, EVERY_LEVEL, NS_PER_S);
    assert_false(run_for(300 * MS));
    sampler_request(sampler, &(struct request){.columns = EVERY_LEVEL, .tick_ns = NS_PER_S});
    tick_until_full(1);
    assert_int_equal(frame->duration_ns, NS_PER_S);
    assert_false(run_for(300 * MS));
    sampler_request(sampler, &(struct request){.columns = EVERY_LEVEL, .tick_ns = 50 * MS});
    tick_until_full(1);
    assert_in_range(frame->duration_ns, 300 * MS, 310 * MS);
    assert_ptr_equal(sampler_plan(sampler), frame->plan);
    tick_until_full(1);
    assert_int_equal(frame->duration_ns, 50 * MS);
    end();
}

TEST(starvation_shrinks_the_plan_and_freed_counters_grow_it)
{
    for (enum mux mux = MUX_KERNEL; mux <= MUX_SAMPLER; mux++) {
        for (int cpu = 0; cpu < TOY_CPUS; cpu += 3) {
            begin(0, mux, EVERY_LEVEL, 200 * MS);
            tick_until_full(1);
            fake.held[cpu] = 2;
            tick();
            assert_false(check_cpus());
            assert_absent(on_cpu(cpu, COL_L1D_MISS_PCT), STATUS_STARVED);
            assert_cell(on_cpu(cpu, COL_COVERAGE_PCT), 0, 0);
            tick_until_full(3);
            for (int ticks = 0; ticks < 15; ticks++)
                tick_until_full(1);
            assert_int_equal(core_groups(), 5); /* one for each ratio */

            fake.held[cpu] = 0;
            for (int64_t freed_ns = fake.now_ns; core_groups() > 3; tick_until_full(1))
                assert_true(fake.now_ns - freed_ns < 10 * NS_PER_S);
            end();
        }
    }
}

TEST(a_cpu_is_empty_while_it_is_away_and_right_afterwards)
{
    for (enum mux mux = MUX_KERNEL; mux <= MUX_SAMPLER; mux++) {
        begin(0, mux, EVERY_LEVEL, 200 * MS);
        assert_false(run_for(90 * MS));
        fake_set_online(2, false); /* the one on which its L3 is counted */
        for (int ticks = 0; ticks < 3; ticks++) {
            tick();
            assert_absent(on_cpu(2, COL_L1D_ACCESS), STATUS_OFFLINE);
            assert_true(check_row(SCOPE_ALL, 0, 1 + 2 + 4));
            if (ticks)
                assert_cell(table_cell(frame, SCOPE_L3, 1, COL_SHARED_L3_MISS), 30e6, CLOSE);
            else
                assert_absent(table_cell(frame, SCOPE_L3, 1, COL_SHARED_L3_MISS), STATUS_FAILED);
        }
        assert_false(run_for(90 * MS));
        fake_set_online(2, true);
        tick_until_full(2);
        assert_int_equal(fake.open_shared_groups, 2);
        end();
    }
}

TEST(a_cpu_that_goes_and_returns_within_a_tick_is_never_wrong)
{
    for (enum mux mux = MUX_KERNEL; mux <= MUX_SAMPLER; mux++) {
        for (int64_t at_ms = 1; at_ms < 200; at_ms += 33) {
            begin(0, mux, EVERY_LEVEL, 200 * MS);
            tick();
            assert_false(run_for(at_ms * MS));
            fake_set_online(1, false);
            fake_set_online(1, true);
            for (int ticks = 0; ticks < 2; ticks++) {
                tick();
                check_cpus();
            }
            tick_until_full(1);
            end();
        }
    }
}

TEST(counting_goes_on_in_the_tick_after_a_suspend)
{
    for (enum mux mux = MUX_KERNEL; mux <= MUX_SAMPLER; mux++) {
        begin(0, mux, EVERY_LEVEL, 200 * MS);
        assert_false(run_for(90 * MS));
        fake_suspend(3600 * NS_PER_S);
        tick();
        check_cpus();
        assert_int_equal(frame->duration_ns, 200 * MS);
        tick_until_full(1);
        assert_int_equal(frame->duration_ns, 200 * MS);
        assert_cell(table_cell(frame, SCOPE_ALL, 0, COL_SHARED_L3_MISS), 60e6, CLOSE);
        end();
    }
}

TEST(a_task_that_sleeps_is_not_scaled_up)
{
    for (enum mux mux = MUX_KERNEL; mux <= MUX_SAMPLER; mux++) {
        begin(TOY_COUNTS_TASK, mux, EVERY_LEVEL, NS_PER_S);
        assert_false(run_for(250 * MS));
        fake.task_cpu = NOWHERE;
        tick();
        assert_true(check_row(SCOPE_THREAD, TOY_TASK, 0.25));
        assert_cell(of_task(COL_BUSY_PCT), 25, CLOSE);
        assert_absent(of_task(COL_SHARED_L3_MISS), STATUS_UNSUPPORTED);
        tick();
        assert_cell(of_task(COL_L1D_ACCESS), 0, 0);
        assert_absent(of_task(COL_IPC), STATUS_UNDEFINED);
        assert_ptr_equal(sampler_plan(sampler), frame->plan);
        end();
    }
}

TEST(the_sampler_takes_over_where_the_kernel_never_rotates_a_tasks_groups)
{
    begin(TOY_COUNTS_TASK, MUX_KERNEL, EVERY_LEVEL, 200 * MS);
    tick();
    assert_true(check_row(SCOPE_THREAD, TOY_TASK, 1));
    fake.never_rotates = true;
    tick();
    assert_false(check_row(SCOPE_THREAD, TOY_TASK, 1));
    assert_int_equal(frame->plan->method.mux, MUX_KERNEL);
    for (int ticks = 0; ticks < 3; ticks++) {
        tick();
        assert_true(check_row(SCOPE_THREAD, TOY_TASK, 1));
    }
    end();
}

TEST(a_task_is_not_scaled_up_for_its_time_on_the_other_kind_of_core)
{
    for (enum mux mux = MUX_KERNEL; mux <= MUX_SAMPLER; mux++) {
        begin(TOY_COUNTS_TASK | TOY_HYBRID, mux, EVERY_LEVEL, NS_PER_S);
        tick();
        assert_true(check_row(SCOPE_THREAD, TOY_TASK, 1));
        assert_false(run_for(300 * MS));
        fake.task_cpu = LITTLE_CPU;
        for (int ticks = 0; ticks < 2; ticks++) {
            tick();
            assert_cell(of_task(COL_L1D_ACCESS), 400e6, CLOSE);
            assert_cell(of_task(COL_PAGE_FAULTS), 1e6, CLOSE);
            assert_cell(of_task(COL_BUSY_PCT), 100, CLOSE);
            assert_absent(of_task(COL_L3_MISS), STATUS_UNSUPPORTED);
        }
        end();
    }
}

TEST(software_events_alone_give_a_task_its_time_on_a_hybrid_machine)
{
    begin(TOY_COUNTS_TASK | TOY_HYBRID, MUX_KERNEL, COLUMNS(COL_PAGE_FAULTS), NS_PER_S);
    fake.task_cpu = LITTLE_CPU;
    tick();
    assert_cell(of_task(COL_PAGE_FAULTS), 1e6, CLOSE);
    assert_cell(of_task(COL_BUSY_PCT), 100, CLOSE);
    end();
}

TEST(a_tasks_rates_stay_true_while_the_plan_shrinks_and_grows)
{
    for (enum mux mux = MUX_KERNEL; mux <= MUX_SAMPLER; mux++) {
        begin(TOY_COUNTS_TASK, mux, EVERY_LEVEL, 200 * MS);
        for (int held = 2; held >= 0; held -= 2) {
            fake.held[0] = held;
            for (int ticks = 0; ticks < 15; ticks++) {
                tick();
                assert_true(check_row(SCOPE_THREAD, TOY_TASK, 1) || (held && ticks < 3));
            }
            assert_int_equal(core_groups(), held ? 5 : 3);
        }
        end();
    }
}

TEST(a_tasks_rates_stay_true_after_a_request)
{
    const struct bits requests[] = {bits_with(EVERY_LEVEL, COL_L1D_HIT), ONE_GROUP}; /* the same groups, then others */
    begin(TOY_COUNTS_TASK, MUX_KERNEL, EVERY_LEVEL, 100 * MS);
    for (int i = 0; i < COUNT_OF(requests); i++) {
        sampler_request(sampler, &(struct request){.columns = requests[i], .tick_ns = 100 * MS});
        for (int ticks = 0; ticks < 2; ticks++) {
            tick();
            assert_cell(of_task(COL_L1D_ACCESS), 400e6, CLOSE);
        }
    }
    end();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_group_runs_and_rates_are_true),
        cmocka_unit_test(the_sampler_rotates_the_groups_of_a_source_that_cannot),
        cmocka_unit_test(without_rotation_what_fits_is_counted_all_the_time),
        cmocka_unit_test(bursts_are_scaled_by_cycles_and_not_by_time),
        cmocka_unit_test(late_wake_ups_do_not_add_up),
        cmocka_unit_test(a_stall_makes_one_long_tick_and_no_burst),
        cmocka_unit_test(a_request_ends_the_tick_early_and_changes_the_plan_between_frames),
        cmocka_unit_test(a_request_for_the_same_changes_nothing_and_one_for_a_length_only_that),
        cmocka_unit_test(starvation_shrinks_the_plan_and_freed_counters_grow_it),
        cmocka_unit_test(a_cpu_is_empty_while_it_is_away_and_right_afterwards),
        cmocka_unit_test(a_cpu_that_goes_and_returns_within_a_tick_is_never_wrong),
        cmocka_unit_test(counting_goes_on_in_the_tick_after_a_suspend),
        cmocka_unit_test(a_task_that_sleeps_is_not_scaled_up),
        cmocka_unit_test(the_sampler_takes_over_where_the_kernel_never_rotates_a_tasks_groups),
        cmocka_unit_test(a_task_is_not_scaled_up_for_its_time_on_the_other_kind_of_core),
        cmocka_unit_test(software_events_alone_give_a_task_its_time_on_a_hybrid_machine),
        cmocka_unit_test(a_tasks_rates_stay_true_while_the_plan_shrinks_and_grows),
        cmocka_unit_test(a_tasks_rates_stay_true_after_a_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
