#include "check.h"
#include "misstop/source.h"

enum { CPUS = 16, CHASING_CPU = 3, SERVING_CPU = 7, IDLE_CPU = 13 };

struct bench {
    struct clock clock;
    int64_t now_ns;
    struct source *source;
    struct profile *profile;
    counters *opened[CPUS * 8];
    int open_count;
};

static int64_t fake_now(struct clock *clock)
{
    return ((struct bench *)clock)->now_ns;
}

static void set_up(struct bench *bench, enum mode mode)
{
    *bench = (struct bench){.clock.now_ns = fake_now, .now_ns = 77 * NS_PER_S};
    bench->source = source_open_demo(&bench->clock, mode);
    const struct embedded *file = bench->source->profile;
    const struct machine *machine = bench->source->machine;
    struct profile_setting setting = {.machine = machine, .kind = machine->kinds, .built_in_only = true};
    struct error error;
    bench->profile = profile_parse(file->name, file->text, strlen(file->text), &setting, &error);
    if (!bench->profile)
        fail_msg("%s", error.text);
}

static void tear_down(struct bench *bench)
{
    for (int i = 0; i < bench->open_count; i++)
        bench->source->ops->close(bench->source, bench->opened[i]);
    bench->source->ops->destroy(bench->source);
    profile_free(bench->profile);
}

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* By the names of quantities, so that the profile's codes are under test too. */
static counters *try_open(struct bench *bench, int cpu, const char *const *quantities, struct open_failure *failure)
{
    const struct event *events[MAX_GROUP_EVENTS];
    int count = 0;
    for (; quantities[count]; count++) {
        int event = profile_plain_event(bench->profile, quantities[count]);
        assert_true(event >= 0);
        events[count] = &bench->profile->events[event];
    }
    struct target_spec target = {.owner = owner_is_shared(events[0]->owner) ? OWNER_L3 : OWNER_CPU, .cpu = cpu};
    counters *group = bench->source->ops->open(bench->source, &target, events, count, failure);
    if (group)
        bench->opened[bench->open_count++] = group;
    return group;
}

static counters *start(struct bench *bench, int cpu, const char *const *quantities)
{
    struct open_failure failure;
    counters *group = try_open(bench, cpu, quantities, &failure);
    assert_non_null(group);
    assert_int_equal(bench->source->ops->start(bench->source, group), 0);
    return group;
}

static struct totals totals_of(struct bench *bench, counters *group)
{
    struct totals totals;
    assert_int_equal(bench->source->ops->read(bench->source, group, &totals), 0);
    return totals;
}

static double ratio(uint64_t numerator, uint64_t denominator)
{
    return (double)numerator / (double)denominator;
}

TEST(the_profile_feeds_every_column)
{
    struct bench bench;
    set_up(&bench, MODE_BOTH);
    for (const struct column *column = built_in_columns; column < built_in_columns + BUILT_IN_COLUMNS; column++) {
        for (const char *const *term = NAMES(column->numerator, column->denominator); *term; term++) {
            const struct quantity *quantity = profile_find_quantity(bench.profile, *term);
            if (!quantity || quantity->absent)
                fail_msg("%s lacks %s", column->name, *term);
        }
    }
    tear_down(&bench);
}

TEST(a_fifth_general_event_is_refused)
{
    struct bench bench;
    struct open_failure failure;
    set_up(&bench, MODE_BOTH);
    start(&bench, 0, NAMES("cycles", "instructions", "l1d_access", "l1d_miss", "l2_miss", "l3_miss"));
    assert_null(try_open(&bench, 0, NAMES("l1d_access", "l1d_miss", "l2_miss", "l3_miss", "hitm"), &failure));
    assert_int_equal(failure.fault, FAULT_GROUP);
    assert_int_equal(failure.member, 4);
    tear_down(&bench);
}

TEST(groups_take_turns_and_stop)
{
    struct bench bench;
    set_up(&bench, MODE_BOTH);
    counters *first = start(&bench, 0, NAMES("cycles", "l1d_miss"));
    counters *second = start(&bench, 0, NAMES("cycles", "l2_miss"));
    counters *software = start(&bench, 0, NAMES("page_faults"));
    bench.now_ns += 2 * NS_PER_S;
    assert_int_equal(totals_of(&bench, first).enabled_ns, 2 * NS_PER_S);
    assert_int_equal(totals_of(&bench, first).running_ns, NS_PER_S);
    assert_int_equal(totals_of(&bench, software).running_ns, 2 * NS_PER_S);

    bench.source->ops->stop(bench.source, first);
    bench.now_ns += 3600 * NS_PER_S;
    assert_int_equal(totals_of(&bench, first).enabled_ns, 2 * NS_PER_S);
    assert_int_equal(totals_of(&bench, second).running_ns, 3601 * NS_PER_S);
    tear_down(&bench);
}

/* Over two minutes, so that every phase and move is met. */
static void assert_nested(const char *const *quantities)
{
    struct bench bench;
    set_up(&bench, MODE_BOTH);
    struct totals before[CPUS] = {0};
    for (int cpu = 0; cpu < CPUS; cpu++)
        start(&bench, cpu, quantities);
    for (int tick = 0; tick < 120; tick++) {
        bench.now_ns += NS_PER_S;
        for (int cpu = 0; cpu < CPUS; cpu++) {
            struct totals now = totals_of(&bench, bench.opened[cpu]);
            for (int i = 1; quantities[i]; i++)
                assert_true(now.counts[i] - before[cpu].counts[i] <= now.counts[i - 1] - before[cpu].counts[i - 1]);
            before[cpu] = now;
        }
    }
    for (int i = 0; quantities[i]; i++)
        assert_true(before[CHASING_CPU].counts[i] > 0 && before[IDLE_CPU].counts[i] == 0);
    tear_down(&bench);
}

