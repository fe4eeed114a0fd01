/* What keys and frames do to the screen. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/clock.h"
#include "stage.h"

static int open_laptop(void **state)
{
    struct stage *stage = *state = stage_open(laptop, ORIGIN_MEASURED);
    stage_tick(stage, 1);
    return 0;
}

static int close_stage(void **state)
{
    stage_close(*state);
    return 0;
}

/* The numbers that the grid's rows start with, as "3 4 6". */
static void assert_order(struct stage *stage, const char *expected)
{
    struct text order = {0};
    for (const char *line = strstr(stage_text(stage), "\nall"); line && line[1] != '\n';
         line = strchr(line + 1, '\n')) {
        if (line[3] >= '0' && line[3] <= '9')
            text_add(&order, "%s%ld", order.length ? " " : "", strtol(line + 1, NULL, 10));
    }
    assert_string_equal(text_string(&order), expected);
    text_free(&order);
}

static void sorting_acts_at_once_and_puts_idle_last_either_way(void **state)
{
    struct stage *stage = *state;
    assert_order(stage, "0 1 2 3 4 5 6 7");
    stage_type(stage, "m");
    assert_order(stage, "3 4 6 1 2 0 7 5");
    stage_type(stage, "I");
    assert_order(stage, "0 7 2 1 6 4 3 5");
    assert_shown(stage, "▲miss%");
    stage_type(stage, "m");
    assert_order(stage, "3 2 4 6 0 7 1 5");
    stage_type(stage, "m");
    assert_order(stage, "3 1 2 6 4 0 7 5");
    stage_type(stage, "s");
    assert_order(stage, "3 2 4 1 6 0 7 5");
    stage_type(stage, "c");
    assert_order(stage, "0 1 2 3 4 5 6 7");
}

static void the_sorted_column_is_always_in_sight(void **state)
{
    struct stage *stage = *state;
    stage->width = 30;
    struct column_list columns = screen_columns(stage->screen).list;
    for (int i = 0; i < columns.count; i++) {
        stage_type(stage, ">");
        assert_int_equal(screen_columns(stage->screen).sort, columns.ids[i]);
        assert_shown(stage, "▼");
    }
    stage_type(stage, ">");
    assert_shown(stage, "▼verdict");
    stage_type(stage, ">");
    assert_not_shown(stage, "▼");
}

static void scrolling_reaches_every_column(void **state)
{
    struct stage *stage = *state;
    assert_not_shown(stage, "MPKI");
    bool seen = false;
    for (int i = 0; i < 40; i++) {
        stage_key(stage, INPUT_RIGHT);
        seen |= strstr(stage_text(stage), "MPKI") != NULL;
    }
    assert_true(seen);
    assert_shown(stage, "past L3%");
    for (int i = 0; i < 40; i++)
        stage_key(stage, INPUT_LEFT);
    assert_shown(stage, "busy%");
}

static void the_selection_keeps_its_cpu_and_the_order_holds_a_while(void **state)
{
    struct stage *stage = *state;
    stage_type(stage, "m");
    stage_key(stage, INPUT_DOWN);
    assert_shown(stage, "── CPU 4 ");
    stage->chase_share = 0.01;
    stage_tick(stage, 2);
    assert_order(stage, "3 4 6 1 2 0 7 5");
    stage_tick(stage, 3);
    assert_order(stage, "4 6 1 2 0 7 3 5");
    assert_shown(stage, "── CPU 4 ");
    stage_type(stage, "cg");
    assert_shown(stage, "── core 0 ");
}

static void a_group_that_is_off_is_not_counted_and_one_just_on_is_seen(void **state)
{
    struct stage *stage = *state;
    stage_type(stage, "m3");
    assert_false(bits_has(screen_request(stage->screen).columns, COL_L3_MISS_PCT));
    assert_not_shown(stage, "▼");
    stage_type(stage, "38");
    assert_shown(stage, "flt/s");
    assert_shown(stage, "…");
    stage_tick(stage, 1);
    assert_shown(stage, "2.00k");
    assert_not_shown(stage, "…");
    stage_type(stage, "6");
    assert_shown(stage, "Group 6 (tlb) cannot be shown");
}

