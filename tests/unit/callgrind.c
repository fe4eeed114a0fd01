#include "check.h"
#include "misstop/clock.h"
#include "misstop/partial.h"
#include "source/callgrind/account.h"
#include "source/callgrind/line_costs.h"

/* The texts are as Valgrind 3.19 wrote them, shortened. */
static const char status[] = "instrumentation: on\n"
                             "executed-bbs: 5023404\n"
                             "events: Ir Dr Dw I1mr D1mr D1mw ILmr DLmr DLmw\n"
                             "part: 2\n"
                             "threads: 1 2 3\n"
                             "events-1: 22635376 4529649 4512335 1153 997 630 1144 777 597\n"
                             "function-1-0: (below main)\n"
                             "events-1-0: 9 9 9\n"
                             "events-2: 13500001000 2700073\n"
                             "events-3: 5\n"
                             "\nsched status:\n"
                             "Thread 1: status = VgTs_WaitSys syscall 202 (lwpid 22903)\n"
                             "Thread 3: status = VgTs_Runnable (lwpid 22905)\n";

TEST(a_status_gives_each_slot_and_its_thread)
{
    struct answer answer = {0};
    assert_true(callgrind_read_answer(status, &answer));
    assert_true(answer.part == 2 && answer.blocks == 5023404);
    struct slots slots = answer.slots;
    const struct valgrind_slot expected[] = {{{22635376, 4529649, 4512335, 1153, 997, 630, 1144, 777, 597}, 22903},
                                             {{13500001000, 2700073}, 0},
                                             {{5}, 22905}};
    assert_int_equal(slots.count, 3);
    for (int i = 0; i < 3; i++) {
        assert_memory_equal(slots.items[i].costs, expected[i].costs, sizeof expected[i].costs);
        assert_int_equal(slots.items[i].tid, expected[i].tid);
    }
    slots_free(&slots);
}

TEST(a_cut_or_foreign_status_is_refused)
{
    struct answer answer = {0};
    for (size_t length = 0; status + length < strstr(status, "sched status"); length++) {
        char *cut = xstrndup(status, length);
        assert_false(callgrind_read_answer(cut, &answer));
        free(cut);
    }
    assert_false(callgrind_read_answer("events: Ir\nevents-1: 5\nsched status:\n", &answer));
    slots_free(&answer.slots);
}

static struct dump read_dump(const char *text, size_t length)
{
    struct dump dump = {0};
    for (const char *line = text; line < text + length; line += strcspn(line, "\n") + 1) {
        size_t whole = strcspn(line, "\n") + 1, left = (size_t)(text + length - line);
        char *copy = xstrndup(line, whole < left ? whole : left);
        callgrind_read_dump_line(copy, &dump);
        free(copy);
    }
    return dump;
}

TEST(an_output_file_gives_its_costs_only_once_it_is_whole)
{
    static const char file[] = "pid: 19610\npart: 4\nthread: 2\n\ndesc: Timerange: Basic block 29116592 - 29128943\n"
                               "desc: Trigger: --dump-before=posix_spawn@@GLIBC_2.15\n"
                               "events: Ir Dr Dw I1mr D1mr D1mw ILmr DLmr DLmw\nsummary: 124 24 23 36 2\n\n"
                               "cfn=(7) pthread_create@@GLIBC_2.34\n0 124 24\n\ntotals: 130 24 23 36 3\n";
    struct dump dump = read_dump(file, strlen(file));
    assert_true(dump.complete && dump.starts_threads && dump.trigger == TRIGGER_FORK);
    assert_true(dump.part == 4 && dump.slot == 1 && dump.first_block == 29116592 && dump.last_block == 29128943);
    assert_true(dump.summary[COST_D1MR] == 2 && dump.totals[COST_D1MR] == 3);
    for (size_t length = 0; length < strlen(file); length++)
        assert_false(read_dump(file, length).complete);
    assert_false(read_dump(strstr(file, "desc: "), strlen(strstr(file, "desc: "))).complete);
}

