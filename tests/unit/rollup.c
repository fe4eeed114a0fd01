/* From the rows of a frame to those of a table, and their order. */
#include "misstop/planner.h"
#include "sampler/state.h"
#include "toy.h"

static const double EXACT = 1e-9;

static struct frame *frame;
static struct table table;

#define EVERY_COLUMN ((struct bits){{UINT64_MAX, UINT64_MAX}})

/* Takes the machine over. The tick is one second, so a count is a rate. */
static void begin(struct machine *machine)
{
    struct catalog *catalog = toy_catalog(machine);
    struct plan *plan = plan_on_paper(machine, catalog, &(struct method){0}, EVERY_COLUMN);
    frame_release(frame);
    frame = frame_new(plan, 1);
    frame->duration_ns = NS_PER_S;
    plan_release(plan);
    catalog_release(catalog);
    machine_release(machine);
}

static int free_all(void **state)
{
    (void)state;
    table_free(&table);
    frame_release(frame);
    return 0;
}

#define COUNTS(...) ((const uint64_t[TOY_EVENTS]){__VA_ARGS__})

/* Each of its groups ran throughout. */
static struct row *add_row(enum owner owner, int id, int kind, const uint64_t *counts)
{
    struct row *row = frame_add_row(frame, owner, id, kind);
    const struct kind_plan *plan = &frame->plan->kinds[kind];
    row->busy_ns = row->total_ns = NS_PER_S;
    for (int i = 0; i < plan->group_count; i++) {
        const struct group *group = &plan->groups[i];
        if ((owner_is_shared(group->owner)) != (owner == OWNER_L3))
            continue;
        row->readings[i] = (struct reading){.running_ns = NS_PER_S, .window_ns = NS_PER_S};
        for (int member = 0; member < group->event_count; member++)
            row->counts[group->counts_offset + member] = counts[group->events[member]];
    }
    return row;
}

static struct row *add_cpu(int id, const uint64_t *counts)
{
    return add_row(OWNER_CPU, id, frame->plan->machine->cpus[id].kind, counts);
}

static struct row *add_task(int pid, int tid, int cpu, uint64_t active_ms, const uint64_t *counts)
{
    struct row *row = add_row(OWNER_TASK, tid, frame->plan->machine->cpus[cpu].kind, counts);
    row->per_task = true;
    row->pid = pid;
    row->cpu = cpu;
    row->busy_ns = active_ms * NS_PER_MS;
    for (int i = 0; i < frame->plan->kinds[row->kind].group_count; i++)
        row->readings[i].running_ns = row->readings[i].window_ns = row->busy_ns;
    return row;
}

static const struct table_row *row_of(enum scope scope, int id)
{
    frame_finish(frame);
    table_build(&table, frame, scope, EVERY_COLUMN);
    const struct table_row *row = table_find(&table, id);
    assert_non_null(row);
    return row;
}

/* A table and a single cell must agree. */
static struct cell cell(enum scope scope, int id, int column)
{
    struct cell built = row_of(scope, id)->cells[column], single = table_cell(frame, scope, id, column);
    assert_true(built.status == single.status && built.value == single.value && built.marks == single.marks);
    return built;
}

struct sums {
    double loads, misses, stalls;
    int online;
};

static void check_sums(enum scope scope, int id, const struct sums *sums)
{
    assert_int_equal(row_of(scope, id)->members, sums->online);
    if (!sums->online) {
        assert_absent(cell(scope, id, COL_L1D_MISS), STATUS_OFFLINE);
        return;
    }
    assert_cell(cell(scope, id, COL_L1D_MISS), sums->misses, EXACT);
    assert_cell(cell(scope, id, COL_L1D_MISS_PCT), 100 * sums->misses / sums->loads, EXACT);
    assert_cell(cell(scope, id, COL_L1D_HIT), fmax(sums->loads - sums->misses, 0), EXACT);
    assert_cell(cell(scope, id, COL_STALL_L1D), sums->stalls, EXACT);
}