static void only_counts_one_column_and_comes_back(void **state)
{
    struct stage *stage = *state;
    struct bits before = screen_request(stage->screen).columns;
    assert_not_shown(stage, "coverage 100.0%");
    stage_type(stage, "mo");
    stage_tick(stage, 1);
    assert_shown(stage, "coverage 100.0%");
    assert_shown(stage, "counting only L3 miss%");
    const char *text = stage_text(stage), *absent = strstr(text, "n/a");
    assert_true(!absent || absent > strstr(text, "── CPU 3")); /* the grid has only columns that are counted */
    stage_type(stage, "o");
    assert_true(bits_equal(before, screen_request(stage->screen).columns));
}

static void tasks_are_asked_for_only_while_they_can_be_seen(void **state)
{
    struct stage *stage = *state;
    static const struct {
        int key;
        bool tasks;
    } steps[] = {{'m', false},  {'\r', true}, {INPUT_ESCAPE, false}, {'\t', false},
                 {'\t', false}, {'\t', true}, {'\t', false}};
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        stage_key(stage, steps[i].key);
        assert_int_equal(screen_request(stage->screen).tasks, steps[i].tasks);
    }
}

static void tasks_without_counts_say_that_this_is_all(void **state)
{
    struct stage *stage = *state;
    stage->tasks_uncounted = true;
    stage->lost_records = 12;
    stage_type(stage, "m\r");
    stage_tick(stage, 1);
    assert_shown(stage, "graphwalk");
    assert_shown(stage, "who ran is all that is known");
    assert_shown(stage, "12 task records lost");
    stage_type(stage, "\t\t\t");
    assert_shown(stage, "who ran is all that is known");
    stage->tasks_uncounted = false;
    stage_tick(stage, 1);
    assert_not_shown(stage, "who ran is all that is known");
    assert_shown(stage, "[unattributed]");
}

static void a_run_of_tasks_alone_lists_them(void **state)
{
    struct stage *stage = *state;
    stage->only_tasks = true;
    stage_tick(stage, 1);
    assert_shown(stage, "graphwalk");
    assert_false(screen_request(stage->screen).tasks);
    stage_type(stage, "\t");
    assert_shown(stage, "Tasks [Code]");
    stage_type(stage, "\tt");
    assert_shown(stage, "no view of CPUs");
    stage_type(stage, "gg");
    assert_shown(stage, "/user.slice/bench.scope");
}

static void spare_lines_go_to_the_list_of_tasks(void **state)
{
    (void)state;
    struct stage *stage = stage_open((struct shape){1, 1, 64, 2, 0}, ORIGIN_MEASURED);
    stage->only_tasks = true;
    stage_tick(stage, 1);
    stage_type(stage, "1234\r");
    assert_shown(stage, "and 14 more"); /* of 19 threads */
    assert_int_equal(stage->screen->layout.lines.count, 19);
    stage_close(stage);
}

static void the_first_frame_of_tasks_alone_changes_no_request(void **state)
{
    (void)state;
    static const enum scope scopes[] = {SCOPE_CPU, SCOPE_PROCESS};
    for (size_t i = 0; i < sizeof scopes / sizeof *scopes; i++) {
        struct stage *stage = stage_open(laptop, ORIGIN_MEASURED);
        struct error error = {0};
        screen_free(stage->screen);
        stage->settings.selection.scope = scopes[i];
        stage->screen = screen_new(&stage->feed, &stage->settings, &key_table, 0, &error);
        stage->only_tasks = true;
        bool before = screen_request(stage->screen).tasks;
        stage_tick(stage, 1);
        assert_int_equal(screen_request(stage->screen).tasks, before);
        stage_close(stage);
    }
}

