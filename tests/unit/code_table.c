/* What batch output does not reach: filters, sums over frames, one function's lines and data, and short names. */
#include "misstop/code_table.h"

#include "toy.h"

enum { APP = 10, DB = 20 };

static struct frame *frames[3];
static struct code_sum *sum;
static struct code_table table;

static void add_samples(struct code_builder *builder, struct code_site site, uint32_t samples)
{
    site.object = "/bin/app";
    site.file = "walk.c";
    site.process = site.pid == APP ? "app" : "db";
    site.cgroup = site.pid == APP ? "/a" : "/b";
    code_builder_add(builder, &(struct code_row){site, samples, 0}, &(uint64_t){100 * samples});
}

static struct frame *sampled_frame(struct plan *plan, const char *quantity)
{
    struct code_builder *builder = code_builder_new(1);
    add_samples(builder, (struct code_site){.function = "visit", .line = 1, .data = "[heap]", .pid = APP, .cpu = 0}, 4);
    add_samples(builder, (struct code_site){.function = "visit", .line = 2, .data = "[heap]", .pid = APP, .cpu = 1}, 3);
    add_samples(builder, (struct code_site){.function = "visit", .line = 2, .data = "seen", .pid = DB, .cpu = 2}, 2);
    add_samples(builder, (struct code_site){.function = "scan", .line = 9, .pid = DB, .cpu = 2}, 1);
    struct frame *frame = frame_new(plan, 0);
    frame->duration_ns = NS_PER_S;
    frame->code = code_builder_finish(
        builder, &(struct code_method){.measures = {quantity}, .measure_count = 1, .sampled_event = "event"});
    return frame;
}

/* The event changes after the first frame. */
static int begin(void **state)
{
    (void)state;
    struct machine *machine = toy_machine(false);
    struct catalog *catalog = toy_catalog(machine);
    struct plan *plan = plan_new(machine, catalog, &(struct method){0}, COLUMNS(COL_L3_MISS));
    for (int i = 0; i < COUNT_OF(frames); i++)
        frames[i] = sampled_frame(plan, i ? "l3_miss" : "l2_miss");
    plan_release(plan);
    catalog_release(catalog);
    machine_release(machine);
    return 0;
}

static int end(void **state)
{
    (void)state;
    code_table_free(&table);
    code_sum_free(sum);
    for (int i = 0; i < COUNT_OF(frames); i++)
        frame_release(frames[i]);
    return 0;
}

static void rank_functions(struct code_filter filter)
{
    code_sum_free(sum);
    sum = code_sum_new(COL_L3_MISS_PCT, &filter);
    for (int i = 0; i < COUNT_OF(frames); i++)
        code_sum_add(sum, frames[i]);
    code_table_build(&table, sum, RANK_FUNCTIONS, COL_L3_MISS_PCT, NULL);
}

TEST(frames_of_another_event_add_neither_counts_nor_time)
{
    rank_functions((struct code_filter){.scope = SCOPE_ALL});
    const struct code_entry *visit = &table.entries[0];
    assert_true(table.entry_count == 2 && table.total.samples == 20 && visit->count == 1800);
    assert_cell(visit->share, 90, 1e-9);
    assert_cell(code_table_cell(&table, visit, COL_L3_MISS), 900, 1e-9);
    assert_true(visit->share.marks == MARK_ESTIMATE);
    assert_absent(code_table_cell(&table, visit, COL_L2_MISS), STATUS_OFF);
}

TEST(a_function_has_its_worst_line_and_a_process_only_if_it_has_one)
{
    rank_functions((struct code_filter){.scope = SCOPE_ALL});
    assert_int_equal(table.entries[0].site.line, 2);
    assert_null(table.entries[0].site.process);
    assert_string_equal(table.entries[1].site.process, "db");
}

TEST(a_filter_keeps_one_cpu_cache_process_or_cgroup)
{
    const struct {
        struct code_filter filter;
        int samples;
    } cases[] = {{{SCOPE_CPU, 1, NULL}, 6},
                 {{SCOPE_CPU, 3, NULL}, 0},
                 {{SCOPE_L3, 0, NULL}, 14},
                 {{SCOPE_PROCESS, DB, NULL}, 6},
                 {{SCOPE_CGROUP, 0, "/a"}, 14}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        rank_functions(cases[i].filter);
        assert_int_equal(table.total.samples, cases[i].samples);
        assert_int_equal(table.total.share.status, cases[i].samples ? STATUS_OK : STATUS_UNDEFINED);
    }
}

