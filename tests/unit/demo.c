/* The source behind --demo, on a clock that the tests move. */
#include "check.h"
#include "misstop/source.h"

enum { CPUS = 16, CHASING_CPU = 3, SERVING_CPU = 7, IDLE_CPU = 13 };

struct fixture {
    struct clock clock;
    int64_t now_ns;
    struct source *source;
    struct profile *profile;
    counters *opened[CPUS * 8];
    int open_count;
};

static int64_t fake_now(struct clock *clock)
{
    return ((struct fixture *)clock)->now_ns;
}

static void set_up(struct fixture *fixture, enum mode mode)
{
    *fixture = (struct fixture){.clock.now_ns = fake_now, .now_ns = 77 * NS_PER_S};
    fixture->source = source_open_demo(&fixture->clock, mode);
    const struct embedded *file = fixture->source->profile;
    const struct machine *machine = fixture->source->machine;
    struct profile_setting setting = {.machine = machine, .kind = machine->kinds, .built_in_only = true};
    struct error error;
    fixture->profile = profile_parse(file->name, file->text, strlen(file->text), &setting, &error);
    if (!fixture->profile)
        fail_msg("%s", error.text);
}

static void tear_down(struct fixture *fixture)
{
    for (int i = 0; i < fixture->open_count; i++)
        fixture->source->ops->close(fixture->source, fixture->opened[i]);
    fixture->source->ops->destroy(fixture->source);
    profile_free(fixture->profile);
}

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Events are named by their quantities, so that the codes in demo.ini are tested too. */
static counters *try_open(struct fixture *fixture, int cpu, const char *const *quantities, struct open_failure *failure)
{
    const struct event *events[MAX_GROUP_EVENTS];
    int count = 0;
    for (; quantities[count]; count++) {
        int event = profile_plain_event(fixture->profile, quantities[count]);
        assert_true(event >= 0);
        events[count] = &fixture->profile->events[event];
    }
    struct target_spec target = {.owner = owner_is_shared(events[0]->owner) ? OWNER_L3 : OWNER_CPU, .cpu = cpu};
    counters *group = fixture->source->ops->open(fixture->source, &target, events, count, failure);
    if (group)
        fixture->opened[fixture->open_count++] = group;
    return group;
}

static counters *start(struct fixture *fixture, int cpu, const char *const *quantities)
{
    struct open_failure failure;
    counters *group = try_open(fixture, cpu, quantities, &failure);
    assert_non_null(group);
    assert_int_equal(fixture->source->ops->start(fixture->source, group), 0);
    return group;
}

static struct totals totals_of(struct fixture *fixture, counters *group)
{
    struct totals totals;
    assert_int_equal(fixture->source->ops->read(fixture->source, group, &totals), 0);
    return totals;
}

static double ratio(uint64_t numerator, uint64_t denominator)
{
    return (double)numerator / (double)denominator;
}

TEST(the_profile_feeds_every_column)
{
    struct fixture fixture;
    set_up(&fixture, MODE_BOTH);
    for (const struct column *column = built_in_columns; column < built_in_columns + BUILT_IN_COLUMNS; column++) {
        for (const char *const *term = NAMES(column->numerator, column->denominator); *term; term++) {
            const struct quantity *quantity = profile_find_quantity(fixture.profile, *term);
            if (!quantity || quantity->absent)
                fail_msg("%s lacks %s", column->name, *term);
        }
    }
    tear_down(&fixture);
}

TEST(a_fifth_general_event_is_refused)
{
    struct fixture fixture;
    struct open_failure failure;
    set_up(&fixture, MODE_BOTH);
    start(&fixture, 0, NAMES("cycles", "instructions", "l1d_access", "l1d_miss", "l2_miss", "l3_miss"));
    assert_null(try_open(&fixture, 0, NAMES("l1d_access", "l1d_miss", "l2_miss", "l3_miss", "hitm"), &failure));
    assert_int_equal(failure.fault, FAULT_GROUP);
    assert_int_equal(failure.member, 4);
    tear_down(&fixture);
}

TEST(started_groups_share_a_pmu_until_one_stops)
{
    struct fixture fixture;
    set_up(&fixture, MODE_BOTH);
    counters *first = start(&fixture, 0, NAMES("cycles", "l1d_miss"));
    counters *second = start(&fixture, 0, NAMES("cycles", "l2_miss"));
    counters *software = start(&fixture, 0, NAMES("page_faults"));
    fixture.now_ns += 2 * NS_PER_S;
    assert_int_equal(totals_of(&fixture, first).enabled_ns, 2 * NS_PER_S);
    assert_int_equal(totals_of(&fixture, first).running_ns, NS_PER_S);
    assert_int_equal(totals_of(&fixture, software).running_ns, 2 * NS_PER_S);

    fixture.source->ops->stop(fixture.source, first);
    fixture.now_ns += 3600 * NS_PER_S;
    assert_int_equal(totals_of(&fixture, first).enabled_ns, 2 * NS_PER_S);
    assert_int_equal(totals_of(&fixture, second).running_ns, 3601 * NS_PER_S);
    tear_down(&fixture);
}