TEST(sums_are_divided_and_clamped_last_and_products_are_worked_out_first)
{
    uint64_t seed = 6;
    for (int round = 0; round < 60; round++) {
        struct sums all = {0}, nodes[TOY_CPUS] = {0};
        struct machine *machine = toy_machine(false);
        begin(machine);
        for (int cpu = TOY_CPUS - 1; cpu >= 0; cpu--) {
            int node = machine->cpus[cpu].node = random_below(&seed, 3);
            int loads = 1 + random_below(&seed, 9999), misses = random_below(&seed, 9999);
            int stalls = random_below(&seed, 9999);
            bool online = random_below(&seed, 4);
            add_cpu(cpu, COUNTS([LOADS] = loads, [MISS1] = misses, [STALLS] = stalls))->status =
                online ? STATUS_OK : STATUS_OFFLINE;
            for (int i = 0; online && i < 2; i++) {
                struct sums *sums = i ? &all : &nodes[node];
                sums->loads += loads;
                sums->misses += misses;
                sums->stalls += (double)stalls * misses / loads;
                sums->online++;
            }
        }
        check_sums(SCOPE_ALL, 0, &all);
        for (int cpu = 0; cpu < TOY_CPUS; cpu++)
            check_sums(SCOPE_NODE, machine->cpus[cpu].node, &nodes[machine->cpus[cpu].node]);
        if (all.online)
            assert_cell(table.total.cells[COL_L1D_MISS], all.misses, EXACT);
    }
}

TEST(an_idle_cpu_adds_nothing_and_any_absent_one_makes_the_sum_absent)
{
    begin(toy_machine(false));
    add_cpu(0, COUNTS([LOADS] = 4000, [MISS1] = 1000));
    add_cpu(1, COUNTS(0))->busy_ns = 0;
    assert_absent(cell(SCOPE_CPU, 1, COL_L1D_MISS_PCT), STATUS_UNDEFINED);
    assert_cell(cell(SCOPE_CPU, 1, COL_STALL_L1D), 0, 0);
    assert_cell(cell(SCOPE_SOCKET, 0, COL_L1D_MISS_PCT), 25, EXACT);
    assert_cell(cell(SCOPE_SOCKET, 0, COL_BUSY_PCT), 50, EXACT);

    static const struct reading readings[] = {
        {.window_ns = 1}, {.status = STATUS_FAILED}, {.running_ns = 1, .window_ns = 1, .dead = UINT16_MAX}};
    static const enum status statuses[] = {STATUS_STARVED, STATUS_FAILED, STATUS_DEAD};
    for (int i = 0; i < COUNT_OF(readings); i++) {
        for (int group = 0; group < frame->plan->kinds[BIG].group_count; group++)
            frame->rows[1].readings[group] = readings[i];
        assert_absent(cell(SCOPE_SOCKET, 0, COL_L1D_MISS), statuses[i]);
        assert_absent(cell(SCOPE_SOCKET, 0, COL_L1D_MISS_PCT), statuses[i]);
    }
}

TEST(a_roll_up_leaves_isolated_cpus_out_and_is_partial)
{
    begin(toy_machine(false));
    for (int cpu = 0; cpu < TOY_CPUS; cpu++)
        add_cpu(cpu, COUNTS([MISS2] = 10));
    assert_false(cell(SCOPE_ALL, 0, COL_L2_MISS).marks & MARK_PARTIAL);
    frame->rows[1].status = STATUS_ISOLATED;
    struct cell total = cell(SCOPE_ALL, 0, COL_L2_MISS);
    assert_int_equal(total.status, STATUS_OK);
    assert_true(total.value == 10 * (TOY_CPUS - 1));
    assert_true(total.marks & MARK_PARTIAL);
    assert_absent(cell(SCOPE_CPU, 1, COL_L2_MISS), STATUS_ISOLATED);
}

TEST(kinds_of_core_add_up_only_what_all_of_them_have)
{
    begin(toy_machine(true));
    for (int cpu = 0; cpu < TOY_CPUS; cpu++)
        add_cpu(cpu, COUNTS([MISS2] = 10, [MISS3] = 3));
    assert_cell(cell(SCOPE_ALL, 0, COL_L2_MISS), 40, EXACT);
    assert_absent(cell(SCOPE_ALL, 0, COL_L3_MISS), STATUS_UNSUPPORTED);
    assert_cell(cell(SCOPE_SOCKET, 0, COL_L3_MISS), 6, EXACT);
    assert_int_equal(row_of(SCOPE_SOCKET, 1)->kind, LITTLE);
    assert_int_equal(row_of(SCOPE_ALL, 0)->kind, NOWHERE);
    frame->rows[2].status = frame->rows[3].status = STATUS_OFFLINE;
    assert_cell(cell(SCOPE_ALL, 0, COL_L3_MISS), 6, EXACT);
}

