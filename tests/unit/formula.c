/* The parser of formulas. */
#include "misstop/formula.h"

#include "check.h"
#include "misstop/text.h"

/* A name stands for the event of its first letter; `sum` for x + y. */
static bool look_up(void *context, const char *name, struct formula *formula, struct error *error)
{
    if (strcmp(name, "sum") != 0)
        return *name >= 'a' ? formula_add_event(formula, *name - 'a', error) : FAIL(error, EXIT_USAGE, "no %s", name);
    struct formula part = {0};
    bool ok = formula_parse("x + y", look_up, context, &part, error) && formula_append(formula, &part, error);
    formula_free(&part);
    return ok;
}

static void spell_out(const struct formula *formula, int index, struct text *out)
{
    const struct node *node = &formula->nodes[index];
    if (node->operation == OP_NUMBER) {
        text_add(out, "%g", node->number);
    } else if (node->operation == OP_EVENT) {
        text_add(out, "%c", 'a' + node->event);
    } else {
        assert_true(node->left < node->right && node->right < index);
        text_add(out, "(");
        spell_out(formula, node->left, out);
        text_add(out, "%c", "+-*/"[node->operation - OP_ADD]);
        spell_out(formula, node->right, out);
        text_add(out, ")");
    }
}

/* `expected` is a part of the error, or else the whole formula with every parenthesis. */
static void expect(const char *text, bool parses, const char *expected)
{
    struct formula formula = {0};
    struct error error = {0};
    struct text out = {0};
    assert_int_equal(formula_parse(text, look_up, NULL, &formula, &error), parses);
    if (parses) {
        spell_out(&formula, formula.count - 1, &out);
        assert_string_equal(out.data, expected);
    } else {
        assert_int_equal(error.status, EXIT_USAGE);
        assert_contains(error.text, expected);
    }
    text_free(&out);
    formula_free(&formula);
}

TEST(products_bind_tighter_and_all_goes_from_the_left)
{
    static const char *const cases[][2] = {
        {"a - b - c", "((a-b)-c)"},
        {"a/b/c", "((a/b)/c)"},
        {"a / b * c", "((a/b)*c)"},
        {"a-b+c", "((a-b)+c)"},
        {"a + b * c - d / 2.5", "((a+(b*c))-(d/2.5))"},
        {"\t((a)) - (b - .5) ", "(a-(b-0.5))"},
        {"a_1.B2 - 'b - c'", "(a-b)"},
        {"a - sum * sum", "(a-((x+y)*(x+y)))"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        expect(cases[i][0], true, cases[i][1]);
}

TEST(an_error_says_where_and_what_was_expected)
{
    static const char *const cases[][2] = {
        {"", "ends where a name"}, {"a +", "ends where a name"}, {"(a", "ends where ')'"},
        {"a)", "at ')'"},          {"a b", "+, -, * or /"},      {"2a", "at 'a'"},
        {"-a", "at '-a'"},         {"a ** b", "at '* b'"},       {"1.2.3 * a", "at '1.2.3"},
        {"0,5 * a", "at ',5"},     {"'a", "closing quote"},      {"()", "at ')'"},
        {"a + Q", "no Q"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        expect(cases[i][0], false, cases[i][1]);
}

static char *repeated(const char *before, const char *after, int times)
{
    struct text text = {0};
    for (int i = -times; i <= times; i++)
        text_add(&text, "%s", i < 0 ? before : i > 0 ? after : "a");
    return text.data;
}

TEST(limits_are_exact)
{
    char *deepest = repeated("(", ")", 32), *too_deep = repeated("(", ")", 33);
    char *longest = repeated("", "+(a)", 127), *too_long = repeated("", "+(a)", 128);
    struct formula formula = {0};
    struct error error;
    expect(deepest, true, "a");
    expect(too_deep, false, "limit of 32");
    assert_true(formula_parse(longest, look_up, NULL, &formula, &error));
    assert_int_equal(formula.count, 255);
    expect(too_long, false, "limit of 256");
    formula_free(&formula);
    free(deepest);
    free(too_deep);
    free(longest);
    free(too_long);
}

TEST(a_node_knows_the_events_below_it)
{
    struct formula formula = {0};
    struct error error;
    assert_true(formula_parse("a - 2 * (b + c) / d", look_up, NULL, &formula, &error));
    const struct node *root = &formula.nodes[formula.count - 1];
    assert_int_equal(formula_events(&formula).words[0], 0xf);
    assert_int_equal(formula_events_at(&formula, root->left).words[0], 0x1);
    assert_int_equal(formula_events_at(&formula, root->right).words[0], 0xe);
    formula_free(&formula);
    assert_true(formula_is_name("_L2.miss0"));
    assert_false(formula_is_name("") || formula_is_name("2x") || formula_is_name("page-faults"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_bind_tighter_and_all_goes_from_the_left),
        cmocka_unit_test(an_error_says_where_and_what_was_expected),
        cmocka_unit_test(limits_are_exact),
        cmocka_unit_test(a_node_knows_the_events_below_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