TEST(no_part_exceeds_its_whole)
{
    assert_nested(NAMES("instructions", "l1d_access", "l1d_miss", "l2_miss", "l3_miss"));
    assert_nested(NAMES("cycles", "stall_mem", "stall_l1d", "stall_l2", "stall_l3"));
    assert_nested(NAMES("cycles", "stall_backend", "bound_store"));
    assert_nested(NAMES("l2_all", "l2_all_miss", "l3_all_miss", "l3_miss"));
    assert_nested(NAMES("l1d_fill", "l2_miss", "hitm"));
    assert_nested(NAMES("l3_miss", "dram_local", "dram_remote"));
}

TEST(the_cores_differ)
{
    struct bench bench;
    set_up(&bench, MODE_BOTH);
    counters *computing = start(&bench, 0, NAMES("cycles", "stall_l3"));
    counters *chasing = start(&bench, CHASING_CPU, NAMES("cycles", "stall_l3"));
    counters *sharing = start(&bench, 5, NAMES("l2_miss", "hitm"));
    bench.now_ns += NS_PER_S;
    assert_true(ratio(totals_of(&bench, computing).counts[1], totals_of(&bench, computing).counts[0]) < 0.02);
    assert_true(ratio(totals_of(&bench, chasing).counts[1], totals_of(&bench, chasing).counts[0]) > 0.6);
    assert_true(ratio(totals_of(&bench, sharing).counts[1], totals_of(&bench, sharing).counts[0]) > 0.6);

    struct cpu_state states[CPUS];
    bench.source->ops->cpu_states(bench.source, bench.source->machine, states);
    assert_near(states[CHASING_CPU].user_ns + states[CHASING_CPU].kernel_ns, NS_PER_S, 0.001);
    assert_int_equal(states[IDLE_CPU].user_ns + states[IDLE_CPU].kernel_ns, 0);
    tear_down(&bench);
}

TEST(an_l3_counts_what_its_cpus_send_it)
{
    struct bench bench;
    set_up(&bench, MODE_BOTH);
    const struct machine *machine = bench.source->machine;
    assert_int_equal(machine->l3_count, 2);
    for (int cpu = 0; cpu < CPUS; cpu++)
        start(&bench, cpu, NAMES("l3_all_miss"));
    counters *shared = start(&bench, CHASING_CPU, NAMES("shared_l3_miss"));
    bench.now_ns += NS_PER_S;
    uint64_t sum = 0;
    for (int cpu = 0; cpu < CPUS; cpu++)
        if (machine->cpus[cpu].l3 == machine->cpus[CHASING_CPU].l3)
            sum += totals_of(&bench, bench.opened[cpu]).counts[0];
    assert_true(sum > 0);
    assert_near(totals_of(&bench, shared).counts[0], sum, 1e-6);
    tear_down(&bench);
}

TEST(user_and_kernel_add_up)
{
    uint64_t cycles[MODE_COUNT];
    for (enum mode mode = 0; mode < MODE_COUNT; mode++) {
        struct bench bench;
        set_up(&bench, mode);
        counters *group = start(&bench, SERVING_CPU, NAMES("cycles"));
        bench.now_ns += NS_PER_S;
        cycles[mode] = totals_of(&bench, group).counts[0];
        tear_down(&bench);
    }
    assert_true(cycles[MODE_USER] > 0 && cycles[MODE_KERNEL] > 0);
    assert_near(cycles[MODE_USER] + cycles[MODE_KERNEL], cycles[MODE_BOTH], 1e-6);
}

static void add_charge(void *sum, const struct task_sample *charge)
{
    assert_true(charge->running_ns <= charge->active_ns);
    assert_true(charge->tid == 0 || (charge->process_name && charge->thread_name && charge->cgroup));
    if (charge->group) {
        assert_int_equal(charge->cpu, SERVING_CPU);
        *(uint64_t *)sum += charge->counts[0];
    }
}

TEST(the_tasks_share_out_what_a_cpu_counted)
{
    struct bench bench;
    struct error error;
    set_up(&bench, MODE_BOTH);
    assert_true(bench.source->ops->attribute(bench.source, true, &error));
    counters *group = start(&bench, SERVING_CPU, NAMES("l1d_miss"));
    uint64_t sum = 0;
    for (int tick = 0; tick < 3; tick++) {
        bench.now_ns += 5 * NS_PER_S;
        assert_int_equal(bench.source->ops->collect(bench.source, add_charge, &sum), 0);
    }
    assert_true(sum > 0);
    assert_near(sum, totals_of(&bench, group).counts[0], 1e-6);
    tear_down(&bench);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_profile_feeds_every_column),
        cmocka_unit_test(a_fifth_general_event_is_refused),
        cmocka_unit_test(groups_take_turns_and_stop),
        cmocka_unit_test(no_part_exceeds_its_whole),
        cmocka_unit_test(the_cores_differ),
        cmocka_unit_test(an_l3_counts_what_its_cpus_send_it),
        cmocka_unit_test(user_and_kernel_add_up),
        cmocka_unit_test(the_tasks_share_out_what_a_cpu_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
