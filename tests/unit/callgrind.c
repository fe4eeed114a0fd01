#include <unistd.h>

#include "../../src/source/simulator/process.h"
#include "check.h"

/* The texts are as Valgrind 3.19 wrote them, shortened. */
static const char status[] = "instrumentation: on\n"
                             "events: Ir Dr Dw I1mr D1mr D1mw ILmr DLmr DLmw\n"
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
    struct slots slots = {0};
    assert_true(callgrind_read_status(status, &slots));
    const struct slot expected[] = {{{22635376, 4529649, 4512335, 1153, 997, 630, 1144, 777, 597}, 22903},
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
    struct slots slots = {0};
    for (size_t length = 0; status + length < strstr(status, "sched status"); length++) {
        char *cut = xstrndup(status, length);
        assert_false(callgrind_read_status(cut, &slots));
        free(cut);
    }
    assert_false(callgrind_read_status("events: Ir\nevents-1: 5\nsched status:\n", &slots));
    slots_free(&slots);
}

TEST(an_output_file_gives_its_summary)
{
    struct slots slots = {0};
    assert_true(callgrind_read_output(
        "pid: 19610\nthread: 2\n\nevents: Ir Dr Dw I1mr D1mr D1mw ILmr DLmr DLmw\nsummary: 124 24 23 36 2\n", &slots));
    assert_int_equal(slots.count, 2);
    assert_int_equal(slots.items[1].costs[COST_D1MR], 2);
    assert_false(
        callgrind_read_output("thread: 1\nevents: Ir Dr Dw I1mr D1mr D1mw ILmr DLmr DLmw\nsummary: 1", &slots));
    assert_false(
        callgrind_read_output("thread: 0\nevents: Ir Dr Dw I1mr D1mr D1mw ILmr DLmr DLmw\nsummary: 1\n", &slots));
    slots_free(&slots);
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
    assert_true(callgrind_read_log(log, 9).complains);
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

/* Two slots, of which the first is the main thread's. */
static void charge(struct process *process, struct ledger *ledger, uint64_t first, uint64_t second, int second_tid)
{
    struct slot items[] = {{{first}, process->pid}, {{second}, second_tid}};
    process_charge(process, &(struct slots){items, 2}, ledger);
}

static uint64_t instructions(struct ledger *ledger, int tid)
{
    struct usage usage;
    assert_true(ledger_read(ledger, tid, &usage));
    assert_true(usage.active_ns > 0);
    return usage.costs[COST_IR];
}

TEST(threads_that_follow_each_other_in_a_slot_are_told_apart)
{
    struct ledger *ledger = ledger_new();
    struct process process = {.pid = getpid(), .log.from_exec = true};
    const struct target *threads;
    charge(&process, ledger, 10, 100, 4000001);
    charge(&process, ledger, 10, 130, 4000002);
    assert_int_equal(ledger_publish(ledger, &threads), 3);
    assert_true(!threads[0].ended && threads[1].ended && !threads[2].ended);
    assert_int_equal(instructions(ledger, 4000001), 100);

    charge(&process, ledger, 15, 137, 0);
    charge(&process, ledger, 15, 139, 0);
    assert_int_equal(ledger_publish(ledger, &threads), 3);
    assert_int_equal(instructions(ledger, process.pid), 15);
    assert_int_equal(instructions(ledger, 4000002), 37);
    assert_int_equal(instructions(ledger, threads[2].tid), 2);
    assert_int_equal(ledger_publish(ledger, &threads), 1);
    slots_free(&process.charged);
    ledger_free(ledger);
}

TEST(a_fork_is_not_charged_its_parents_work_and_totals_never_fall)
{
    struct ledger *ledger = ledger_new();
    struct process process = {.pid = getpid()};
    const struct target *threads;
    charge(&process, ledger, 1000, 500, 0);
    charge(&process, ledger, 1020, 500, 0);
    charge(&process, ledger, 3, 0, 0);
    assert_int_equal(ledger_publish(ledger, &threads), 1);
    assert_int_equal(instructions(ledger, process.pid), 23);
    slots_free(&process.charged);
    ledger_free(ledger);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_status_gives_each_slot_and_its_thread),
        cmocka_unit_test(a_cut_or_foreign_status_is_refused),
        cmocka_unit_test(an_output_file_gives_its_summary),
        cmocka_unit_test(a_log_tells_an_exec_from_a_fork),
        cmocka_unit_test(a_complaint_is_cut_out_of_its_log),
        cmocka_unit_test(giving_up_on_debugging_data_is_a_complaint),
        cmocka_unit_test(any_cache_size_is_made_acceptable),
        cmocka_unit_test(threads_that_follow_each_other_in_a_slot_are_told_apart),
        cmocka_unit_test(a_fork_is_not_charged_its_parents_work_and_totals_never_fall),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