static void begin_with_caches(struct machine *machine, int cpus)
{
    begin(machine);
    for (int cpu = 0; cpu < cpus; cpu++)
        add_cpu(cpu, COUNTS([LOADS] = 500));
    add_row(OWNER_L3, 0, BIG, COUNTS([SHARED_ALL] = 100, [SHARED_MISS] = 10));
    add_row(OWNER_L3, 1, BIG, COUNTS([SHARED_ALL] = 300, [SHARED_MISS] = 150));
}

TEST(a_shared_counter_is_added_once_and_never_divided)
{
    begin_with_caches(toy_machine(false), TOY_CPUS);
    assert_absent(cell(SCOPE_CPU, 0, COL_SHARED_L3_MISS), STATUS_SHARED);
    assert_absent(cell(SCOPE_CORE, 0, COL_RAM_ALL_PCT), STATUS_SHARED);
    for (enum scope scope = SCOPE_L3; scope <= SCOPE_SOCKET; scope++) {
        assert_cell(cell(scope, 1, COL_SHARED_L3_MISS), 150, EXACT);
        assert_cell(cell(scope, 1, COL_RAM_ALL_PCT), 15, EXACT);
    }
    assert_cell(cell(SCOPE_ALL, 0, COL_SHARED_L3_MISS_PCT), 40, EXACT);

    frame->rows[2].status = frame->rows[3].status = frame->rows[5].status = STATUS_OFFLINE;
    assert_cell(cell(SCOPE_ALL, 0, COL_SHARED_L3_MISS), 10, EXACT);
    assert_cell(cell(SCOPE_ALL, 0, COL_RAM_ALL_PCT), 1, EXACT);
}

TEST(a_cache_whose_counters_left_with_a_cpu_is_absent_for_that_reason)
{
    begin_with_caches(toy_machine(false), TOY_CPUS);
    frame->rows[2].status = frame->rows[5].status = STATUS_OFFLINE;
    assert_absent(cell(SCOPE_L3, 1, COL_SHARED_L3_MISS), STATUS_FAILED);
    assert_absent(cell(SCOPE_ALL, 0, COL_SHARED_L3_MISS), STATUS_FAILED);
    assert_cell(cell(SCOPE_L3, 1, COL_L1D_ACCESS), 500, EXACT);
    assert_cell(cell(SCOPE_L3, 0, COL_SHARED_L3_MISS), 10, EXACT);
}

TEST(a_cache_that_is_split_among_nodes_or_sockets_belongs_to_none_of_them)
{
    struct machine *machine = toy_machine(false);
    machine->cpus[3].node = machine->cpus[3].socket = 2;
    begin_with_caches(machine, TOY_CPUS);
    for (enum scope scope = SCOPE_NODE; scope <= SCOPE_SOCKET; scope++) {
        assert_cell(cell(scope, 0, COL_SHARED_L3_MISS), 10, EXACT);
        assert_absent(cell(scope, 1, COL_SHARED_L3_MISS), STATUS_SHARED);
        assert_absent(cell(scope, 2, COL_SHARED_L3_MISS), STATUS_SHARED);
        assert_cell(table.total.cells[COL_SHARED_L3_MISS], 160, EXACT);
    }
}

TEST(a_whole_caches_misses_are_not_set_against_the_loads_of_some_of_its_cpus)
{
    begin_with_caches(toy_machine(false), 3);
    assert_cell(cell(SCOPE_L3, 1, COL_SHARED_L3_MISS), 150, EXACT);
    assert_absent(cell(SCOPE_L3, 1, COL_RAM_ALL_PCT), STATUS_SHARED);
}

