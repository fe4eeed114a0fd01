/* One CPU's counts, shared out among its tasks. Each group here has one event. */
#include "source/perf/attribution/accounting.h"

#include "check.h"

enum { CPU = 3, GROUPS = 2, NOBODY = 0, A, B, C, TASKS, FIRST_ID = 1 << 23 /* above any real task's */ };

enum { LAUNCHER = 1 << 30, JOB }; /* cgroups */

struct charged {
    uint64_t active_ms, running_ms[GROUPS], counts[GROUPS];
};

static struct task_names task_names;
static struct accounting accounting;
static struct accounted_group groups[GROUPS];
static struct charged charged[TASKS], charged_in_job;
static bool lost_records;

static struct task_id id_of(int task)
{
    int id = task == UNKNOWN_TASK || task == NOBODY ? task : FIRST_ID + task;
    return (struct task_id){id, id};
}

static int set_up(void **state)
{
    (void)state;
    task_names.cgroups.sees_root = true;
    cgroup_paths_add(&task_names.cgroups, LAUNCHER, "/launcher");
    cgroup_paths_add(&task_names.cgroups, JOB, "/job");
    accounting = (struct accounting){.task_names = &task_names, .running = id_of(UNKNOWN_TASK)};
    for (int i = 0; i < GROUPS; i++) {
        groups[i] = (struct accounted_group){.handle = &groups[i], .event_count = 1};
        accounting_add(&accounting, &groups[i]);
    }
    accounting_started(&accounting, &groups[0]);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    for (int i = 0; i < GROUPS; i++)
        accounting_remove(&accounting, &groups[i]);
    accounting_free(&accounting);
    task_names_free(&task_names);
    return 0;
}

static struct totals totals(uint64_t running_ms, uint64_t count)
{
    return (struct totals){running_ms * NS_PER_MS, running_ms * NS_PER_MS, .counts = {count}};
}

/* The sample of the group that is on, and then the record of the switch. */
static void change_in(int cgroup, int leaving, int coming, uint64_t at_ms, int group, struct totals now)
{
    accounting_sample(&accounting, &groups[group], id_of(leaving), cgroup, &now);
    accounting_switch(&accounting, id_of(leaving), id_of(coming), at_ms * NS_PER_MS);
}

static void change(int leaving, int coming, uint64_t at_ms, int group, struct totals now)
{
    change_in(LAUNCHER, leaving, coming, at_ms, group, now);
}

static void settle(int group, struct totals now)
{
    accounting_read(&accounting, &groups[group], &now);
}

static void add_charge(struct charged *sum, int group, const struct task_sample *task_sample)
{
    sum->active_ms += group == 0 ? task_sample->active_ns / NS_PER_MS : 0;
    sum->running_ms[group] += task_sample->running_ns / NS_PER_MS;
    sum->counts[group] += task_sample->counts[0];
}

static void note_charge(void *context, const struct task_sample *task_sample)
{
    (void)context;
    int task = task_sample->tid ? task_sample->tid - FIRST_ID : NOBODY, group = task_sample->group == &groups[1];
    assert_int_equal(task_sample->cpu, CPU);
    assert_in_range(task, NOBODY, TASKS - 1);
    add_charge(&charged[task], group, task_sample);
    if (task_sample->cgroup && strcmp(task_sample->cgroup, "/job") == 0)
        add_charge(&charged_in_job, group, task_sample);
    lost_records = task_sample->lost_records;
}

static void collect(uint64_t at_ms)
{
    memset(charged, 0, sizeof charged);
    charged_in_job = (struct charged){0};
    accounting_collect(&accounting, CPU, at_ms * NS_PER_MS, note_charge, NULL);
}

#define assert_charged(task, active, group, running, count)         \
    do {                                                            \
        assert_int_equal(charged[task].active_ms, active);          \
        assert_int_equal(charged[task].running_ms[group], running); \
        assert_int_equal(charged[task].counts[group], count);       \
    } while (0)