static void a_short_tick_is_shown_but_is_no_iteration(void **state)
{
    struct stage *stage = *state;
    struct frame *frame = stage_frame(stage);
    frame->duration_ns = 100 * NS_PER_MS;
    screen_take(stage->screen, frame);
    assert_ptr_equal(stage->screen->history.shown, frame);
    assert_int_equal(stage->screen->history.iterations, 1);
    frame_release(frame);
    stage_tick(stage, 1);
    assert_int_equal(stage->screen->history.iterations, 2);
}

static void a_share_of_loads_that_were_not_counted_is_not_measured(void **state)
{
    struct stage *stage = *state;
    stage_type(stage, "m1");
    stage_tick(stage, 1);
    const char *step = strstr(stage_text(stage), " to L3 ");
    assert_non_null(step);
    const char *mark = strstr(step, " n/a");
    assert_true(mark && mark < strchr(step, '\n'));
}

static void loads_that_are_counted_for_a_ratio_are_pictured(void **state)
{
    struct stage *stage = *state;
    column_list_add(&stage->screen->choices.selection.named, COL_L1D_MISS_PCT);
    stage_type(stage, "m");
    stage_tick(stage, 1);
    assert_shown(stage, " to L1D    112M ");
    assert_shown(stage, " to L2    50.6M ");
}

static void what_happened_at_all_is_nowhere_shown_as_zero(void **state)
{
    struct stage *stage = *state;
    stage->width = 140;
    history_clear(&stage->screen->history);
    stage->chase_share = 1e-5; /* 391 misses a second, of 112M loads and 375M instructions */
    stage_tick(stage, 1);
    stage_type(stage, "/3\r\r");
    assert_shown(stage, "<0.1 of every 100 accesses");
    assert_not_shown(stage, " 0.0%");
    stage_type(stage, "m>");
    assert_shown(stage, "L3 MPKI <.01");
    assert_shown(stage, "├ 0.002");
}

static void more_misses_than_accesses_leave_no_plain_zero(void **state)
{
    struct stage *stage = *state;
    stage->chase_share = 4; /* 336% of L3 accesses, and 139% of loads */
    act_sort_by(stage->screen, COL_L3_HIT_PCT);
    stage_tick(stage, 1);
    assert_int_equal(stage_style(stage, "!0.0") & STYLE_ROLE_MASK, ROLE_NOTICE);
    float plotted;
    graphs_values(&stage->screen->graphs, &stage->screen->history, (struct series_key){SCOPE_CPU, 3, COL_L3_HIT_PCT}, 1,
                  &plotted);
    assert_true(isnan(plotted));
    stage_type(stage, "\t");
    assert_shown(stage, "! impossible");
}

static void names_are_only_ever_text(void **state)
{
    struct stage *stage = *state;
    stage->task_name = "a\033[2Jb\nc\xff\xe2\x80\xae";
    stage_key(stage, INPUT_BACK_TAB);
    stage_tick(stage, 1);
    assert_shown(stage, "a?[2Jb?c??");
    stage->task_name = "naïve 日本語日本語日本語日本語";
    stage->screen->ascii = true;
    stage_tick(stage, 1);
    assert_shown(stage, "na?ve ???");
}

static void pausing_keeps_sampling_and_history_steps(void **state)
{
    struct stage *stage = *state;
    stage_type(stage, "m ");
    stage->chase_share = 0.5;
    stage_tick(stage, 2);
    assert_shown(stage, " 84.0 ");
    stage_type(stage, "]");
    assert_shown(stage, "12:00:02");
    assert_shown(stage, " 42.0 ");
    stage_type(stage, "[[");
    assert_shown(stage, "oldest tick");
    stage_type(stage, " ");
    assert_not_shown(stage, "PAUSED");
    assert_int_equal(stage->screen->history.shown->wall_ms % 10000, 3000);
}

