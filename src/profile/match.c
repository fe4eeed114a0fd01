/* Tests the `match` lines of a profile against a kind of core. */
#include <stdlib.h>
#include <string.h>

#include "loader.h"
#include "misstop/alloc.h"

enum condition { FAMILY, IMPLEMENTER, MODEL, PART, PVR, STEPPING, PMU, VARIANT, L3 };

static const char *const condition_names[] = {"family",   "implementer", "model",   "part", "pvr",
                                              "stepping", "pmu",         "variant", "l3"};

static bool in_ranges(char *ranges, unsigned number, bool *holds, struct error *error)
{
    for (char *range; (range = text_next_word(&ranges, ","));) {
        char *dash = strchr(range, '-');
        uint64_t first, last;
        if (dash)
            *dash = '\0';
        if (!text_check_base(range, error) || (dash && !text_check_base(dash + 1, error)))
            return false;
        if (!text_to_u64(range, &first) || !text_to_u64(dash ? dash + 1 : range, &last) || first > last)
            return FAIL(error, EXIT_USAGE, "expected numbers and ranges, such as 0x30-0x4f,0x60, at '%s'", range);
        *holds |= first <= number && number <= last;
    }
    return true;
}

static bool among(char *names, const char *name)
{
    for (const char *word; (word = text_next_word(&names, ","));)
        if (text_same(word, name))
            return true;
    return false;
}

static bool test_condition(char *word, const struct core_kind *kind, bool *holds, struct error *error)
{
    char *value = strchr(word, '=');
    if (!value || !value[1])
        return FAIL(error, EXIT_USAGE, "expected a condition such as model=0x3a, with no spaces, not '%s'", word);
    *value++ = '\0';
    bool has_l3;
    switch (text_choose(word, condition_names, COUNT_OF(condition_names), "condition", error)) {
    case FAMILY:
    case IMPLEMENTER:
        return in_ranges(value, kind->identity.family, holds, error);
    case MODEL:
    case PART:
    case PVR:
        return in_ranges(value, kind->identity.model, holds, error);
    case STEPPING:
        return in_ranges(value, kind->identity.stepping, holds, error);
    case PMU:
        /* Without a PMU the kinds of a hybrid part cannot be told apart, so its P-core's profile stands for it. */
        *holds = among(value, kind->pmu[0] ? kind->pmu : "cpu_core");
        return true;
    case VARIANT:
        *holds = among(value, kind->identity.variant);
        return true;
    case L3:
        if (!text_to_bool(value, &has_l3))
            return FAIL(error, EXIT_USAGE, "l3 is yes or no, not '%s'", value);
        *holds = has_l3 != kind->lacks_l3;
        return true;
    default:
        return false;
    }
}

static bool score_words(char *words, const struct core_kind *kind, int *score, struct error *error)
{
    static const struct core_kind no_kind;
    const char *vendor = text_next_word(&words, " \t");
    if (!vendor || strchr(vendor, '='))
        return FAIL(error, EXIT_USAGE, "a match starts with a vendor, such as GenuineIntel, arm or any");
    bool any = text_same(vendor, "any");
    bool accepted = kind && (any || text_same(vendor, kind->identity.vendor));
    int conditions = !any;
    for (char *word; (word = text_next_word(&words, " \t")); conditions++) {
        bool holds = false;
        if (!test_condition(word, kind ? kind : &no_kind, &holds, error))
            return false;
        accepted &= holds;
    }
    *score = accepted ? conditions : -1;
    return true;
}

bool match_score(const char *line, const struct core_kind *kind, int *score, struct error *error)
{
    char *copy = xstrdup(line);
    bool ok = score_words(copy, kind, score, error);
    free(copy);
    return ok;
}