TEST(lines_get_their_own_costs_under_names_that_may_have_been_given_for_a_callee)
{
    static const char *const file[] = {"summary: 9 9\n",
                                       "ob=(1) /bin/app\n",
                                       "fl=(1) a.c\n",
                                       "fn=(1) main\n",
                                       "3 10 1\n",
                                       "cob=(2) /lib/libc.so.6\n",
                                       "cfi=(2) ???\n",
                                       "cfn=(2) puts@@GLIBC_2.2.5\n",
                                       "calls=1 0 \n",
                                       "3 500 50\n",
                                       "3 1 1\n",
                                       "fi=(3) a.h\n",
                                       "7 20\n",
                                       "\n",
                                       "fn=(3) f(int, char)\n",
                                       "9 30\n",
                                       "ob=(2)\n",
                                       "fl=(2)\n",
                                       "fn=(2)\n",
                                       "0 40\n",
                                       "fn=(4) 0x0000000000001260\n",
                                       "0 1\n",
                                       "fn=(5) 0x0000000000001280\n",
                                       "0 2\n",
                                       "totals: 104 2\n"};
    struct line_costs *reader = line_costs_new();
    for (int i = 0; i < COUNT_OF(file); i++)
        line_costs_read(reader, file[i]);
    struct code *code = line_costs_finish(reader);
    struct text rows = {0};
    for (int i = 0; i < code->row_count; i++) {
        const struct code_site *site = &code->rows[i].site;
        text_add(&rows, "%s %s %s:%d %d; ", site->object, site->function ? site->function : "-",
                 site->file ? site->file : "-", site->line, (int)code_counts(code, i)[COST_IR]);
    }
    assert_string_equal(rows.data, "/bin/app main a.c:3 11; /bin/app main a.h:7 20; /bin/app f(int, char) a.c:9 30; "
                                   "/lib/libc.so.6 puts -:0 40; /lib/libc.so.6 - -:0 3; ");
    text_free(&rows);
    code_free(code);
}

TEST(a_log_tells_an_exec_from_a_fork)
{
    struct run_log log = callgrind_read_log("==7== Command: /a/my\\ prog -x /b\n==7== For interactive control, run\n"
                                            "==8== Collected : 241056 58726\n",
                                            7);
    assert_string_equal(log.name, "my prog");
    assert_true(log.from_exec && !log.finished && !log.complains);
    log = callgrind_read_log("==8== Command: sh -c valgrind: \n==8== \n==8== Collected : 244675 59721\n", 8);
    assert_true(!log.from_exec && log.finished && !log.complains);
}

TEST(a_complaint_is_cut_out_of_its_log)
{
    const char *log =
        "==9== For interactive control, run\n==9== valgrind: Unrecognised instruction\n==9== Events    : Ir\n";
    assert_true(callgrind_read_log(log, 9).complains && !callgrind_read_log(log, 9).too_many_threads);
    assert_true(
        callgrind_read_log("Use --max-threads=INT to specify a larger number of threads\n", 9).too_many_threads);
    char *complaint = callgrind_complaint(log);
    assert_string_equal(complaint, "==9== valgrind: Unrecognised instruction\n");
    free(complaint);
}

/* As Valgrind 3.19 ends on a program from clang -g. */
TEST(giving_up_on_debugging_data_is_a_complaint)
{
    const char *log = "==9== For interactive control, run\n### unhandled dwarf2 abbrev form code 0x25\n"
                      "==9== Valgrind: debuginfo reader: ensure_valid failed:\n";
    struct run_log facts = callgrind_read_log(log, 9);
    assert_true(facts.complains && facts.cannot_read_symbols);
    char *complaint = callgrind_complaint(log);
    assert_string_equal(complaint, "==9== Valgrind: debuginfo reader: ensure_valid failed:\n");
    free(complaint);
}

TEST(any_cache_size_is_made_acceptable)
{
    assert_int_equal(callgrind_geometry(48 << 10, 8).ways, 12);
    assert_int_equal(callgrind_geometry(48 << 10, 8).bytes, 48 << 10);
    assert_int_equal(callgrind_geometry(30 << 20, 16).bytes, 30 << 20);
    for (uint64_t bytes = 1; bytes < UINT64_C(1) << 36; bytes += bytes / 7 + 1) {
        struct geometry cache = callgrind_geometry(bytes, 16);
        unsigned sets = cache.bytes / cache.ways / cache.line_bytes;
        assert_true(sets > 0 && (sets & (sets - 1)) == 0 && sets * cache.ways * cache.line_bytes == cache.bytes);
        assert_true(cache.bytes > cache.line_bytes && cache.bytes <= INT32_MAX);
        if (bytes > 1 << 16 && bytes < 1 << 30)
            assert_in_range(cache.bytes, bytes - bytes / 30, bytes + bytes / 30);
    }
}

enum { PID = 4000000, CHILD = 4000010 };