static void history_holds_ten_minutes_of_256_cpus_and_no_more_than_its_bounds(void **state)
{
    (void)state;
    static const struct shape shapes[] = {{2, 8, 8, 2, 0}, {16, 8, 8, 2, 0}};
    for (int i = 0; i < 2; i++) {
        struct stage *stage = stage_open(shapes[i], ORIGIN_MEASURED);
        stage_type(stage, "8");
        struct frame *frame = stage_frame(stage);
        for (int tick = 0; tick < 2000; tick++)
            screen_take(stage->screen, frame);
        int64_t kept = stage->screen->history.end - stage->screen->history.first;
        assert_in_range(kept, i == 0 ? 601 : 1, HISTORY_FRAMES);
        assert_true((size_t)kept * frame_bytes(frame) <= HISTORY_BYTES);
        assert_int_equal(frame->references, kept + 2);
        frame_release(frame);
        stage_close(stage);
    }
}

static void a_baseline_shows_the_change(void **state)
{
    struct stage *stage = *state;
    stage_type(stage, "mb");
    stage->chase_share = 0.5;
    stage_tick(stage, 1);
    assert_int_equal(stage_style(stage, "-42.0pt") & STYLE_ROLE_MASK, ROLE_BETTER);
    stage_type(stage, "M");
    assert_shown(stage, "-50.0%");
    stage_type(stage, "b");
    assert_not_shown(stage, "pt ");
}

static void a_large_baseline_is_made_in_parts_and_can_be_given_up(void **state)
{
    (void)state;
    struct stage *stage = stage_open((struct shape){2, 8, 8, 2, 0}, ORIGIN_MEASURED);
    stage_tick(stage, 6);
    stage_type(stage, "b");
    assert_true(comparison_work(&stage->screen->comparison));
    assert_shown(stage, "setting a baseline");
    stage_type(stage, "b");
    assert_not_shown(stage, "baseline");
    stage_type(stage, "b");
    while (comparison_work(&stage->screen->comparison))
        continue;
    assert_shown(stage, "baseline of 5.0s");
    assert_shown(stage, "+0.0pt");
    stage_close(stage);
}

static void colour_follows_cost_and_not_the_ratio(void **state)
{
    struct stage *stage = *state;
    assert_int_equal(stage_style(stage, "84.0"), ROLE_HOT);
    assert_int_equal(stage_style(stage, "92.0"), ROLE_TEXT); /* its L2 misses that L3 serves take 7% */
    assert_int_equal(stage_style(stage, "41.0"), ROLE_TEXT); /* that row is mixed, so no level is blamed */
    assert_int_equal(stage_style(stage, "15.0"), ROLE_TEXT); /* CPU 1's L3 misses stall 1% of its cycles */
    assert_int_equal(stage_style(stage, "idle"), ROLE_DIM);
}

static void filters_and_hiding(void **state)
{
    struct stage *stage = *state;
    stage_type(stage, "/1-3,");
    assert_order(stage, "1 2 3");
    stage_type(stage, "\025DRAM\r");
    assert_order(stage, "3");
    stage_type(stage, "/x\r");
    assert_shown(stage, "No row passes the filter");
    stage_type(stage, "\033i");
    assert_order(stage, "0 1 2 3 4 6 7");
}

static void offline_and_isolated_cpus_have_no_numbers(void **state)
{
    struct stage *stage = *state;
    stage->offline_cpu = 2;
    stage->isolated_cpu = 3;
    stage_tick(stage, 1);
    assert_shown(stage, "  2   off  off    off");
    assert_shown(stage, "iso         isolated");
    assert_shown(stage, "1 offline · 1 isolated");
    stage_type(stage, "\t");
    assert_shown(stage, "x offline  i isolated");
}

static void a_partial_row_is_marked_in_every_view_with_room_for_its_sign(void **state)
{
    struct stage *stage = *state;
    stage_tick(stage, 1);
    assert_not_shown(stage, "^");
    stage->partial = "some records were lost";
    stage_tick(stage, 1);
    assert_shown(stage, "^ partial: some records were lost");
    assert_shown(stage, "  3  ^100 ^.15  ^112M ^45.0 ");
    assert_shown(stage, "  0 100.0 2.80  2.10G   0.4 ");
    for (int view = 1; views[view] != &code_view; view++) {
        stage_type(stage, "\t");
        stage_tick(stage, 1);
        assert_shown(stage, "^84.0");
    }
}

