#include "describe.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"

enum { LEAST_ROOM = 20 };

static int cells_of(const char *word)
{
    struct text clean = {0};
    int cells = text_add_clean(&clean, word, -1, false);
    text_free(&clean);
    return cells;
}

void wrap_text(const struct wrapper *wrapper, const char *label, int indent, const char *words)
{
    int used = text_add_clean(wrapper->out, label, -1, false);
    if (wrapper->width - indent < LEAST_ROOM)
        indent = indent < 4 ? indent : 4;
    struct text clean = {0};
    text_add_clean(&clean, words, -1, false);
    char *rest = clean.data;
    for (const char *word = rest ? text_next_word(&rest, " ") : NULL; word; word = text_next_word(&rest, " ")) {
        int length = cells_of(word), gap = used < indent ? indent - used : used > 0;
        if (used >= indent && used > 0 && used + gap + length > wrapper->width) {
            text_add(wrapper->out, "\n");
            used = 0;
            gap = indent;
        }
        text_add(wrapper->out, "%*s%s", gap, "", word);
        used += gap + length;
    }
    text_add(wrapper->out, "\n");
    text_free(&clean);
}

void add_field(const struct wrapper *wrapper, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct text words = {0};
    text_add_list(&words, format, arguments);
    va_end(arguments);
    char *start = xformat("  %s", label);
    wrap_text(wrapper, start, FIELD_INDENT, text_string(&words));
    free(start);
    text_free(&words);
}

void describe_profile(const struct wrapper *wrapper, const struct profile *profile)
{
    char *line = profile->title ? xformat("%s (profile %s)", profile->title, profile->name)
                                : xformat("Profile %s", profile->name);
    wrap_text(wrapper, "", 0, line);
    free(line);
}

static void add_counters(uint32_t counters, struct text *out)
{
    text_add(out, ", counter%s ", counters & (counters - 1) ? "s" : "");
    const char *separator = "";
    for (int first = 0; first < MAX_COUNTERS; first++) {
        if (!(counters >> first & 1))
            continue;
        int last = first;
        while (last + 1 < MAX_COUNTERS && counters >> (last + 1) & 1)
            last++;
        text_add(out, "%s%d", separator, first);
        if (last > first)
            text_add(out, "-%d", last);
        separator = ",";
        first = last;
    }
}

static void add_limits(const struct profile *profile, const struct event *event, struct text *out)
{
    uint32_t usable = capacity_counters_for(profile, event);
    if (usable && __builtin_popcount(usable) < capacity_of(profile).general)
        add_counters(usable, out);
    if (event->fixed != NO_FIXED)
        text_add(out, ", fixed counter %d%s", event->fixed, usable ? " or another" : "");
    if (event->halves && profile->smt)
        text_add(out, ", halves the usable counters under SMT");
}

void describe_event(const struct profile *profile, const struct event *event, struct text *out)
{
    static const char *const types[] = {
        [CODE_RAW] = "code",
        [CODE_GENERIC] = "the kernel's generic event",
        [CODE_CACHE] = "the kernel's generic cache event",
        [CODE_SOFTWARE] = "the kernel's software event",
    };
    /* Where a source counts an event as a sum, each term bears the code and the name of the whole. */
    bool term = event->masks && profile_find_event(profile, event->masks) >= 0;
    if (term)
        text_add(out, "a part of %s", event->masks);
    else if (event->type == CODE_BY_NAME)
        text_add(out, "opened by name");
    else
        text_add(out, "%s 0x%" PRIx64, types[event->type], event->code);
    if (event->code1)
        text_add(out, " with config1 0x%" PRIx64, event->code1);
    if (event_on_core(event))
        add_limits(profile, event, out);
    if (owner_is_shared(event->owner))
        text_add(out, ", once for each L3%s%s", event->pmu ? " on " : "", event->pmu ? event->pmu : "");
    if (event->masks && !term) {
        text_add(out, ", unit masks ");
        for (const char *at = event->masks; *at; at++)
            text_add_bytes(out, *at == '+' ? " + " : at, *at == '+' ? 3 : 1);
    }
}

static int precedence(enum operation operation)
{
    if (operation == OP_ADD || operation == OP_SUBTRACT)
        return 1;
    return operation == OP_MULTIPLY || operation == OP_DIVIDE ? 2 : 3;
}

static char *operand(const char *words, bool enclosed)
{
    return enclosed ? xformat("(%s)", words) : xstrdup(words);
}

/* `words` holds those of the earlier nodes. */
static char *words_for_node(const struct profile *profile, const struct formula *formula, int at, char *const *words)
{
    static const char signs[] = {[OP_ADD] = '+', [OP_SUBTRACT] = '-', [OP_MULTIPLY] = '*', [OP_DIVIDE] = '/'};
    const struct node *node = &formula->nodes[at];
    if (node->operation == OP_NUMBER)
        return xformat("%.10g", node->number);
    if (node->operation == OP_EVENT)
        return xstrdup(profile->events[node->event].name);
    int own = precedence(node->operation), right_binding = precedence(formula->nodes[node->right].operation);
    bool plain_sum = node->operation == OP_ADD && formula->nodes[node->right].operation == OP_ADD;
    char *left = operand(words[node->left], precedence(formula->nodes[node->left].operation) < own);
    char *right = operand(words[node->right], right_binding <= own && !plain_sum);
    char *both = xformat("%s %c %s", left, signs[node->operation], right);
    free(left);
    free(right);
    return both;
}

void describe_formula(const struct profile *profile, const struct formula *formula, struct text *out)
{
    char **words = (char **)xcalloc((size_t)formula->count, sizeof *words);
    for (int i = 0; i < formula->count; i++)
        words[i] = words_for_node(profile, formula, i, words);
    if (formula->count)
        text_add(out, "%s", words[formula->count - 1]);
    for (int i = 0; i < formula->count; i++)
        free(words[i]);
    free((void *)words);
}

struct bits column_events(const struct profile *profile, const struct column *column)
{
    struct bits events = {{0}};
    const char *names[] = {column->numerator, column->denominator};
    for (int i = 0; i < COUNT_OF(names); i++) {
        const struct quantity *quantity = names[i] ? profile_find_quantity(profile, names[i]) : NULL;
        if (quantity && quantity->formula.count)
            events = bits_union(events, formula_events(&quantity->formula));
    }
    return events;
}
