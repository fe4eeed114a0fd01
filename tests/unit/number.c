/* Values as text. */
#include "misstop/number.h"

#include "check.h"

static void expect_brief(double value, enum unit unit, const char *expected)
{
    char out[NUMBER_BYTES];
    number_brief(value, unit, out);
    assert_string_equal(out, expected);
}

TEST(rates_round_up_into_the_next_suffix)
{
    static const struct {
        double value;
        const char *digits;
    } cases[] = {{0.9996, "1.00"}, {1, "1.00"},     {9.994, "9.99"}, {9.996, "10.0"},
                 {12.34, "12.3"},  {99.94, "99.9"}, {99.96, "100"},  {999.4, "999"}};
    for (int step = 1; step <= 6; step++) {
        for (int i = 0; i < COUNT_OF(cases); i++) {
            char *expected = xformat("%s%c", cases[i].digits, " kMGTPE"[step]);
            expect_brief(cases[i].value * pow(1000, step), UNIT_RATE, expected);
            free(expected);
        }
    }
    expect_brief(999.4, UNIT_RATE, "999");
    expect_brief(1e21, UNIT_RATE, ">999E");
}

TEST(only_a_rate_of_nothing_is_0)
{
    expect_brief(0, UNIT_RATE, "0");
    expect_brief(1.0 / 3600, UNIT_RATE, "<0.01");
    expect_brief(0.25, UNIT_RATE, "0.25");
    expect_brief(0.996, UNIT_RATE, "1.0");
    expect_brief(9.96, UNIT_RATE, "10");
}

TEST(only_a_share_or_a_ratio_of_nothing_is_0)
{
    expect_brief(0.049, UNIT_PERCENT, "<0.1");
    expect_brief(0.051, UNIT_PERCENT, "0.1");
    expect_brief(0, UNIT_RATIO, "0.00");
    expect_brief(0.0049, UNIT_RATIO, "<.01");
    expect_brief(0.0051, UNIT_RATIO, "0.01");
    char out[NUMBER_BYTES];
    number_exact(2.5e-30, out);
    assert_string_equal(out, "2.50000e-30");
}

TEST(percentages_have_one_decimal_and_small_ratios_two)
{
    expect_brief(0, UNIT_PERCENT, "0.0");
    expect_brief(99.96, UNIT_PERCENT, "100.0");
    expect_brief(999.96, UNIT_PERCENT, "1.00k");
    expect_brief(1.567, UNIT_RATIO, "1.57");
    expect_brief(9.996, UNIT_RATIO, "10.0");
    expect_brief(104.26, UNIT_RATIO, "104.3");
}

TEST(any_value_fits_its_width_and_reads_back)
{
    static const char suffixes[] = "kMGTPE";
    uint64_t seed = 3;
    for (int round = 0; round < 5000; round++) {
        double value = pow(10, random_unit(&seed) * 32 - 12);
        char out[NUMBER_BYTES], *end;
        number_exact(value, out);
        assert_int_equal(strspn(out, "0123456789."), strlen(out));
        assert_near(strtod(out, NULL), value, 5.01e-6); /* six digits, where CSV promises four */

        number_brief(value, (enum unit)(round % 3), out);
        assert_in_range(strlen(out), 1, BRIEF_WIDTH);
        assert_non_null(strpbrk(out, "123456789"));
        double read = strtod(out, &end);
        if (value >= 100)
            assert_near(*end ? read * pow(1000, (double)(strchr(suffixes, *end) - suffixes + 1)) : read, value,
                        5.01e-3);
    }
}

TEST(exact_numbers_keep_their_sign_but_for_zero)
{
    char out[NUMBER_BYTES];
    number_exact(-0.0, out);
    assert_string_equal(out, "0");
    number_exact(-12.5, out);
    assert_string_equal(out, "-12.5000");
    number_exact(3123456789.4, out);
    assert_string_equal(out, "3123456789");
}

TEST(no_absent_cell_looks_like_a_number)
{
    char out[NUMBER_BYTES];
    for (int status = STATUS_OK + 1; status < STATUS_COUNT; status++) {
        cell_brief(&(struct cell){.status = (enum status)status}, UNIT_RATE, out);
        assert_true(*out && !strpbrk(out, "0123456789"));
    }
    cell_brief(&(struct cell){.value = 12.3e6, .marks = MARK_ESTIMATE}, UNIT_RATE, out);
    assert_string_equal(out, "~12.3M");
    cell_brief(&(struct cell){.value = 150, .marks = MARK_ESTIMATE | MARK_IMPOSSIBLE}, UNIT_PERCENT, out);
    assert_string_equal(out, "!150.0");
}

static void assert_marked(double value, unsigned marks, enum unit unit, int room, const char *expected)
{
    char out[NUMBER_BYTES];
    cell_brief_within(&(struct cell){.value = value, .marks = marks}, unit, room, out);
    assert_string_equal(out, expected);
}

TEST(a_value_has_the_sign_of_its_gravest_mark)
{
    assert_marked(12.3e6, MARK_UNSTEADY | MARK_ESTIMATE, UNIT_RATE, 6, "?12.3M");
    assert_marked(12.3e6, MARK_PARTIAL | MARK_UNSTEADY, UNIT_RATE, 6, "^12.3M");
    assert_marked(12.3e6, MARK_IMPOSSIBLE | MARK_PARTIAL, UNIT_RATE, 6, "!12.3M");
    assert_marked(12.3e6, MARK_PROXY | MARK_FEW, UNIT_RATE, 5, "12.3M");
}

TEST(a_value_gives_up_a_decimal_for_its_sign_and_never_becomes_0)
{
    assert_marked(12.46e6, MARK_PARTIAL, UNIT_RATE, 5, "^12M");
    assert_marked(1.26e3, MARK_PARTIAL, UNIT_RATE, 5, "^1.3k");
    assert_marked(9.97e6, MARK_PARTIAL, UNIT_RATE, 5, "^10M");
    assert_marked(123e6, MARK_PARTIAL, UNIT_RATE, 5, "^123M");
    assert_marked(1e30, MARK_PARTIAL, UNIT_RATE, 5, "^>99E");
    assert_marked(100, MARK_UNSTEADY, UNIT_PERCENT, 5, "?100");
    assert_marked(1.57, MARK_UNSTEADY, UNIT_RATIO, 4, "?1.6");
    assert_marked(0.15, MARK_UNSTEADY, UNIT_RATIO, 4, "?.15");
    assert_marked(0.003, MARK_UNSTEADY, UNIT_RATIO, 4, "?<.1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rates_round_up_into_the_next_suffix),
        cmocka_unit_test(only_a_rate_of_nothing_is_0),
        cmocka_unit_test(only_a_share_or_a_ratio_of_nothing_is_0),
        cmocka_unit_test(percentages_have_one_decimal_and_small_ratios_two),
        cmocka_unit_test(any_value_fits_its_width_and_reads_back),
        cmocka_unit_test(exact_numbers_keep_their_sign_but_for_zero),
        cmocka_unit_test(no_absent_cell_looks_like_a_number),
        cmocka_unit_test(a_value_has_the_sign_of_its_gravest_mark),
        cmocka_unit_test(a_value_gives_up_a_decimal_for_its_sign_and_never_becomes_0),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