static void a_heat_tile_with_no_value_shows_its_mark(void **state)
{
    (void)state;
    struct stage *stage = stage_open((struct shape){1, 1, 64, 2, 0}, ORIGIN_MEASURED);
    stage->partial = "some records were lost";
    stage_tick(stage, 1);
    stage_type(stage, "\t");
    assert_shown(stage, " 3^█");
    stage_close(stage);
}

/* The second threads of the 256 cores are numbered from 256. */
static void small_heat_tiles_have_numbers_at_the_ends_of_their_lines(void **state)
{
    (void)state;
    struct stage *stage = stage_open((struct shape){1, 1, 256, 2, 0}, ORIGIN_MEASURED);
    stage_tick(stage, 1);
    stage_type(stage, "\t");
    assert_shown(stage, "\n   64 ▂▁█▄·");
    assert_shown(stage, " 127\n  320 ");
    stage_close(stage);
}

static void a_notice_is_shown_once_and_kept(void **state)
{
    struct stage *stage = *state;
    stage->notice = "The watchdog took a counter.";
    stage_tick(stage, 1);
    assert_shown(stage, "The watchdog took a counter.");
    stage_type(stage, "c");
    stage_tick(stage, 1);
    assert_not_shown(stage, "watchdog");
    stage_type(stage, "n");
    assert_shown(stage, "The watchdog took a counter.");
}

static void the_tree_sorts_within_levels_and_folds(void **state)
{
    struct stage *stage = *state;
    stage_type(stage, "mt");
    const char *text = strstr(stage_text(stage), "verdict"); /* past the finding, which names a CPU too */
    assert_true(strstr(text, "core 3") < strstr(text, "CPU 3") && strstr(text, "CPU 3") < strstr(text, "CPU 7") &&
                strstr(text, "CPU 7") < strstr(text, "core 0"));
    stage_click(stage, "core 3");
    assert_not_shown(stage, "CPU 7");
    stage_key(stage, INPUT_RIGHT);
    assert_shown(stage, "CPU 7");
    for (int i = 0; i < 3; i++)
        stage_key(stage, INPUT_LEFT);
    assert_shown(stage, "L3#0 ▸");
    assert_not_shown(stage, "core 3");
}

static void arrows_cross_the_heat_map(void **state)
{
    struct stage *stage = *state;
    static const struct {
        int key;
        const char *selected;
    } steps[] = {{INPUT_RIGHT, "── CPU 1 "}, {INPUT_DOWN, "── CPU 5 "}, {INPUT_DOWN, "── CPU 5 "},
                 {INPUT_LEFT, "── CPU 4 "},  {INPUT_END, "── CPU 7 "},  {INPUT_HOME, "── CPU 0 "}};
    stage_type(stage, "\t");
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        stage_key(stage, steps[i].key);
        assert_shown(stage, steps[i].selected);
    }
}

static void clicks_sort_select_and_switch_unless_the_mouse_is_off(void **state)
{
    struct stage *stage = *state;
    stage_click(stage, "mem%");
    assert_order(stage, "3 2 4 1 6 0 7 5");
    stage_click(stage, "mem%");
    assert_shown(stage, "▲mem%");
    stage_click(stage, "L2-bound");
    assert_shown(stage, "── CPU 1 ");
    stage_click(stage, "●2");
    assert_shown(stage, "○2");
    stage->screen->choices.mouse = false;
    stage_click(stage, "○2");
    assert_shown(stage, "○2");
}

