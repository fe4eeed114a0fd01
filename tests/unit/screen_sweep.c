/* Layout and drawing over many sizes, machines and keys. The sanitizers make these tests sharper. */
#include <stdlib.h>
#include <string.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "check.h"
#include "stage.h"
#include "ui/views/grid.h"

static const struct shape shapes[] = {
    {1, 1, 1, 1, 0},  {1, 1, 1, 2, 0},   {1, 0, 4, 1, 0},  {1, 1, 6, 2, 8},    {2, 8, 8, 2, 0},  {8, 8, 8, 2, 0},
    {8, 1, 64, 2, 0}, {2, 1, 512, 1, 0}, {16, 1, 8, 8, 0}, {1024, 1, 1, 1, 0}, {2, 64, 4, 2, 0},
};

/* From the grid, the keys that open each view and page. */
static const char *const ways[] = {"",    "\t", "t", "\t\t\t", "\r", "\t\t\t\r", "t\r", "a",
                                   "C\r", "ag", "h", "e",      "n",  "S",        "/3"};

static struct stage *open_at(struct shape shape, const char *way)
{
    struct stage *stage = stage_open(shape, ORIGIN_DEMO);
    for (const char *key = way; *key; key++) {
        stage_tick(stage, 1);
        stage_key(stage, *key);
    }
    stage_tick(stage, 2);
    return stage;
}

static void check_frame_of_screen(struct stage *stage, int width, int height)
{
    stage->width = width;
    stage->height = height;
    const char *text = stage_text(stage), *demo = strstr(text, "DEMO");
    if (width >= 4 && (!demo || demo > strchr(text, '\n')))
        fail_msg("no label at %dx%d:\n%s", width, height, text);
    const char *last_line = text + stage->text.length - 1;
    while (last_line > text && last_line[-1] != '\n')
        last_line--;
    if (width >= 30 && height >= 4 && !strstr(last_line, "q Quit") && !strstr(last_line, ": "))
        fail_msg("no key bar at %dx%d:\n%s", width, height, text);
}

static void every_view_keeps_its_label_and_key_bar_at_every_size(void **state)
{
    (void)state;
    for (int way = 0; way < COUNT_OF(ways); way++) {
        struct stage *stage = open_at(hybrid, ways[way]);
        for (int width = 1; width <= 200; width += width < 40 ? 1 : 7) {
            for (int height = 1 + (width > 8 ? width % 3 : 0); height <= 40; height += width > 8 ? 3 + height / 8 : 1)
                check_frame_of_screen(stage, width, height);
        }
        check_frame_of_screen(stage, 700, 300);
        stage_close(stage);
    }
}

static void every_view_draws_on_every_machine(void **state)
{
    (void)state;
    for (int shape = 0; shape < COUNT_OF(shapes); shape++) {
        for (int way = 0; way < 10; way++) {
            struct stage *stage = open_at(shapes[shape], ways[way]);
            check_frame_of_screen(stage, 1, 1);
            check_frame_of_screen(stage, 80, 24);
            stage_close(stage);
        }
    }
}

static void check_heat_layout(const struct heat_layout *layout, int cpus, int width)
{
    bool *taken = xcalloc((size_t)width * (size_t)layout->height, sizeof *taken);
    assert_int_equal(layout->tile_count, cpus);
    for (const struct heat_tile *tile = layout->tiles; tile < layout->tiles + cpus; tile++) {
        assert_in_range(tile->x, 0, width - layout->tile_width);
        assert_in_range(tile->y, 0, layout->height - 1);
        for (int x = tile->x; x < tile->x + layout->tile_width; x++) {
            assert_false(taken[tile->y * width + x]);
            taken[tile->y * width + x] = true;
        }
    }
    for (const struct heat_title *title = layout->titles; title < layout->titles + layout->title_count; title++) {
        for (int x = title->x; x < title->x + title->width; x++)
            assert_false(x >= width || taken[title->y * width + x]);
    }
    free(taken);
}

static void heat_tiles_never_overlap_or_leave_the_screen(void **state)
{
    (void)state;
    struct heat_layout layout = {0};
    struct cpulist all;
    memset(&all, 0xFF, sizeof all);
    for (int shape = 0; shape < COUNT_OF(shapes); shape++) {
        struct machine *machine = stage_machine(shapes[shape]);
        for (int width = 1; width <= 240; width += 1 + width / 8) {
            for (int height = 0; height <= 70; height += 1 + height) {
                heat_lay_out(&layout, machine, &all, width, height);
                check_heat_layout(&layout, machine->cpu_count, width);
            }
        }
        machine_release(machine);
    }
    heat_layout_free(&layout);
}