/* Each quantity must be at most the one before it. Two minutes take in every change of style and every migration. */
static void assert_nested(const char *const *quantities)
{
    struct fixture fixture;
    set_up(&fixture, MODE_BOTH);
    struct totals before[CPUS] = {0};
    for (int cpu = 0; cpu < CPUS; cpu++)
        start(&fixture, cpu, quantities);
    for (int tick = 0; tick < 120; tick++) {
        fixture.now_ns += NS_PER_S;
        for (int cpu = 0; cpu < CPUS; cpu++) {
            struct totals now = totals_of(&fixture, fixture.opened[cpu]);
            for (int i = 1; quantities[i]; i++)
                assert_true(now.counts[i] - before[cpu].counts[i] <= now.counts[i - 1] - before[cpu].counts[i - 1]);
            before[cpu] = now;
        }
    }
    for (int i = 0; quantities[i]; i++)
        assert_true(before[CHASING_CPU].counts[i] > 0 && before[IDLE_CPU].counts[i] == 0);
    tear_down(&fixture);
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
    struct fixture fixture;
    set_up(&fixture, MODE_BOTH);
    counters *computing = start(&fixture, 0, NAMES("cycles", "stall_l3"));
    counters *chasing = start(&fixture, CHASING_CPU, NAMES("cycles", "stall_l3"));
    counters *sharing = start(&fixture, 5, NAMES("l2_miss", "hitm"));
    fixture.now_ns += NS_PER_S;
    assert_true(ratio(totals_of(&fixture, computing).counts[1], totals_of(&fixture, computing).counts[0]) < 0.02);
    assert_true(ratio(totals_of(&fixture, chasing).counts[1], totals_of(&fixture, chasing).counts[0]) > 0.6);
    assert_true(ratio(totals_of(&fixture, sharing).counts[1], totals_of(&fixture, sharing).counts[0]) > 0.6);

    struct cpu_state states[CPUS];
    fixture.source->ops->cpu_states(fixture.source, fixture.source->machine, states);
    assert_near(states[CHASING_CPU].user_ns + states[CHASING_CPU].kernel_ns, NS_PER_S, 0.001);
    assert_int_equal(states[IDLE_CPU].user_ns + states[IDLE_CPU].kernel_ns, 0);
    tear_down(&fixture);
}

TEST(an_l3_counts_what_its_cpus_send_it)
{
    struct fixture fixture;
    set_up(&fixture, MODE_BOTH);
    const struct machine *machine = fixture.source->machine;
    assert_int_equal(machine->l3_count, 2);
    for (int cpu = 0; cpu < CPUS; cpu++)
        start(&fixture, cpu, NAMES("l3_all_miss"));
    counters *shared = start(&fixture, CHASING_CPU, NAMES("shared_l3_miss"));
    fixture.now_ns += NS_PER_S;
    uint64_t sum = 0;
    for (int cpu = 0; cpu < CPUS; cpu++)
        if (machine->cpus[cpu].l3 == machine->cpus[CHASING_CPU].l3)
            sum += totals_of(&fixture, fixture.opened[cpu]).counts[0];
    assert_true(sum > 0);
    assert_near(totals_of(&fixture, shared).counts[0], sum, 1e-6);
    tear_down(&fixture);
}

TEST(user_and_kernel_add_up)
{
    uint64_t cycles[MODE_COUNT];
    for (enum mode mode = 0; mode < MODE_COUNT; mode++) {
        struct fixture fixture;
        set_up(&fixture, mode);
        counters *group = start(&fixture, SERVING_CPU, NAMES("cycles"));
        fixture.now_ns += NS_PER_S;
        cycles[mode] = totals_of(&fixture, group).counts[0];
        tear_down(&fixture);
    }
    assert_true(cycles[MODE_USER] > 0 && cycles[MODE_KERNEL] > 0);
    assert_near(cycles[MODE_USER] + cycles[MODE_KERNEL], cycles[MODE_BOTH], 1e-6);
}

static void add_sample(void *sum, const struct task_sample *sample)
{
    assert_true(sample->running_ns <= sample->active_ns);
    assert_true(sample->tid == 0 || (sample->process_name && sample->thread_name && sample->cgroup));
    if (sample->group) {
        assert_int_equal(sample->cpu, SERVING_CPU);
        *(uint64_t *)sum += sample->counts[0];
    }
}

TEST(the_task_samples_add_up_to_what_a_cpu_counted)
{
    struct fixture fixture;
    struct error error;
    set_up(&fixture, MODE_BOTH);
    assert_true(fixture.source->ops->attribute(fixture.source, true, &error));
    counters *group = start(&fixture, SERVING_CPU, NAMES("l1d_miss"));
    uint64_t sum = 0;
    for (int tick = 0; tick < 3; tick++) {
        fixture.now_ns += 5 * NS_PER_S;
        assert_int_equal(fixture.source->ops->collect(fixture.source, add_sample, &sum), 0);
    }
    assert_true(sum > 0);
    assert_near(sum, totals_of(&fixture, group).counts[0], 1e-6);
    tear_down(&fixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_profile_feeds_every_column),
        cmocka_unit_test(a_fifth_general_event_is_refused),
        cmocka_unit_test(started_groups_share_a_pmu_until_one_stops),
        cmocka_unit_test(no_part_exceeds_its_whole),
        cmocka_unit_test(the_cores_differ),
        cmocka_unit_test(an_l3_counts_what_its_cpus_send_it),
        cmocka_unit_test(user_and_kernel_add_up),
        cmocka_unit_test(the_task_samples_add_up_to_what_a_cpu_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