static void set_up_adds_and_removes_columns(void **state)
{
    struct stage *stage = *state;
    stage->height = 50;
    stage_key(stage, INPUT_F(2));
    stage_key(stage, INPUT_DOWN);
    assert_shown(stage, "Tick ");
    stage_click(stage, "l1d_hit_pct");
    stage_click(stage, "ipc ");
    assert_shown(stage, "[x] l1d_hit_pct");
    stage_key(stage, INPUT_ESCAPE);
    stage_tick(stage, 1);
    assert_shown(stage, "hit%");
    assert_shown(stage, " 55.0 ");
    assert_not_shown(stage, " IPC  ");
}

static void the_tick_stays_within_its_limits(void **state)
{
    struct stage *stage = *state;
    stage_type(stage, "------------");
    assert_int_equal(screen_request(stage->screen).tick_ns, MIN_TICK_NS);
    stage_type(stage, "++++++++++++++++++++");
    assert_int_equal(screen_request(stage->screen).tick_ns, MAX_TICK_NS);
    stage_type(stage, "d0,25\rd1ms\r");
    assert_shown(stage, "out of range");
    assert_int_equal(screen_request(stage->screen).tick_ns, 250 * NS_PER_MS);
}

static void the_help_offers_the_marks_only_when_they_are_out_of_sight(void **state)
{
    struct stage *stage = *state;
    stage_type(stage, "?");
    assert_not_shown(stage, "nothing to divide by");
    assert_shown(stage, "PgDn for marks and verdicts");
    stage->width = 160;
    assert_shown(stage, "nothing to divide by");
    assert_shown(stage, "PgDn for more");
}

static void no_key_is_bound_twice_and_the_help_has_them_all(void **state)
{
    struct stage *stage = *state;
    bool bound[INPUT_F(13)] = {false};
    stage_type(stage, "?");
    for (const struct key_row *row = key_table.rows; row < key_table.rows + key_table.count; row++) {
        assert_shown(stage, row->brief);
        for (int i = 0; i < MAX_BINDINGS && row->bindings[i].act; i++) {
            assert_false(bound[row->bindings[i].key]);
            bound[row->bindings[i].key] = true;
        }
    }
}

static void the_menu_sorts_by_a_column_that_it_explains(void **state)
{
    struct stage *stage = *state;
    stage_type(stage, "m");
    stage_key(stage, INPUT_F(6));
    assert_shown(stage, "▼L3 miss%");
    assert_shown(stage, "── l3_miss_pct ");
    stage_key(stage, INPUT_UP);
    assert_shown(stage, "demand data accesses per second that miss L3");
    stage_key(stage, INPUT_ESCAPE);
    assert_shown(stage, "▼miss%");
    stage_key(stage, INPUT_F(6));
    stage_click(stage, "L2 miss%");
    assert_order(stage, "3 2 4 6 0 7 1 5");
    stage_key(stage, INPUT_F(6));
    stage_key(stage, INPUT_HOME);
    stage_key(stage, INPUT_ENTER);
    assert_order(stage, "0 1 2 3 4 5 6 7");
}

static void stolen_time_gets_a_column_once_there_is_some_and_keeps_it(void **state)
{
    struct stage *stage = *state;
    stage->width = 240;
    assert_not_shown(stage, "steal%");
    assert_not_shown(stage, "cover%");
    struct frame *frame = stage_frame(stage);
    frame->rows[5].steal_ns = frame->rows[5].total_ns / 10;
    screen_take(stage->screen, frame);
    frame_release(frame);
    assert_shown(stage, "steal%");
    stage_tick(stage, 1);
    assert_shown(stage, "steal%");
}

static void the_most_stalled_cpu_is_named_while_it_is_out_of_sight(void **state)
{
    (void)state;
    struct stage *stage = stage_open((struct shape){1, 1, 35, 2, 0}, ORIGIN_MEASURED);
    stage_tick(stage, 1);
    stage_key(stage, INPUT_END);
    assert_not_shown(stage, "\n  3 ");
    assert_shown(stage, "Most stalled: CPU 3, ~DRAM-bound · like 9 others"); /* every seventh of 70 */
    stage->offline_cpu = 3;
    stage_tick(stage, 1);
    assert_shown(stage, "Most stalled: CPU 10, ~DRAM-bound · like 8 others");
    stage_close(stage);
}