static void any_1024_cpus_fit_the_heat_map_in_120x40(void **state)
{
    (void)state;
    for (int shape = 0; shape < COUNT_OF(shapes); shape++) {
        struct stage *stage = open_at(shapes[shape], "\t");
        check_frame_of_screen(stage, 120, 40);
        assert_int_equal(stage->screen->layout.lines.shown, stage->screen->layout.lines.count);
        assert_shown(stage, "75+");
        assert_shown(stage, "Enter for more");
        stage_close(stage);
    }
}

static bool has_column(const struct grid_layout *layout, int column)
{
    for (int i = 0; i < layout->count; i++) {
        if (layout->fields[i].kind == FIELD_COLUMN && layout->fields[i].column == column)
            return true;
    }
    return false;
}

static void grid_columns_fit_and_keep_the_sorted_one(void **state)
{
    (void)state;
    struct stage *stage = open_at(laptop, "8M");
    stage_text(stage);
    struct grid_layout layout = {0};
    for (int width = 12; width <= 260; width++) {
        for (int scroll = 0; scroll < 30; scroll += 1 + scroll) {
            grid_offer_fields(stage->screen, &layout);
            grid_lay_out(&layout, 3, width, scroll);
            assert_true(has_column(&layout, COL_L3_MISS));
            assert_true(scroll > 0 || width < 24 || has_column(&layout, COL_CONTEXT_SWITCHES));
            for (int i = 0, end = 3; i < layout.count; i++) {
                assert_in_range(layout.fields[i].x, end, width - layout.fields[i].width);
                end = layout.fields[i].x + layout.fields[i].width;
            }
        }
    }
    stage_close(stage);
}

static void the_promised_columns_fit_80_and_140(void **state)
{
    (void)state;
    static const int at_80[] = {COL_L1D_ACCESS, COL_L1D_MISS_PCT, COL_L2_ACCESS,    COL_L2_MISS_PCT,
                                COL_L3_ACCESS,  COL_L3_MISS_PCT,  COL_STALL_MEM_PCT};
    static const int at_140[] = {COL_L1D_MISS,      COL_L2_MISS,      COL_L3_MISS,
                                 COL_STALL_L1D_PCT, COL_STALL_L2_PCT, COL_STALL_L3_PCT};
    struct stage *stage = open_at(hybrid, "m");
    stage_text(stage);
    struct grid_layout narrow, wide;
    grid_offer_fields(stage->screen, &narrow);
    wide = narrow;
    grid_lay_out(&narrow, 8, 80, 0); /* after the widest label: four digits and a kind of core */
    grid_lay_out(&wide, 8, 140, 0);
    for (int i = 0; i < COUNT_OF(at_80); i++)
        assert_true(has_column(&narrow, at_80[i]) && has_column(&wide, at_80[i]));
    for (int i = 0; i < COUNT_OF(at_140); i++)
        assert_true(has_column(&wide, at_140[i]));
    stage_close(stage);
}

static void press_anything(struct stage *stage, uint64_t *seed)
{
    const struct key_row *row = &key_table.rows[random_below(seed, key_table.count)];
    int count = 1;
    while (count < MAX_BINDINGS && row->bindings[count].act)
        count++;
    struct input input = {.key = row->bindings[random_below(seed, count)].key};
    input.x = random_below(seed, stage->width);
    input.y = random_below(seed, stage->height);
    int other = random_below(seed, 12);
    input.key = other < 3 ? INPUT_CLICK + other : other == 3 ? INPUT_ESCAPE : input.key;
    screen_input(stage->screen, &stage->canvas, input);
}

static void random_keys_break_nothing_and_ascii_stays_ascii(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int run = 0; run < 8; run++) {
        struct stage *stage = stage_open(shapes[run % 4], ORIGIN_DEMO);
        stage->screen->ascii = run >= 4;
        stage->task_name = "é日本\033";
        for (int step = 0; step < 1200; step++) {
            if (step % 50 == 0)
                check_frame_of_screen(stage, 1 + random_below(&seed, 170), 1 + step / 50 * 7 % 50);
            press_anything(stage, &seed);
            stage->offline_cpu = step / 100 % 3 - 1;
            stage->only_tasks = run == 3;
            stage_tick(stage, step % 7 == 6);
            check_frame_of_screen(stage, stage->width, stage->height);
            for (size_t i = 0; stage->screen->ascii && i < stage->text.length; i++)
                assert_true((unsigned char)stage->text.data[i] < 0x7F);
        }
        stage_close(stage);
    }
}