TEST(the_task_that_leaves_owns_what_was_counted_and_the_last_one_the_rest)
{
    change(A, B, 10, 0, totals(10, 100));
    change(B, NOBODY, 30, 0, totals(30, 150));
    change(NOBODY, A, 60, 0, totals(60, 152));
    change(A, C, 70, 0, totals(70, 352));
    settle(0, totals(100, 359));
    collect(100);
    assert_charged(A, 20, 0, 20, 300);
    assert_charged(B, 20, 0, 20, 50);
    assert_charged(C, 30, 0, 30, 7);
    assert_charged(NOBODY, 30, 0, 30, 2);
    assert_charged(A, 20, 1, 0, 0);

    settle(0, totals(200, 400));
    collect(200);
    assert_charged(C, 100, 0, 100, 41);
    assert_charged(A, 0, 0, 0, 0);
}

TEST(a_task_that_never_yields_is_charged_once_it_is_spotted)
{
    settle(0, totals(100, 500));
    collect(100);
    assert_charged(NOBODY, 100, 0, 100, 500);
    accounting_timer_sample(&accounting, id_of(A), 110 * NS_PER_MS);
    accounting_timer_sample(&accounting, id_of(B), 120 * NS_PER_MS); /* only a switch changes what is known */
    settle(0, totals(200, 1200));
    collect(200);
    assert_charged(A, 100, 0, 100, 700);
}

TEST(a_stopped_groups_remainder_is_for_the_task_that_ran_when_it_stopped)
{
    change(A, B, 10, 0, totals(10, 100));
    accounting_stopped(&accounting, &groups[0]); /* at 40 ms */
    accounting_started(&accounting, &groups[1]);
    change(B, C, 70, 1, totals(30, 9));
    settle(0, totals(40, 160));
    settle(1, totals(60, 13));
    collect(100);
    assert_charged(A, 10, 1, 0, 0);
    assert_charged(B, 60, 0, 30, 60);
    assert_charged(B, 60, 1, 30, 9);
    assert_charged(C, 30, 0, 0, 0);
    assert_charged(C, 30, 1, 30, 4);
}

TEST(a_task_that_is_being_reaped_is_known_from_its_coming)
{
    change(A, B, 10, 0, totals(10, 100));
    change(UNKNOWN_TASK, A, 30, 0, totals(30, 150));
    collect(30);
    assert_charged(B, 20, 0, 20, 50);
}

TEST(what_spans_lost_records_is_charged_to_nobody)
{
    change(A, B, 10, 0, totals(10, 100));
    accounting_records_lost(&accounting);
    change(C, A, 50, 0, totals(50, 900));
    change(A, B, 60, 0, totals(60, 930));
    collect(60);
    assert_charged(A, 20, 0, 20, 130);
    assert_charged(B, 0, 0, 0, 0);
    assert_charged(C, 0, 0, 0, 0);
    assert_charged(NOBODY, 40, 0, 40, 800);
    assert_true(lost_records);
    change(B, A, 70, 0, totals(70, 940));
    collect(70);
    assert_false(lost_records);
}

TEST(after_lost_records_a_spotted_task_has_only_the_time_since)
{
    change(A, B, 10, 0, totals(10, 100));
    accounting_records_lost(&accounting);
    accounting_timer_sample(&accounting, id_of(C), 70 * NS_PER_MS);
    settle(0, totals(100, 900));
    collect(100);
    assert_charged(C, 30, 0, 0, 0);
    assert_charged(NOBODY, 60, 0, 90, 800);
    settle(0, totals(200, 950));
    collect(200);
    assert_charged(C, 100, 0, 100, 50);
}