static struct thread_totals *thread_totals;
static struct forks forks;
static struct process_account parent, child;
static const struct target_spec *threads;
static int thread_count;

static int begin(void **state)
{
    (void)state;
    thread_totals = thread_totals_new();
    parent = (struct process_account){.pid = PID, .thread_totals = thread_totals};
    child = (struct process_account){.pid = CHILD, .thread_totals = thread_totals, .forked = true};
    account_add_exec(&parent, "parent");
    return 0;
}

static int end(void **state)
{
    (void)state;
    account_close(&parent);
    account_close(&child);
    free(forks.items);
    forks = (struct forks){0};
    thread_totals_free(thread_totals);
    return 0;
}

/* Two slots, of which the first is the main thread's. */
static void add_answer(struct process_account *account, int part, uint64_t first, uint64_t second, int second_tid)
{
    struct valgrind_slot items[] = {{{first}, account->pid}, {{second}, second_tid}};
    account_add_answer(account, &(struct answer){{items, 2}, part, UINT64_MAX}, &forks);
    account_charge(account);
}

static void answer(struct process_account *account, int part, uint64_t first, uint64_t second, int second_tid)
{
    account_begin_query(account);
    add_answer(account, part, first, second, second_tid);
}

static void add_dump(struct process_account *account, struct dump dump)
{
    account_add_dump(account, &dump, &forks);
    account_charge(account);
}

/* Of the main thread. */
static struct dump dump_of(enum trigger trigger, uint64_t first_block, uint64_t last_block, uint64_t instructions)
{
    return (struct dump){.part = 1,
                         .trigger = trigger,
                         .first_block = first_block,
                         .last_block = last_block,
                         .summary = {instructions},
                         .totals = {instructions}};
}

static int publish(void)
{
    return thread_count = thread_totals_publish(thread_totals, &threads);
}

static uint64_t instructions(int tid)
{
    struct thread_usage usage;
    assert_true(thread_totals_read(thread_totals, tid, &usage));
    return usage.costs[COST_IR];
}

static const char *why_partial(int tid)
{
    for (int i = 0; i < thread_count; i++)
        if (threads[i].tid == tid)
            return threads[i].partial;
    fail_msg("thread %d is not listed", tid);
    return NULL;
}

TEST(threads_that_follow_each_other_in_a_slot_are_told_apart)
{
    answer(&parent, 0, 10, 100, PID + 1);
    answer(&parent, 0, 10, 130, PID + 2);
    assert_int_equal(publish(), 3);
    assert_true(!threads[0].ended && threads[1].ended && !threads[2].ended);
    assert_int_equal(instructions(PID + 1), 100);
    assert_true(!why_partial(PID) && why_partial(PID + 1) && !partial_is_loss(why_partial(PID + 2)));

    answer(&parent, 0, 15, 137, 0);
    answer(&parent, 0, 15, 139, 0);
    assert_int_equal(publish(), 3);
    assert_int_equal(instructions(PID), 15);
    assert_int_equal(instructions(PID + 2), 37);
    assert_int_equal(instructions(threads[2].tid), 2);
    assert_int_equal(publish(), 1);
}

TEST(answers_and_dumps_count_nothing_twice)
{
    answer(&parent, 0, 100, 0, 0);
    account_begin_query(&parent);
    add_dump(&parent, dump_of(TRIGGER_FORK, 0, 50, 300));
    add_answer(&parent, 0, 250, 0, 0); /* it was given before the dump, and arrives after it */
    answer(&parent, 1, 40, 0, 0);
    add_dump(&parent, dump_of(TRIGGER_EXIT, 50, 60, 70));
    answer(&child, 1, 20, 0, 0);
    add_dump(&child, dump_of(TRIGGER_EXIT, 50, 90, 500));
    assert_int_equal(publish(), 2);
    assert_true(instructions(PID) == 370 && instructions(CHILD) == 500 && !why_partial(PID) && !why_partial(CHILD));
}

TEST(a_child_is_not_charged_what_its_parents_other_threads_did)
{
    struct dump before_fork = dump_of(TRIGGER_FORK, 0, 50, 300), copy = dump_of(TRIGGER_EXIT, 50, 90, 9000);
    before_fork.starts_threads = true;
    copy.slot = 1;
    copy.totals[COST_IR] += 100;
    add_dump(&parent, before_fork);
    answer(&child, 1, 20, 9000, 0);
    add_dump(&child, dump_of(TRIGGER_EXIT, 50, 90, 500));
    add_dump(&child, copy);
    assert_int_equal(publish(), 2);
    assert_true(instructions(CHILD) == 500 && !why_partial(CHILD));
}