TEST(one_functions_lines_and_data_share_its_own_total)
{
    rank_functions((struct code_filter){.scope = SCOPE_ALL});
    const struct code_site *visit = &frames[0]->code->rows[0].site;
    code_table_build(&table, sum, RANK_LINES, COL_L3_MISS, visit);
    assert_true(table.entry_count == 2 && table.entries[0].site.line == 2);
    assert_cell(table.entries[0].share, 100.0 * 5 / 9, 1e-9);
    code_table_build(&table, sum, RANK_DATA, COL_L3_MISS, visit);
    assert_true(table.entry_count == 2 && table.entries[1].samples == 4);
    assert_string_equal(table.entries[1].site.data, "seen");
}

static struct frame *frame_of_one_process(int pid, int lines)
{
    struct code_builder *builder = code_builder_new(1);
    for (int line = 1; line <= lines; line++)
        code_builder_add(builder,
                         &(struct code_row){.site = {.function = "f", .file = "f.c", .line = line, .pid = pid}},
                         &(uint64_t){1});
    struct frame *frame = frame_new(frames[0]->plan, 1);
    frame_add_row(frame, OWNER_TASK, pid, 0)->pid = pid;
    frame->duration_ns = NS_PER_S;
    frame->code = code_builder_finish(builder, &(struct code_method){.measures = {"l3_miss"}, .measure_count = 1});
    return frame;
}

static void rank_run(struct code_run *run, struct code_filter filter)
{
    code_sum_free(sum);
    sum = code_run_sum(run, &filter);
    code_table_build(&table, sum, RANK_FUNCTIONS, COL_L3_MISS, NULL);
}

TEST(a_run_of_many_processes_keeps_its_total_but_not_every_process)
{
    enum { PROCESSES = 14, LINES = 10000 };
    struct code_run *run = code_run_new();
    for (int pid = 1; pid <= PROCESSES; pid++) {
        struct frame *frame = frame_of_one_process(pid, LINES);
        code_run_add(run, frame);
        frame_release(frame);
    }
    rank_run(run, (struct code_filter){.scope = SCOPE_ALL});
    assert_true(table.total.count == PROCESSES * LINES && code_sum_sites(sum) == 2 * LINES);
    rank_run(run, (struct code_filter){.scope = SCOPE_PROCESS, .id = PROCESSES});
    assert_true(table.total.count == LINES);
    rank_run(run, (struct code_filter){.scope = SCOPE_PROCESS, .id = 1});
    assert_contains(table.method.absent, "has ended");
    code_run_free(run);
}

TEST(a_long_name_loses_its_arguments_before_its_end)
{
    static const struct {
        const char *name;
        int width;
        const char *shown;
    } cases[] = {
        {"std::vector<std::pair<int, int> >::at(unsigned long)", 60,
         "std::vector<std::pair<int, int> >::at(unsigned long)"},
        {"std::vector<std::pair<int, int> >::at(unsigned long)", 40, "std::vector<...>::at(unsigned long)"},
        {"std::vector<std::pair<int, int> >::at(unsigned long)", 30, "std::vector<...>::at(...)"},
        {"std::vector<std::pair<int, int> >::at(unsigned long)", 15, "std::vector::at"},
        {"std::vector<std::pair<int, int> >::at(unsigned long)", 14, "...vector::at"},
        {"void std::__sort<long*>(long*, long*) [clone .isra.0]", 16, "void std::__sort"},
        {"std::vector<long>::_M_realloc_insert(long)", 14, "_M_realloc_..."},
        {"(anonymous namespace)::f(long, long)", 30, "(anonymous namespace)::f(...)"},
        {"operator<<(out&, list<unsigned long>)", 30, "operator<<(out&, list<...>)"},
        {"<Map<Key, Value> as Drop>::drop", 28, "<Map<...> as Drop>::drop"},
        {"f<\033[2J", 10, "f<?[2J"},
        {"<raw::Table<(u64, u64)>>::rehash::<map::make_hasher<u64>::{closure#0}>", 24, "<raw::Table>::rehash"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        struct text shown = {0};
        assert_int_equal(code_add_short(&shown, cases[i].name, cases[i].width, false), strlen(cases[i].shown));
        assert_string_equal(shown.data, cases[i].shown);
        text_free(&shown);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_of_another_event_add_neither_counts_nor_time),
        cmocka_unit_test(a_function_has_its_worst_line_and_a_process_only_if_it_has_one),
        cmocka_unit_test(a_filter_keeps_one_cpu_cache_process_or_cgroup),
        cmocka_unit_test(one_functions_lines_and_data_share_its_own_total),
        cmocka_unit_test(a_run_of_many_processes_keeps_its_total_but_not_every_process),
        cmocka_unit_test(a_long_name_loses_its_arguments_before_its_end),
    };
    return cmocka_run_group_tests(tests, begin, end);
}
