/* Reads the rules of --fail-if, such as l1d_miss>+5% and ipc<1.5. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "rules.h"

#define EXAMPLES "'l1d_miss>2M' or 'l1d_miss>+5%%'"

/* A comma could group digits or mark decimals, so it is refused. Sets *rest to what follows the number. */
static bool read_number(const char *text, double *number, const char **rest)
{
    static const char multipliers[] = "kMGT";
    char *end;
    *number = strtod(text, &end);
    if (end == text || strspn(text, "+-0123456789.eE") < (size_t)(end - text))
        return false;
    const char *multiplier = *end ? strchr(multipliers, *end == 'K' ? 'k' : *end) : NULL;
    if (multiplier)
        *number *= pow(1000, (double)(multiplier - multipliers + 1));
    *rest = end + (multiplier != NULL);
    *rest += strspn(*rest, " ");
    return isfinite(*number);
}

static bool parse_limit(struct rule *rule, const char *text, bool is_share, struct error *error)
{
    const char *unit;
    if (!read_number(text, &rule->limit, &unit) || (*unit && strcmp(unit, "%") != 0 && !text_same(unit, "pt")))
        return FAIL(error, EXIT_USAGE, "'%.100s' is no limit; write it as in " EXAMPLES, text);
    bool is_change = *text == '+' || *text == '-', in_points = text_same(unit, "pt");
    rule->type = !is_change ? LIMIT_VALUE : in_points ? LIMIT_POINTS : LIMIT_PERCENT;
    if (in_points && !is_share)
        return FAIL(error, EXIT_USAGE, "only a percentage changes in points; write the change as in +5%%");
    if (is_change && !*unit)
        return FAIL(error, EXIT_USAGE, "a change from the baseline needs its unit, as in %.100s%%", text);
    if (!is_change && (in_points || (*unit && !is_share)))
        return FAIL(error, EXIT_USAGE, "a change from the baseline needs its sign, as in %c%.100s",
                    rule->above ? '+' : '-', text);
    return true;
}

static bool parse_column(struct rule *rule, const char *name, const struct catalog *catalog, struct error *error)
{
    if (text_same(name, "elapsed_s"))
        return true;
    rule->column = catalog_find_column(catalog, name, error);
    if (rule->column == COL_VERDICT)
        return FAIL(error, EXIT_USAGE, "the verdict is a word, and a rule needs a number, such as stall_mem_pct");
    return rule->column != NO_COLUMN;
}

static bool parse_rule(struct rule *rule, const struct catalog *catalog, struct error *error)
{
    const char *sign = strpbrk(rule->text, "<>");
    if (!sign || sign == rule->text)
        return FAIL(error, EXIT_USAGE,
                    "a rule is written as " EXAMPLES ", in quotes, or else the shell takes > for a redirection");
    rule->above = *sign == '>';
    char *name = xstrndup(rule->text, (size_t)(sign - rule->text)), *limit = xstrdup(sign + 1);
    bool ok =
        parse_column(rule, text_trim(name), catalog, error) &&
        parse_limit(rule, text_trim(limit),
                    rule->column != NO_COLUMN && unit_infos[catalog->columns[rule->column].unit].whole > 0, error);
    free(name);
    free(limit);
    return ok;
}

bool rules_parse(struct rules *rules, const struct names *texts, const struct catalog *catalog, bool has_baseline,
                 struct error *error)
{
    rules->items = xcalloc((size_t)texts->count, sizeof *rules->items);
    for (; rules->count < texts->count; rules->count++) {
        struct rule *rule = &rules->items[rules->count];
        *rule = (struct rule){.text = texts->items[rules->count], .column = NO_COLUMN};
        if (!parse_rule(rule, catalog, error) ||
            !(rule->type == LIMIT_VALUE || has_baseline ||
              FAIL(error, EXIT_USAGE, "a change needs --baseline FILE; make that file with --record FILE"))) {
            error_prefix(error, "--fail-if '%.200s': ", rule->text);
            return false;
        }
        if (rule->column != NO_COLUMN)
            rules->columns = bits_with(rules->columns, rule->column);
    }
    return true;
}