TEST(a_child_whose_fork_was_not_dumped_counts_from_its_first_answer_and_is_partial)
{
    answer(&child, 0, 1000, 500, 0);
    answer(&child, 0, 1020, 500, 0);
    add_dump(&child, dump_of(TRIGGER_EXIT, 0, 90, 1023));
    assert_int_equal(publish(), 1);
    assert_true(instructions(CHILD) == 23 && partial_is_loss(why_partial(CHILD)));
}

TEST(programs_that_follow_each_other_add_up_whether_their_logs_or_their_dumps_are_seen_first)
{
    add_dump(&parent, dump_of(TRIGGER_EXEC, 0, 50, 300));
    account_add_exec(&parent, "second");
    add_dump(&parent, dump_of(TRIGGER_EXEC, 0, 50, 300));
    add_dump(&parent, dump_of(TRIGGER_FORK, 0, 50, 300));
    account_add_exec(&parent, "third");
    answer(&parent, 1, 7, 0, 0);
    publish();
    assert_true(instructions(PID) == 907 && !why_partial(PID));
    assert_string_equal(threads[0].name, "third");
}

static void assert_lost(int tid)
{
    publish();
    assert_true(partial_is_loss(why_partial(tid)));
    publish();
    assert_null(why_partial(tid));
}

TEST(what_callgrind_loses_makes_one_tick_partial)
{
    answer(&parent, 0, 100, 0, 0);
    answer(&parent, 0, 3, 0, 0); /* the program zeroed its costs */
    assert_lost(PID);
    assert_int_equal(instructions(PID), 103);

    add_dump(&parent, dump_of(TRIGGER_FORK, 0, 50, 300));
    add_dump(&parent, dump_of(TRIGGER_FORK, 60, 70, 300)); /* one between them is missing */
    assert_lost(PID);

    struct dump after_handler = dump_of(TRIGGER_FORK, 70, 80, 9000000);
    after_handler.totals[COST_IR] = 1000;
    answer(&parent, 2, 8000000, 0, 0);
    add_dump(&parent, after_handler);
    assert_lost(PID);

    account_add_exec(&parent, "second"); /* with no dump before it */
    assert_lost(PID);
}

TEST(work_that_is_reported_late_marks_the_tick_that_lacks_it_and_the_tick_that_has_it)
{
    answer(&parent, 0, 100, 0, 0);
    parent.cpu_ns += 300 * NS_PER_MS;
    for (int tick = 0; tick < 4; tick++) {
        if (tick == 2)
            answer(&parent, 0, 900, 0, 0);
        else
            account_miss_answer(&parent);
        publish();
        assert_int_equal(why_partial(PID) != NULL, tick == 0 || tick == 2);
        assert_false(partial_is_loss(why_partial(PID)));
    }
}

#define WITH_ACCOUNTS(test) cmocka_unit_test_setup_teardown(test, begin, end)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_status_gives_each_slot_and_its_thread),
        cmocka_unit_test(a_cut_or_foreign_status_is_refused),
        cmocka_unit_test(an_output_file_gives_its_costs_only_once_it_is_whole),
        cmocka_unit_test(lines_get_their_own_costs_under_names_that_may_have_been_given_for_a_callee),
        cmocka_unit_test(a_log_tells_an_exec_from_a_fork),
        cmocka_unit_test(a_complaint_is_cut_out_of_its_log),
        cmocka_unit_test(giving_up_on_debugging_data_is_a_complaint),
        cmocka_unit_test(any_cache_size_is_made_acceptable),
        WITH_ACCOUNTS(threads_that_follow_each_other_in_a_slot_are_told_apart),
        WITH_ACCOUNTS(answers_and_dumps_count_nothing_twice),
        WITH_ACCOUNTS(a_child_is_not_charged_what_its_parents_other_threads_did),
        WITH_ACCOUNTS(a_child_whose_fork_was_not_dumped_counts_from_its_first_answer_and_is_partial),
        WITH_ACCOUNTS(programs_that_follow_each_other_add_up_whether_their_logs_or_their_dumps_are_seen_first),
        WITH_ACCOUNTS(what_callgrind_loses_makes_one_tick_partial),
        WITH_ACCOUNTS(work_that_is_reported_late_marks_the_tick_that_lacks_it_and_the_tick_that_has_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
