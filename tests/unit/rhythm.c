/* The choice of a round's length, for work whose discord at each length is given. */
#include "../../src/sampler/rhythm.h"

#include "check.h"

enum { SHOWN_TICKS = 8, HOUR = 3600 };

/* The lengths of the first rounds, as digits. */
static const char *lengths(int turns, double none, double one, double two)
{
    static char digits[SHOWN_TICKS + 1];
    struct rhythm rhythm = rhythm_begin(turns);
    for (int tick = 0; tick < SHOWN_TICKS; tick++) {
        digits[tick] = (char)('0' + turns + rhythm.spares);
        rhythm_learn(&rhythm, (const double[]){none, one, two}[rhythm.spares]);
    }
    return digits;
}

TEST(groups_that_agree_get_no_spare)
{
    assert_string_equal(lengths(4, 0.005, 0, 0), "44444444");
    assert_string_equal(lengths(6, 0, 0, 0), "66666666");
}

TEST(a_round_of_four_tries_six_before_five)
{
    assert_string_equal(lengths(4, 0.02, 0.08, 0.003), "46666666");
    assert_string_equal(lengths(4, 0.05, 0.003, 0.05), "46555555");
}

TEST(other_rounds_try_one_spare_first)
{
    assert_string_equal(lengths(6, 0.05, 0.003, 0.001), "67777777");
    assert_string_equal(lengths(6, 0.05, 0.03, 0.003), "67888888");
}

TEST(spares_that_do_not_help_go_again)
{
    assert_string_equal(lengths(6, 0.02, 0.02, 0.02), "67866666");
}

TEST(a_round_of_five_is_left_to_steady_work)
{
    assert_string_equal(lengths(5, 0.08, 0.003, 0.01), "66666666");
    assert_string_equal(lengths(5, 0, 0, 0), "65555555");
    assert_string_equal(lengths(5, 0.08, 0.0001, 0.01), "65666666");
}

TEST(a_bad_length_is_seldom_tried_again_but_spares_go_once_the_work_is_steady)
{
    static const double resonant[] = {0.08, 0.003, 0.01};
    struct rhythm rhythm = rhythm_begin(5);
    int wrong_ticks = 0;
    for (int tick = 0; tick < HOUR; tick++) {
        wrong_ticks += rhythm.spares == 0;
        rhythm_learn(&rhythm, resonant[rhythm.spares]);
    }
    assert_in_range(wrong_ticks, 1, HOUR / 100);
    for (int tick = 0; tick < 300; tick++)
        rhythm_learn(&rhythm, 0);
    assert_int_equal(rhythm.spares, 0);
}

TEST(a_cpu_at_rest_has_no_spare_and_remembers)
{
    struct rhythm rhythm = rhythm_begin(6);
    rhythm_learn(&rhythm, 0.05);
    rhythm_learn(&rhythm, 0.05);
    rhythm_learn(&rhythm, 0.001);
    rhythm_rest(&rhythm);
    assert_int_equal(rhythm.spares, 0);
    rhythm_learn(&rhythm, 0.05);
    assert_int_equal(rhythm.spares, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(groups_that_agree_get_no_spare),
        cmocka_unit_test(a_round_of_four_tries_six_before_five),
        cmocka_unit_test(other_rounds_try_one_spare_first),
        cmocka_unit_test(spares_that_do_not_help_go_again),
        cmocka_unit_test(a_round_of_five_is_left_to_steady_work),
        cmocka_unit_test(a_bad_length_is_seldom_tried_again_but_spares_go_once_the_work_is_steady),
        cmocka_unit_test(a_cpu_at_rest_has_no_spare_and_remembers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
