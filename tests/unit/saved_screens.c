/* Whole screens against those in tests/screens. After a change that is meant, run `make saved-screens` and read
 * the difference. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "stage.h"

static void add_screen(struct stage *stage, const char *keys, const char *title, struct text *out)
{
    stage_type(stage, keys);
    stage_tick(stage, 1);
    text_add(out, "==== %s\n%s", title, stage_text(stage));
}

static void tour(struct shape shape, int width, int height, bool ascii, struct text *out)
{
    struct stage *stage = stage_open(shape, ORIGIN_MEASURED);
    stage->width = width;
    stage->height = height;
    stage->screen->ascii = ascii;
    stage->chase_share = 0.2;
    stage_tick(stage, 3);
    stage->chase_share = 1;
    stage_tick(stage, 2);
    add_screen(stage, "m", "grid", out);
    add_screen(stage, "\r", "detail", out);
    add_screen(stage, "\t", "heat map", out);
    add_screen(stage, "\t", "tree", out);
    add_screen(stage, "\t", "tasks", out);
    add_screen(stage, "a", "code", out);
    add_screen(stage, "\r", "lines of a function", out);
    stage_close(stage);
}

static void hold_against_saved(const char *name, struct shape shape, int width, int height, bool ascii)
{
    const char *source = getenv("srcdir");
    char *path = xformat("%s/tests/screens/%s-%dx%d.txt", source ? source : "..", name, width, height);
    struct text drawn = {0}, saved = {0};
    tour(shape, width, height, ascii, &drawn);
    if (getenv("SAVE_SCREENS"))
        assert_int_equal(file_replace(path, &drawn, 0644, false), 0);
    assert_int_equal(file_read(path, 1 << 20, &saved), 0);
    if (strcmp(text_string(&drawn), text_string(&saved)) != 0) {
        fputs(text_string(&drawn), stderr);
        fail_msg("these screens are not those of %s; if that is meant, run 'make saved-screens'", path);
    }
    text_free(&drawn);
    text_free(&saved);
    free(path);
}

static void at_both_sizes(const char *name, struct shape shape)
{
    hold_against_saved(name, shape, 80, 24, false);
    hold_against_saved(name, shape, 160, 50, false);
}

static void a_laptop(void **state)
{
    (void)state;
    at_both_sizes("laptop", laptop);
}

static void a_hybrid(void **state)
{
    (void)state;
    at_both_sizes("hybrid", hybrid);
}

static void a_server_with_1024_cpus(void **state)
{
    (void)state;
    at_both_sizes("server", server);
}

static void a_laptop_in_ascii(void **state)
{
    (void)state;
    hold_against_saved("ascii", laptop, 100, 30, true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_laptop),
        cmocka_unit_test(a_hybrid),
        cmocka_unit_test(a_server_with_1024_cpus),
        cmocka_unit_test(a_laptop_in_ascii),
    };
    return cmocka_run_group_tests(tests, stage_environment, NULL);
}