TEST(threads_add_up_across_cpus_into_processes_and_cgroups)
{
    begin(toy_machine(true));
    add_task(10, 10, 0, 500, COUNTS([MISS2] = 1, [MISS3] = 1))->names = (struct row_names){"main", "db", "/a"};
    add_task(10, 11, 1, 800, COUNTS([MISS2] = 20, [MISS3] = 2))->names = (struct row_names){"io", "db", "/a"};
    add_task(10, 11, 2, 200, COUNTS([MISS2] = 300))->names = (struct row_names){"io", "db", "/a"};
    add_task(30, 30, 0, 100, COUNTS([MISS2] = 4000, [MISS3] = 4))->names = (struct row_names){"sh", "sh", "/a"};
    add_task(30, 30, 3, 0, COUNTS(0))->names = (struct row_names){"sh", "sh", "/a"};
    assert_cell(cell(SCOPE_THREAD, 11, COL_L2_MISS), 320, EXACT);
    assert_string_equal(row_of(SCOPE_THREAD, 11)->command, "io");
    assert_cell(cell(SCOPE_PROCESS, 10, COL_L2_MISS), 321, EXACT);
    assert_cell(cell(SCOPE_PROCESS, 10, COL_BUSY_PCT), 150, EXACT);
    assert_string_equal(row_of(SCOPE_PROCESS, 10)->command, "db");
    assert_int_equal(row_of(SCOPE_PROCESS, 10)->members, 2);

    /* A kind of core that lacks the event matters only to those that ran on it. */
    assert_absent(cell(SCOPE_PROCESS, 10, COL_L3_MISS), STATUS_UNSUPPORTED);
    assert_cell(cell(SCOPE_PROCESS, 30, COL_L3_MISS), 4, EXACT);

    table_build(&table, frame, SCOPE_CGROUP, EVERY_COLUMN);
    assert_int_equal(table.row_count, 1);
    assert_string_equal(table.rows[0].cgroup, "/a");
    assert_cell(table.rows[0].cells[COL_L2_MISS], 4321, EXACT);
    table_build_on_cpu(&table, frame, SCOPE_PROCESS, EVERY_COLUMN, 0);
    assert_cell(table_find(&table, 10)->cells[COL_L2_MISS], 1, EXACT);
}

TEST(cgroups_whose_paths_have_one_hash_keep_their_own_rows)
{
    begin(toy_machine(false));
    add_task(1, 1, 0, 100, COUNTS([MISS2] = 1))->names.cgroup = "costarring"; /* a known collision of FNV-1a */
    add_task(2, 2, 0, 100, COUNTS([MISS2] = 2))->names.cgroup = "liquid";
    frame_finish(frame);
    table_build(&table, frame, SCOPE_CGROUP, EVERY_COLUMN);
    assert_int_equal(table.row_count, 2);
    assert_int_equal(table.rows[1].id, table.rows[0].id + 1);
}

TEST(a_thread_that_could_not_be_read_makes_its_process_absent)
{
    for (int failed = 10; failed <= 11; failed++) {
        begin(toy_machine(false));
        for (int tid = 10; tid <= 11; tid++) {
            struct row *row = add_task(10, tid, 0, tid == failed ? 0 : 500, COUNTS([MISS2] = 5));
            for (int i = 0; tid == failed && i < frame->plan->kinds[BIG].group_count; i++)
                row->readings[i].status = STATUS_FAILED;
            row->total_ns = tid == failed ? 0 : row->total_ns;
        }
        assert_absent(cell(SCOPE_PROCESS, 10, COL_L2_MISS), STATUS_FAILED);
        assert_absent(cell(SCOPE_PROCESS, 10, COL_BUSY_PCT), STATUS_FAILED);
    }
}

static void expect_order(int column, bool inverted, const char *expected)
{
    char order[16] = "";
    table_sort(&table, column, inverted);
    for (int i = 0; i < table.row_count; i++)
        order[i] = (char)('0' + table.rows[i].id);
    assert_string_equal(order, expected);
}

TEST(too_few_events_and_no_value_sort_last_in_both_directions)
{
    static const uint64_t loads[] = {0, 10, 5000, 999, 1000, 8000, 10000}, misses[] = {0, 9, 500, 0, 500, 80, 1000};
    begin(toy_machine(false));
    for (int i = 0; i < COUNT_OF(loads); i++)
        add_task(i + 1, i + 1, 0, 100, COUNTS([LOADS] = loads[i], [MISS1] = misses[i]));
    row_of(SCOPE_THREAD, 1);
    expect_order(COL_L1D_MISS_PCT, false, "5376241");
    expect_order(COL_L1D_MISS_PCT, true, "6375421");
    expect_order(COL_L1D_MISS, false, "7356214");
    expect_order(NO_COLUMN, true, "7654321");
    expect_order(NO_COLUMN, false, "1234567");
}

