/* The arithmetic and the spelling of a change. Averages are tested through --baseline. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "misstop/alloc.h"
#include "misstop/baseline.h"

static bool change_of(double before, double now, enum unit unit, double *change)
{
    return baseline_change(&(struct cell){.value = now}, &(struct cell){.value = before}, unit, change);
}

static void percentages_change_in_points_and_the_rest_in_percent(void **state)
{
    (void)state;
    double change = 0;
    assert_true(change_of(40, 30, UNIT_PERCENT, &change) && change == -10);
    assert_true(change_of(40, 30, UNIT_RATE, &change) && change == -25);
    assert_true(change_of(0.5, 2, UNIT_RATIO, &change) && change == 300);
    assert_true(change_of(0, 5, UNIT_PERCENT, &change) && change == 5);
    assert_true(change_of(0, 0, UNIT_RATE, &change) && change == 0);
    assert_true(change_of(0.1 + 0.2, 0.3, UNIT_RATE, &change) && change == 0);
}

static void there_is_no_change_from_nothing(void **state)
{
    (void)state;
    const struct cell absent = {.status = STATUS_STARVED};
    const struct cell present = {.value = 1};
    double change = 0;
    assert_false(change_of(0, 5, UNIT_RATE, &change));
    assert_false(baseline_change(&absent, &present, UNIT_PERCENT, &change));
    assert_false(baseline_change(&present, &absent, UNIT_PERCENT, &change));
}

static void changes_are_spelt_with_sign_and_unit(void **state)
{
    (void)state;
    static const struct {
        double change;
        enum unit unit;
        const char *text;
    } cases[] = {
        {12, UNIT_RATE, "+12.0%"},     {-3.14, UNIT_PERCENT, "-3.1pt"}, {-0.01, UNIT_RATE, "+0.0%"},
        {-100, UNIT_RATE, "-100.0%"},  {-100, UNIT_PERCENT, "-100pt"},  {999.96, UNIT_RATIO, "+1000%"},
        {1e300, UNIT_RATE, ">+9999%"}, {-1e9, UNIT_PERCENT, "<-999pt"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        char text[NUMBER_BYTES];
        baseline_format_change(cases[i].change, cases[i].unit, 0, text);
        assert_string_equal(text, cases[i].text);
    }
}

static void a_change_keeps_its_mark_within_its_width(void **state)
{
    (void)state;
    char text[NUMBER_BYTES];
    baseline_format_change(12, UNIT_RATE, MARK_UNSTEADY, text);
    assert_string_equal(text, "?+12.0%");
    baseline_format_change(-12.3, UNIT_PERCENT, MARK_PARTIAL, text);
    assert_string_equal(text, "^-12pt");
    baseline_format_change(1e9, UNIT_RATE, MARK_ESTIMATE, text);
    assert_string_equal(text, "~>+999%");
}

static void every_change_fits_its_width(void **state)
{
    (void)state;
    for (int step = -300; step < 1200; step++) {
        for (int unit = UNIT_RATE; unit <= UNIT_RATIO; unit++) {
            char text[NUMBER_BYTES];
            baseline_format_change(pow(10, step / 100.0) * (step % 2 ? -1 : 1), (enum unit)unit,
                                   step % 3 ? 0 : MARK_PARTIAL, text);
            assert_in_range(strlen(text), 5, CHANGE_WIDTH);
        }
    }
}

/* The values alternate between 1e12 - deviation and 1e12 + deviation. The count must be even. */
static struct variation alternating(int count, double deviation)
{
    struct variation variation = {0};
    for (int i = 0; i < count; i++)
        variation_add(&variation, 1e12 + (i % 2 ? deviation : -deviation));
    return variation;
}

static void spreads_follow_the_published_values_of_t(void **state)
{
    (void)state;
    static const struct {
        int degrees;
        double t;
    } published[] = {{1, 12.706}, {9, 2.262}, {13, 2.160}, {29, 2.045}, {99, 1.984}};
    for (int i = 0; i < COUNT_OF(published); i++) {
        struct variation variation = alternating(published[i].degrees + 1, 100);
        assert_true(fabs(spread_of_mean(&variation) / (100 / sqrt(published[i].degrees)) - published[i].t) < 0.002);
    }
    /* Where one side does not vary, Welch's degrees of freedom are those of the other. */
    struct variation steady = alternating(50, 0), noisy = alternating(10, 300), single = {.count = 1};
    assert_true(fabs(spread_of_difference(&steady, &noisy) - 226.2) < 0.01);
    assert_true(spread_of_difference(&steady, &steady) == 0);
    assert_true(isnan(spread_of_difference(&single, &single)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(percentages_change_in_points_and_the_rest_in_percent),
        cmocka_unit_test(there_is_no_change_from_nothing),
        cmocka_unit_test(changes_are_spelt_with_sign_and_unit),
        cmocka_unit_test(a_change_keeps_its_mark_within_its_width),
        cmocka_unit_test(every_change_fits_its_width),
        cmocka_unit_test(spreads_follow_the_published_values_of_t),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