/* 0 where the C library cannot say, or a sanitizer has taken its place. */
static size_t live_heap_bytes(void)
{
#if defined(__GLIBC__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 233
    /* The small blocks that it keeps at hand count as in use, so that store is filled to the brim first.
     * It has a shelf for each size, and on a 32-bit machine the sizes are only 8 bytes apart. */
    for (size_t size = 8; size <= 1032; size += 8) {
        void *blocks[32];
        for (int i = 0; i < COUNT_OF(blocks); i++)
            blocks[i] = xcalloc(1, size);
        for (int i = 0; i < COUNT_OF(blocks); i++)
            free(blocks[i]);
    }
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
#else
    return 0;
#endif
}

/* Leaves no block in use, and glibc's store of small ones in another state. */
static void churn_the_heap(uint64_t *seed)
{
    char *blocks[500];
    for (int i = 0; i < COUNT_OF(blocks); i++)
        blocks[i] = xcalloc(1, 1 + (size_t)random_below(seed, 1100));
    for (int i = 0; i < COUNT_OF(blocks); i++)
        free(blocks[i]);
}

static void skip_without_a_heap_gauge(void)
{
    if (live_heap_bytes() == 0) {
        print_message("needs glibc's own allocator, which counts the bytes in use\n");
        skip();
    }
}

static void the_heap_gauge_counts_only_blocks_in_use(void **state)
{
    (void)state;
    enum { HELD_BYTES = 5000, PADDING = 512 };
    skip_without_a_heap_gauge();
    uint64_t seed = 3;
    size_t before = live_heap_bytes();
    void *held = xcalloc(1, HELD_BYTES);
    churn_the_heap(&seed);
    size_t after = live_heap_bytes();
    free(held);
    assert_in_range(after, before + HELD_BYTES - PADDING, before + HELD_BYTES + PADDING);
}

/* Puts the screen back to one frame of its first columns. What history and tables hold follows the groups that were
 * on and the number of plans among their frames, and would drown a slow leak. */
static size_t settled_bytes(struct stage *stage)
{
    struct screen *screen = stage->screen;
    history_clear(&screen->history);
    graphs_free(&screen->graphs);
    comparison_clear(&screen->comparison);
    rows_free(&screen->rows);
    code_rows_free(&screen->code);
    screen->choices.selection = stage->settings.selection;
    screen_set_view(screen, &grid_view);
    screen->history.paused = screen->choices.only = screen->choices.detail = false;
    stage_tick(stage, 1);
    return live_heap_bytes();
}

static void press_keys_between_ticks(struct stage *stage, int count, uint64_t *seed)
{
    for (; count > 0; count--) {
        stage_text(stage);
        press_anything(stage, seed);
        stage_tick(stage, 1);
    }
}

/* A leak checker sees only what is left at the end, and not a list that grows until then. */
static void random_keys_leave_the_heap_flat(void **state)
{
    (void)state;
    enum { KEYS = 1200, ALLOWED_BYTES = 2048 };
    skip_without_a_heap_gauge();
    struct stage *stage = stage_open(hybrid, ORIGIN_DEMO);
    uint64_t seed = 2;
    press_keys_between_ticks(stage, KEYS, &seed);
    size_t early = settled_bytes(stage);
    press_keys_between_ticks(stage, KEYS, &seed);
    size_t late = settled_bytes(stage);
    stage_close(stage);
    assert_in_range(late, 0, early + ALLOWED_BYTES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_heap_gauge_counts_only_blocks_in_use),
        cmocka_unit_test(every_view_keeps_its_label_and_key_bar_at_every_size),
        cmocka_unit_test(every_view_draws_on_every_machine),
        cmocka_unit_test(heat_tiles_never_overlap_or_leave_the_screen),
        cmocka_unit_test(any_1024_cpus_fit_the_heat_map_in_120x40),
        cmocka_unit_test(grid_columns_fit_and_keep_the_sorted_one),
        cmocka_unit_test(the_promised_columns_fit_80_and_140),
        cmocka_unit_test(random_keys_leave_the_heap_flat),
        cmocka_unit_test(random_keys_break_nothing_and_ascii_stays_ascii),
    };
    return cmocka_run_group_tests(tests, stage_environment, NULL);
}
