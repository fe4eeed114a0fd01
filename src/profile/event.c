/* The value of a line in [events]: a code and its attributes. */
#include <stdlib.h>
#include <string.h>

#include "loader.h"
#include "misstop/alloc.h"

enum attribute {
    COUNTERS,
    COUNTERS_NO_SMT,
    FIXED,
    CONFIG1,
    TYPE,
    PMU,
    ADVERTISED,
    MASKS,
    LIBPFM,
    HALVES,
    SHARED,
    OTHER_L3
};

static const char *const attribute_names[] = {"counters", "counters_no_smt", "fixed", "config1", "type",
                                              "pmu",      "advertised",      "masks", "libpfm",  "halves",
                                              "shared",   "other_l3"};

static bool parse_counters(const char *text, uint32_t *mask, struct error *error)
{
    struct cpulist list = {{0}}, in_range = {{0}};
    bool ok = text_same(text, "none") || cpulist_parse(&list, text);
    in_range.words[0] = *mask = (uint32_t)list.words[0];
    return (ok && memcmp(&list, &in_range, sizeof list) == 0) ||
           FAIL(error, EXIT_USAGE, "'%s' is no list of counters, such as 0-3, below %d", text, MAX_COUNTERS);
}

static bool parse_fixed(const char *text, int *fixed, struct error *error)
{
    uint64_t number;
    if (!text_to_u64(text, &number) || number >= MAX_COUNTERS)
        return FAIL(error, EXIT_USAGE, "'%s' is no fixed counter's number, from 0 to %d", text, MAX_COUNTERS - 1);
    *fixed = (int)number;
    return true;
}

static bool parse_code(const char *text, uint64_t *code, struct error *error)
{
    return text_check_base(text, error) &&
           (text_to_u64(text, code) || FAIL(error, EXIT_USAGE, "'%s' is no event code, such as 0x81d0", text));
}

static bool parse_type(const char *text, struct event *event, struct error *error)
{
    static const char *const names[] = {
        [CODE_RAW] = "raw", [CODE_GENERIC] = "generic", [CODE_CACHE] = "cache", [CODE_SOFTWARE] = "software"};
    int type = text_choose(text, names, COUNT_OF(names), "type of event", error);
    if (type < 0)
        return false;
    event->type = (enum code_type)type;
    if (type == CODE_SOFTWARE)
        event->software = true;
    return true;
}

static bool set_attribute(struct event *event, enum attribute attribute, const char *value, struct error *error)
{
    switch (attribute) {
    case COUNTERS:
        return parse_counters(value, &event->counters, error);
    case COUNTERS_NO_SMT:
        return parse_counters(value, &event->counters_no_smt, error);
    case FIXED:
        return parse_fixed(value, &event->fixed, error);
    case CONFIG1:
        return parse_code(value, &event->code1, error);
    case TYPE:
        return parse_type(value, event, error);
    case PMU:
        xreplace(&event->pmu, value);
        event->owner = OWNER_L3; /* until a machine's cpumasks say otherwise */
        break;
    case ADVERTISED:
        xreplace(&event->advertised, value);
        break;
    case MASKS:
        xreplace(&event->masks, value);
        break;
    case LIBPFM:
        xreplace(&event->libpfm, value);
        break;
    case HALVES:
        event->halves = true;
        break;
    case OTHER_L3:
        event->other_l3 = true;
        break;
    case SHARED:
        event->owner = OWNER_L3;
        break;
    }
    return true;
}

static bool take_attribute(struct event *event, char *word, unsigned *seen, struct error *error)
{
    char *value = word + strcspn(word, "=");
    if (*value)
        *value++ = '\0';
    int attribute = text_choose(word, attribute_names, COUNT_OF(attribute_names), "attribute", error);
    if (attribute < 0)
        return false;
    if (attribute < HALVES && !*value)
        return FAIL(error, EXIT_USAGE, "write %s=VALUE, with no spaces", word);
    if (attribute >= HALVES && *value)
        return FAIL(error, EXIT_USAGE, "'%s' takes no value", word);
    *seen |= 1U << attribute;
    return set_attribute(event, (enum attribute)attribute, value, error);
}

static bool take_code(struct event *event, const char *word, struct error *error)
{
    if (!word)
        return FAIL(error, EXIT_USAGE, "the event has no code; give one such as 0x81d0, or 'auto'");
    if (text_same(word, "none"))
        event->absent = xformat("this CPU lacks the event %s", event->name);
    else if (text_same(word, "auto"))
        event->type = CODE_BY_NAME;
    else
        return parse_code(word, &event->code, error);
    return true;
}

static bool take_words(struct event *event, char *rest, bool *is_alias, struct error *error)
{
    unsigned seen = 0;
    const char *code = text_next_word(&rest, " \t");
    *is_alias = code && text_same(code, "bytes");
    if (!*is_alias && !take_code(event, code, error))
        return false;
    for (char *word; (word = text_next_word(&rest, " \t"));)
        if (!take_attribute(event, word, &seen, error))
            return false;
    if (!(seen & 1U << COUNTERS_NO_SMT))
        event->counters_no_smt = event->counters;
    return !*is_alias || event->pmu || FAIL(error, EXIT_USAGE, "add pmu=NAME, to say which PMU's alias this is");
}

bool event_define(struct event *event, const char *definition, bool *is_alias, struct error *error)
{
    char *copy = xstrdup(definition);
    bool ok = take_words(event, copy, is_alias, error);
    free(copy);
    return ok;
}