static void the_views_keep_their_tabs_and_the_groups_their_names(void **state)
{
    struct stage *stage = *state;
    for (stage->width = 60; stage->width <= 130; stage->width++) {
        assert_shown(stage, "Tasks");
        expect_text(stage, "7 sharing", stage->width >= 100);
    }
}

#define ON_LAPTOP(test) cmocka_unit_test_setup_teardown(test, open_laptop, close_stage)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_LAPTOP(sorting_acts_at_once_and_puts_idle_last_either_way),
        ON_LAPTOP(the_sorted_column_is_always_in_sight),
        ON_LAPTOP(the_menu_sorts_by_a_column_that_it_explains),
        ON_LAPTOP(stolen_time_gets_a_column_once_there_is_some_and_keeps_it),
        cmocka_unit_test(the_most_stalled_cpu_is_named_while_it_is_out_of_sight),
        ON_LAPTOP(the_views_keep_their_tabs_and_the_groups_their_names),
        ON_LAPTOP(scrolling_reaches_every_column),
        ON_LAPTOP(the_selection_keeps_its_cpu_and_the_order_holds_a_while),
        ON_LAPTOP(a_group_that_is_off_is_not_counted_and_one_just_on_is_seen),
        ON_LAPTOP(only_counts_one_column_and_comes_back),
        ON_LAPTOP(tasks_are_asked_for_only_while_they_can_be_seen),
        ON_LAPTOP(tasks_without_counts_say_that_this_is_all),
        ON_LAPTOP(a_run_of_tasks_alone_lists_them),
        cmocka_unit_test(spare_lines_go_to_the_list_of_tasks),
        cmocka_unit_test(the_first_frame_of_tasks_alone_changes_no_request),
        ON_LAPTOP(a_short_tick_is_shown_but_is_no_iteration),
        ON_LAPTOP(a_share_of_loads_that_were_not_counted_is_not_measured),
        ON_LAPTOP(loads_that_are_counted_for_a_ratio_are_pictured),
        ON_LAPTOP(what_happened_at_all_is_nowhere_shown_as_zero),
        ON_LAPTOP(more_misses_than_accesses_leave_no_plain_zero),
        ON_LAPTOP(names_are_only_ever_text),
        ON_LAPTOP(pausing_keeps_sampling_and_history_steps),
        cmocka_unit_test(history_holds_ten_minutes_of_256_cpus_and_no_more_than_its_bounds),
        ON_LAPTOP(a_baseline_shows_the_change),
        cmocka_unit_test(a_large_baseline_is_made_in_parts_and_can_be_given_up),
        ON_LAPTOP(colour_follows_cost_and_not_the_ratio),
        ON_LAPTOP(filters_and_hiding),
        ON_LAPTOP(offline_and_isolated_cpus_have_no_numbers),
        ON_LAPTOP(a_partial_row_is_marked_in_every_view_with_room_for_its_sign),
        cmocka_unit_test(a_heat_tile_with_no_value_shows_its_mark),
        cmocka_unit_test(small_heat_tiles_have_numbers_at_the_ends_of_their_lines),
        ON_LAPTOP(a_notice_is_shown_once_and_kept),
        ON_LAPTOP(the_tree_sorts_within_levels_and_folds),
        ON_LAPTOP(arrows_cross_the_heat_map),
        ON_LAPTOP(clicks_sort_select_and_switch_unless_the_mouse_is_off),
        ON_LAPTOP(set_up_adds_and_removes_columns),
        ON_LAPTOP(the_tick_stays_within_its_limits),
        ON_LAPTOP(the_help_offers_the_marks_only_when_they_are_out_of_sight),
        ON_LAPTOP(no_key_is_bound_twice_and_the_help_has_them_all),
    };
    return cmocka_run_group_tests(tests, stage_environment, NULL);
}
