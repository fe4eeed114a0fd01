/* Tick lengths, lists of groups, and which choice wins. */
#include "misstop/settings.h"

#include "check.h"
#include "misstop/clock.h"

static void set(struct settings *settings, const char *key, const char *value)
{
    struct error error = {0};
    if (!settings_set(settings, key, value, NULL, &error))
        fail_msg("%s", error.text);
}

TEST(tick_lengths_are_exact_in_every_spelling)
{
    static const struct {
        const char *text;
        int64_t ms;
    } cases[] = {{"2", 2000},   {"0.5", 500}, {"0,5", 500},    {".05", 50},     {"0.29", 290},     {"250ms", 250},
                 {"50 MS", 50}, {"3s", 3000}, {"1.5m", 90000}, {"1h", 3600000}, {"60min", 3600000}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        struct settings settings = {0};
        set(&settings, "delay", cases[i].text);
        assert_int_equal(settings.tick_ns, cases[i].ms * NS_PER_MS);
    }
}

TEST(a_bad_tick_length_changes_nothing)
{
    static const char *const cases[][2] = {
        {"0", "out of range"},
        {"49.9ms", "out of range"},
        {"3600.001", "out of range"},
        {"", "no tick length"},
        {"ms", "no tick length"},
        {"-1", "no tick length"},
        {"1e3", "no tick length"},
        {"1us", "no tick length"},
        {"1.2.3", "no tick length"},
        {"inf", "no tick length"},
        {"99999999999999999999h", "out of range"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        struct settings settings = {.tick_ns = NS_PER_S};
        struct error error = {0};
        assert_false(settings_set(&settings, "delay", cases[i][0], NULL, &error));
        assert_int_equal(error.status, EXIT_USAGE);
        assert_contains(error.text, cases[i][1]);
        assert_int_equal(settings.tick_ns, NS_PER_S);
    }
}

TEST(groups_go_by_name_or_by_key)
{
    static const struct {
        const char *text;
        unsigned keys; /* a bit for each */
    } cases[] = {{"l1d,OS", 0x102}, {"1, 8", 0x102}, {"stall 9", 0x210}, {"memory", 0x400},
                 {"0", 0x400},      {"all", 0x7fe},  {"none", 0}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        struct settings settings = {0};
        set(&settings, "groups", cases[i].text);
        assert_true(settings.has_column_groups);
        assert_int_equal(settings.column_groups, cases[i].keys);
    }
}

TEST(other_settings_fill_only_what_was_not_chosen)
{
    struct settings chosen = {0}, saved = {0};
    set(&chosen, "groups", "os");
    set(&chosen, "by", "cpu");
    set(&saved, "columns", "l2_miss");
    set(&saved, "by", "socket");
    set(&saved, "delay", "2");
    set(&saved, "sort", "ipc");
    settings_fill(&chosen, &saved);
    settings_free(&saved);
    assert_null(chosen.columns);
    assert_int_equal(chosen.scope, SCOPE_CPU);
    assert_int_equal(chosen.tick_ns, 2 * NS_PER_S);
    assert_string_equal(chosen.sort, "ipc");
    settings_free(&chosen);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tick_lengths_are_exact_in_every_spelling),
        cmocka_unit_test(a_bad_tick_length_changes_nothing),
        cmocka_unit_test(groups_go_by_name_or_by_key),
        cmocka_unit_test(other_settings_fill_only_what_was_not_chosen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
