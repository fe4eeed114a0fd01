/* Themes, how their colours degrade, and mouse reports. */
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "stage.h"
#include "ui/terminal/theme.h"

enum { RED = 1, GREEN, YELLOW, BLUE, MAGENTA, CYAN, BRIGHT = 8 };

static void load_looks(const char *name, int colours, struct look looks[STYLE_COUNT])
{
    struct theme theme;
    struct error error = {0};
    if (!theme_load(&theme, name, &error))
        fail_msg("%s", error.text);
    theme_looks(&theme, colours, looks);
}

static void assert_look(struct look look, int foreground, int background, unsigned attributes)
{
    assert_int_equal(look.foreground, foreground);
    assert_int_equal(look.background, background);
    assert_int_equal(look.attributes, attributes);
}

static bool same_look(struct look a, struct look b)
{
    return a.foreground == b.foreground && a.background == b.background && a.attributes == b.attributes;
}

static void a_version_1_theme_reads_as_it_always_did(void **state)
{
    (void)state;
    const char *source = getenv("srcdir");
    char *path = xformat("%s/tests/fixtures/theme-v1.ini", source ? source : "..");
    struct look looks[STYLE_COUNT];
    load_looks(path, 1 << 24, looks);
    assert_look(looks[ROLE_NOTICE], COLOUR_RGB | 0xD78700, COLOUR_DEFAULT, 0);
    load_looks(path, 256, looks);
    assert_look(looks[ROLE_TITLE], 231, 55, LOOK_BOLD);
    assert_look(looks[ROLE_NOTICE], 172, COLOUR_DEFAULT, 0);
    assert_look(looks[ROLE_HEADING], COLOUR_DEFAULT, COLOUR_DEFAULT, LOOK_BOLD | LOOK_UNDERLINE);
    assert_look(looks[ROLE_L1 | STYLE_SELECTED], 44, 238, 0);
    load_looks(path, 16, looks);
    assert_look(looks[ROLE_DRAM], BRIGHT + RED, COLOUR_DEFAULT, 0);
    assert_look(looks[ROLE_L1], CYAN, COLOUR_DEFAULT, 0);
    assert_look(looks[ROLE_L1 | STYLE_SELECTED], COLOUR_DEFAULT, COLOUR_DEFAULT, LOOK_REVERSE);
    assert_look(looks[ROLE_L1 | STYLE_SELECTED | STYLE_PICTURE], CYAN, COLOUR_DEFAULT, 0);
    load_looks(path, 8, looks);
    assert_look(looks[ROLE_DRAM], RED, COLOUR_DEFAULT, 0);
    assert_look(looks[ROLE_L2], BLUE, COLOUR_DEFAULT, LOOK_BOLD);
    assert_look(looks[ROLE_RULE], COLOUR_DEFAULT, COLOUR_DEFAULT, LOOK_DIM);
    free(path);
}

static void every_theme_keeps_its_signals_at_every_depth(void **state)
{
    (void)state;
    static const int depths[] = {0, 8, 16, 256};
    struct names names = theme_names();
    assert_int_equal(names.count, 5);
    for (int i = 0; i < names.count * COUNT_OF(depths); i++) {
        int colours = depths[i % COUNT_OF(depths)];
        struct look looks[STYLE_COUNT];
        load_looks(names.items[i / COUNT_OF(depths)], colours, looks);
        for (int style = 0; style < STYLE_COUNT; style++) {
            assert_true(looks[style].foreground < colours && looks[style].background < colours);
            if (looks[style].foreground != COLOUR_DEFAULT && looks[style].foreground == looks[style].background)
                fail_msg("style %d of %s is invisible in %d colours", style, names.items[i / COUNT_OF(depths)],
                         colours);
        }
        assert_false(same_look(looks[ROLE_TEXT], looks[ROLE_TEXT | STYLE_SELECTED]));
        assert_false(same_look(looks[ROLE_TEXT], looks[ROLE_WARM]));
        assert_false(same_look(looks[ROLE_WARM], looks[ROLE_HOT]));
    }
    names_free(&names);
}

static void a_wrong_theme_is_traced_to_the_line_that_names_it(void **state)
{
    (void)state;
    struct settings chosen = {0}, file = {0};
    struct error error = {0};
    assert_true(settings_set(&file, "theme", "mnoo", "misstop.ini:3", &error));
    settings_fill(&chosen, &file);
    struct stage *stage = stage_open(laptop, ORIGIN_MEASURED);
    struct ui_settings settings = {.theme = chosen.theme, .theme_origin = chosen.theme_origin};
    assert_null(screen_new(&stage->feed, &settings, &key_table, 0, &error));
    assert_string_equal(error.text, "misstop.ini:3: unknown theme 'mnoo'; did you mean 'mono'?");
    stage_close(stage);
    settings_free(&chosen);
    settings_free(&file);
}

static void hues_outlast_a_poor_terminal(void **state)
{
    (void)state;
    static const int hues[][2] = {{0xFF8700, YELLOW}, {0xAF0000, RED},     {0x0087FF, BLUE},
                                  {0x00AFAF, CYAN},   {0xAF5FFF, MAGENTA}, {0x00AF5F, GREEN}};
    for (int i = 0; i < COUNT_OF(hues); i++) {
        struct look look = {COLOUR_RGB | hues[i][0], COLOUR_DEFAULT, 0};
        assert_int_equal(look_degraded(look, DEPTH_8).foreground, hues[i][1]);
    }
}

static void escape_sequences_are_read_whole(void **state)
{
    (void)state;
    static const struct {
        const char *bytes;
        struct input input;
    } examples[] = {

        {"[200~", {INPUT_NONE, 0, 0}},           {"[99999999999999~", {INPUT_NONE, 0, 0}},
        {"[<0;300;7M", {INPUT_CLICK, 299, 6}},   {"[<0;300;7m", {INPUT_NONE, 0, 0}},
        {"[<65;1;1M", {INPUT_WHEEL_DOWN, 0, 0}}, {"[M *%", {INPUT_CLICK, 9, 4}},
    };
    for (int i = 0; i < COUNT_OF(examples); i++) {
        struct input input;
        int length = (int)strlen(examples[i].bytes);
        for (int part = 1; part < length; part++)
            assert_false(input_decode(examples[i].bytes, part, &input));
        assert_true(input_decode(examples[i].bytes, length, &input));
        assert_memory_equal(&input, &examples[i].input, sizeof input);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_version_1_theme_reads_as_it_always_did),
        cmocka_unit_test(every_theme_keeps_its_signals_at_every_depth),
        cmocka_unit_test(a_wrong_theme_is_traced_to_the_line_that_names_it),
        cmocka_unit_test(hues_outlast_a_poor_terminal),
        cmocka_unit_test(escape_sequences_are_read_whole),
    };
    return cmocka_run_group_tests(tests, stage_environment, NULL);
}