TEST(a_group_that_was_off_the_counters_may_have_missed_switches)
{
    change(A, B, 10, 0, totals(10, 100));
    accounting_switch(&accounting, id_of(B), id_of(C), 30 * NS_PER_MS);
    change(C, A, 50, 0, (struct totals){50 * NS_PER_MS, 25 * NS_PER_MS, .counts = {400}});
    collect(50);
    assert_charged(A, 10, 0, 10, 100);
    assert_charged(B, 20, 0, 0, 0);
    assert_charged(C, 20, 0, 0, 0);
    assert_charged(NOBODY, 0, 0, 15, 300);
}

TEST(a_sample_that_a_read_has_overtaken_is_not_charged_again)
{
    change(NOBODY, A, 10, 0, totals(10, 0));
    settle(0, totals(50, 500));
    change(A, B, 49, 0, totals(49, 490));
    change(B, A, 60, 0, totals(60, 520));
    collect(60);
    assert_int_equal(charged[A].counts[0], 500);
    assert_int_equal(charged[B].counts[0], 20);
}

TEST(each_time_slice_goes_to_the_cgroup_in_which_it_ends)
{
    change_in(LAUNCHER, A, B, 10, 0, totals(10, 100));
    change_in(LAUNCHER, B, A, 20, 0, totals(20, 105));
    settle(0, totals(50, 405)); /* as at a turn, before the sample that shows A's new cgroup */
    change_in(JOB, A, B, 60, 0, totals(60, 505));
    collect(60);
    assert_charged(A, 50, 0, 50, 500);
    assert_int_equal(charged_in_job.active_ms, 40);
    assert_int_equal(charged_in_job.counts[0], 400);
}

TEST(any_schedule_is_charged_exactly)
{
    uint64_t seed = 7, now_ms = 0, on_ms[GROUPS] = {0}, counts[GROUPS] = {0};
    int running = A, on = 0;
    accounting_timer_sample(&accounting, id_of(running), 0);
    for (int tick = 0; tick < 200; tick++) {
        struct charged expected[TASKS] = {0};
        for (int steps = random_below(&seed, 20); steps >= 0; steps--) {
            uint64_t ms = 1 + (uint64_t)random_below(&seed, 9), count = (uint64_t)random_below(&seed, 1000);
            expected[running].active_ms += ms;
            expected[running].running_ms[on] += ms;
            expected[running].counts[on] += count;
            now_ms += ms;
            on_ms[on] += ms;
            counts[on] += count;
            if (random_below(&seed, 4)) {
                int coming = random_below(&seed, TASKS);
                change(running, coming, now_ms, on, totals(on_ms[on], counts[on]));
                running = coming;
            } else {
                settle(on, totals(on_ms[on], counts[on]));
                accounting_stopped(&accounting, &groups[on]);
                on = !on;
                accounting_started(&accounting, &groups[on]);
            }
        }
        collect(now_ms);
        assert_memory_equal(charged, expected, sizeof expected);
    }
}

#define ON_A_NEW_LEDGER(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_A_NEW_LEDGER(the_task_that_leaves_owns_what_was_counted_and_the_last_one_the_rest),
        ON_A_NEW_LEDGER(a_task_that_never_yields_is_charged_once_it_is_spotted),
        ON_A_NEW_LEDGER(a_stopped_groups_remainder_is_for_the_task_that_ran_when_it_stopped),
        ON_A_NEW_LEDGER(a_task_that_is_being_reaped_is_known_from_its_coming),
        ON_A_NEW_LEDGER(what_spans_lost_records_is_charged_to_nobody),
        ON_A_NEW_LEDGER(after_lost_records_a_spotted_task_has_only_the_time_since),
        ON_A_NEW_LEDGER(a_group_that_was_off_the_counters_may_have_missed_switches),
        ON_A_NEW_LEDGER(a_sample_that_a_read_has_overtaken_is_not_charged_again),
        ON_A_NEW_LEDGER(each_time_slice_goes_to_the_cgroup_in_which_it_ends),
        ON_A_NEW_LEDGER(any_schedule_is_charged_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