TEST(more_misses_than_accesses_are_marked_and_not_hidden)
{
    begin(toy_machine(false));
    add_cpu(0, COUNTS([LOADS] = 2000, [MISS1] = 3000));
    add_cpu(1, COUNTS([LOADS] = 2000, [MISS1] = 2001));
    assert_cell(cell(SCOPE_CPU, 0, COL_L1D_MISS_PCT), 150, EXACT);
    assert_int_equal(cell(SCOPE_CPU, 0, COL_L1D_MISS_PCT).marks, MARK_IMPOSSIBLE);
    assert_int_equal(cell(SCOPE_CPU, 1, COL_L1D_MISS_PCT).marks, 0);
}

TEST(hits_that_are_clamped_by_more_than_rounding_are_marked)
{
    static const int columns[] = {COL_L1D_HIT, COL_L1D_HIT_PCT};
    begin(toy_machine(false));
    add_cpu(0, COUNTS([LOADS] = 2000, [MISS1] = 2011));
    add_cpu(1, COUNTS([LOADS] = 2000, [MISS1] = 2009));
    add_cpu(2, COUNTS([LOADS] = 2000, [MISS1] = 3000));
    add_cpu(3, COUNTS([LOADS] = 2000, [MISS1] = 500));
    for (int i = 0; i < COUNT_OF(columns); i++) {
        assert_cell(cell(SCOPE_CPU, 0, columns[i]), 0, 0);
        assert_int_equal(cell(SCOPE_CPU, 0, columns[i]).marks, MARK_IMPOSSIBLE);
        assert_cell(cell(SCOPE_CPU, 1, columns[i]), 0, 0);
        assert_int_equal(cell(SCOPE_CPU, 1, columns[i]).marks, 0);
        assert_int_equal(cell(SCOPE_SOCKET, 1, columns[i]).marks, 0); /* the sum is judged, and not its parts */
    }
}

TEST(cgroups_are_in_order_of_path)
{
    static const char *const paths[] = {"/a", "/a/b", "/b", "/c", "/d"};
    begin(toy_machine(false));
    for (int i = 0; i < COUNT_OF(paths); i++)
        add_task(i + 1, i + 1, 0, 100, COUNTS(0))->names.cgroup = paths[i];
    frame_finish(frame);
    table_build(&table, frame, SCOPE_CGROUP, EVERY_COLUMN);
    for (int inverted = 0; inverted <= 1; inverted++) {
        table_sort(&table, NO_COLUMN, inverted);
        for (int i = 0; i < COUNT_OF(paths); i++)
            assert_string_equal(table.rows[inverted ? COUNT_OF(paths) - 1 - i : i].cgroup, paths[i]);
    }
}

/* The task spends 900 ms on a big core, and no group runs while it is on a little one. */
static struct cell loads_with_a_starved_visit(uint64_t visit_ms)
{
    begin(toy_machine(true));
    add_task(TOY_TASK, TOY_TASK, 0, 900, COUNTS([LOADS] = 9000));
    struct row *visit = add_task(TOY_TASK, TOY_TASK, 2, visit_ms, COUNTS(0));
    for (int i = 0; i < frame->plan->kinds[LITTLE].group_count; i++)
        visit->readings[i].running_ns = 0;
    return cell(SCOPE_PROCESS, TOY_TASK, COL_L1D_ACCESS);
}

static void a_visit_too_brief_for_a_turn_makes_an_estimate_and_a_long_one_no_value(void **state)
{
    (void)state;
    assert_cell(loads_with_a_starved_visit(10), 9100, EXACT);
    assert_int_equal(loads_with_a_starved_visit(10).marks, MARK_ESTIMATE);
    assert_absent(loads_with_a_starved_visit(200), STATUS_STARVED);
}

static bool had_unlisted_tasks(struct source *source)
{
    (void)source;
    return true;
}

/* A process that ran for a second, of which its one listed thread ran for `thread_ms`. Each group had half the time. */
static void subtract_thread(uint64_t thread_ms, uint64_t thread_loads, uint64_t process_loads)
{
    static const struct source_ops ops = {.had_unlisted_tasks = had_unlisted_tasks};
    static struct source source = {.ops = &ops};
    static struct sampler sampler = {.source = &source};
    begin(toy_machine(false));
    add_task(10, UNATTRIBUTED, 0, 1000, COUNTS([LOADS] = process_loads));
    add_task(10, 10, 0, thread_ms, COUNTS([LOADS] = thread_loads));
    for (int row = 0; row < frame->row_count; row++)
        for (int i = 0; i < frame->plan->kinds[0].group_count; i++)
            frame->rows[row].readings[i].running_ns /= 2;
    subtract_thread_rows(&sampler, frame);
}

static void a_small_remainder_of_groups_that_take_turns_is_absent_and_the_total_comes_from_the_threads(void **state)
{
    (void)state;
    subtract_thread(800, 4000, 5500);
    assert_cell(cell(SCOPE_THREAD, UNATTRIBUTED, COL_L1D_ACCESS), 3000, EXACT);
    assert_cell(table.total.cells[COL_L1D_ACCESS], 11000, EXACT);
    subtract_thread(950, 4750, 5500);
    assert_absent(cell(SCOPE_THREAD, UNATTRIBUTED, COL_L1D_ACCESS), STATUS_STARVED);
    assert_cell(table.total.cells[COL_L1D_ACCESS], 10000, EXACT);
    assert_cell(table.total.cells[COL_COVERAGE_PCT], 47.5, EXACT);
}

static void a_table_built_beside_another_has_its_own_rows_and_the_same_total(void **state)
{
    (void)state;
    struct table sockets = {0};
    begin(toy_machine(false));
    for (int cpu = 0; cpu < TOY_CPUS; cpu++)
        add_cpu(cpu, COUNTS([LOADS] = 100));
    row_of(SCOPE_ALL, 0);
    table_build_beside(&sockets, &table, SCOPE_SOCKET);
    table_build_beside(&table, &table, SCOPE_CPU);
    assert_cell(sockets.rows[1].cells[COL_L1D_ACCESS], 200, EXACT);
    assert_cell(table.rows[3].cells[COL_L1D_ACCESS], 100, EXACT);
    assert_cell(sockets.total.cells[COL_L1D_ACCESS], 400, EXACT);
    assert_cell(table.total.cells[COL_L1D_ACCESS], 400, EXACT);
    table_free(&sockets);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_are_divided_and_clamped_last_and_products_are_worked_out_first),
        cmocka_unit_test(an_idle_cpu_adds_nothing_and_any_absent_one_makes_the_sum_absent),
        cmocka_unit_test(a_roll_up_leaves_isolated_cpus_out_and_is_partial),
        cmocka_unit_test(kinds_of_core_add_up_only_what_all_of_them_have),
        cmocka_unit_test(a_shared_counter_is_added_once_and_never_divided),
        cmocka_unit_test(a_cache_whose_counters_left_with_a_cpu_is_absent_for_that_reason),
        cmocka_unit_test(a_cache_that_is_split_among_nodes_or_sockets_belongs_to_none_of_them),
        cmocka_unit_test(a_whole_caches_misses_are_not_set_against_the_loads_of_some_of_its_cpus),
        cmocka_unit_test(threads_add_up_across_cpus_into_processes_and_cgroups),
        cmocka_unit_test(cgroups_whose_paths_have_one_hash_keep_their_own_rows),
        cmocka_unit_test(a_thread_that_could_not_be_read_makes_its_process_absent),
        cmocka_unit_test(a_visit_too_brief_for_a_turn_makes_an_estimate_and_a_long_one_no_value),
        cmocka_unit_test(a_small_remainder_of_groups_that_take_turns_is_absent_and_the_total_comes_from_the_threads),
        cmocka_unit_test(a_table_built_beside_another_has_its_own_rows_and_the_same_total),
        cmocka_unit_test(too_few_events_and_no_value_sort_last_in_both_directions),
        cmocka_unit_test(more_misses_than_accesses_are_marked_and_not_hidden),
        cmocka_unit_test(hits_that_are_clamped_by_more_than_rounding_are_marked),
        cmocka_unit_test(cgroups_are_in_order_of_path),
    };
    return cmocka_run_group_tests(tests, NULL, free_all);
}
