/* What a column means, and how each kind of core measures it. */
#include <stdlib.h>
#include <string.h>

#include "describe.h"
#include "misstop/alloc.h"
#include "misstop/explain.h"
#include "misstop/planner.h"
#include "misstop/verdict.h"

const char why_stall_events[] =
    "Stall events are used: on Intel, STALLS_ events and not CYCLES_ events. A CYCLES_ event ticks whenever a miss "
    "is outstanding, even while out-of-order execution hides it behind other work. A STALLS_ event ticks only if "
    "nothing is done in that cycle as well, which is the time that is really lost. Under SMT a thread can look "
    "stalled while its sibling keeps the core busy.";

/* What the columns of a group have in common; or NULL. */
static const char *group_background(const struct column *column)
{
    if (column->owner == OWNER_SOCKET)
        return "These counters belong to a whole socket, so the column has a value only with --by socket and above. "
               "They count devices and the GPU too, and cannot be narrowed to a task, or to user or kernel mode.";
    if (column->owner == OWNER_L3)
        return "These counters belong to a whole L3, so the column has a value only with --by l3 and above.";
    switch (column->column_group) {
    case COLUMN_GROUP_L1D:
    case COLUMN_GROUP_L2:
    case COLUMN_GROUP_L3:
        return "Groups 1 to 3 follow demand data accesses, so one level's misses are the next level's accesses. A "
               "well-prefetched stream can fill the memory bus with few such misses: group 5 shows it.";
    case COLUMN_GROUP_STALL:
        return why_stall_events;
    case COLUMN_GROUP_TRAFFIC:
        return "Group 5 takes in stores, code and prefetches, so its numbers do not compare with those of groups 1 "
               "to 3.";
    case COLUMN_GROUP_MEMORY:
        return unit_infos[column->unit].per_second
                   ? NULL
                   : "A latency that rises while the bandwidth stays flat means that memory is saturated. About one "
                     "miss in flight means that each miss waits for the one before it, as in a pointer chase.";
    default:
        return NULL;
    }
}

static const char *source_without_counters(int column)
{
    if (column == COL_VERDICT)
        return "It is worked out from the stalls by level. Where the CPU has no events for those, the levels are "
               "ranked "
               "by their misses times a typical latency, and the word has a ~. Asking for it counts the events of the "
               "default groups, l1d, l2, l3 and stall.";
    return column == COL_COVERAGE_PCT
               ? "misstop works it out from the time for which each group of events held the counters. Below 100%, "
                 "groups take turns and their counts are scaled up; switching a group off raises it."
               : "It comes from the operating system's account of CPU time, and needs no counter.";
}

static void add_definition(const struct wrapper *wrapper, const struct column *column)
{
    struct text factor = {0};
    if (column->factor != 1)
        text_add(&factor, "%.10g * ", column->factor);
    add_field(wrapper, "Formula", "%s%s / %s%s", text_string(&factor), column->numerator,
              column->denominator ? column->denominator : "seconds",
              column->unit == UNIT_NS ? " / the core's cycles in each busy second" : "");
    text_free(&factor);
}

static int precedence(enum operation operation)
{
    if (operation == OP_ADD || operation == OP_SUBTRACT)
        return 1;
    return operation == OP_MULTIPLY || operation == OP_DIVIDE ? 2 : 3;
}

static void add_node(const struct profile *profile, const struct formula *formula, int index, bool enclosed,
                     struct text *out)
{
    static const char signs[] = {[OP_ADD] = '+', [OP_SUBTRACT] = '-', [OP_MULTIPLY] = '*', [OP_DIVIDE] = '/'};
    const struct node *node = &formula->nodes[index];
    if (node->operation == OP_NUMBER) {
        text_add(out, "%.10g", node->number);
    } else if (node->operation == OP_EVENT) {
        text_add(out, "%s", profile->events[node->event].name);
    } else {
        enum operation left = formula->nodes[node->left].operation, right = formula->nodes[node->right].operation;
        bool plain_sum = node->operation == OP_ADD && right == OP_ADD;
        text_add(out, "%s", enclosed ? "(" : "");
        add_node(profile, formula, node->left, precedence(left) < precedence(node->operation), out);
        text_add(out, " %c ", signs[node->operation]);
        add_node(profile, formula, node->right, precedence(right) <= precedence(node->operation) && !plain_sum, out);
        text_add(out, "%s", enclosed ? ")" : "");
    }
}

/* Its formula is shown with every other quantity expanded to events. */
static void add_quantity(const struct wrapper *wrapper, const struct profile *profile, const struct quantity *quantity)
{
    struct text formula = {0};
    if (quantity->formula.count)
        add_node(profile, &quantity->formula, quantity->formula.count - 1, false, &formula);
    add_field(wrapper, "", "%s = %s", quantity->name, text_string(&formula));
    text_free(&formula);
}

/* The numerator's and the denominator's notes often repeat each other, so each sentence is added only once. */
static void add_new_sentences(struct text *joined, const char *text)
{
    while (text && *text) {
        const char *stop = strstr(text, ". ");
        char *sentence = xstrndup(text, stop ? (size_t)(stop - text) + 1 : strlen(text));
        if (!strstr(text_string(joined), sentence))
            text_add(joined, "%s%s",
                     !joined->length                           ? ""
                     : joined->data[joined->length - 1] == '.' ? " "
                                                               : "; ",
                     sentence);
        free(sentence);
        text = stop ? stop + 2 : NULL;
    }
}

static void add_remark(const struct wrapper *wrapper, const char *label, const char *first, const char *second)
{
    struct text joined = {0};
    add_new_sentences(&joined, first);
    add_new_sentences(&joined, second);
    if (joined.length)
        wrap_text(wrapper, label, FIELD_INDENT, "%s", joined.data);
    text_free(&joined);
}

static void add_events(const struct wrapper *wrapper, const struct profile *profile, struct bits events)
{
    const char *label = "  Events";
    BITS_EACH (i, events) {
        struct text text = {0};
        describe_event(profile, &profile->events[i], &text);
        wrap_text(wrapper, label, FIELD_INDENT, "%s: %s", profile->events[i].name, text.data);
        text_free(&text);
        label = "";
    }
}

static void add_errata(const struct wrapper *wrapper, const struct profile *profile, struct bits events)
{
    const char *label = "  Errata";
    BITS_EACH (i, events) {
        if (profile->events[i].errata) {
            wrap_text(wrapper, label, FIELD_INDENT, "%s: %s", profile->events[i].name, profile->events[i].errata);
            label = "";
        }
    }
}

static void add_check(const struct wrapper *wrapper, const struct plan *plan, int kind, struct bits events)
{
    const struct profile *profile = plan->catalog->profiles[kind];
    const struct event *list[MAX_EVENTS];
    int count = 0;
    bool same_counters = true;
    BITS_EACH (i, events) {
        list[count] = &profile->events[i];
        same_counters &= list[count]->owner == list[0]->owner && list[count]->software == list[0]->software;
        count++;
    }
    struct capacity capacity = capacity_of(profile);
    if (count)
        add_check_command(wrapper, plan, kind, list, count, same_counters && capacity_fits(&capacity, events));
}

static void add_kind(const struct wrapper *wrapper, const struct plan *plan, int kind, int id)
{
    static const struct quantity nothing;
    const struct profile *profile = plan->catalog->profiles[kind];
    const struct column *column = &plan->catalog->columns[id];
    const struct recipe *recipe = &plan->kinds[kind].recipes[id];
    const char *lack = catalog_lacks(plan->catalog, kind, id);
    describe_profile(wrapper, profile);
    add_definition(wrapper, column);
    const struct quantity *numerator = profile_find_quantity(profile, column->numerator);
    if (lack) {
        if (numerator && numerator->written)
            add_field(wrapper, "", "%s = %s", numerator->name, numerator->written);
        add_field(wrapper, "Absent", "%s", lack);
        return;
    }
    const struct quantity *denominator =
        column->denominator ? profile_find_quantity(profile, column->denominator) : &nothing;
    struct bits events = column_events(profile, column);
    add_quantity(wrapper, profile, numerator);
    if (column->denominator)
        add_quantity(wrapper, profile, denominator);
    add_events(wrapper, profile, events);
    if (recipe->status == STATUS_UNSUPPORTED && recipe->reason)
        add_field(wrapper, "Absent", "%s", recipe->reason);
    add_remark(wrapper, "  Proxy *", numerator->proxy, denominator->proxy);
    add_remark(wrapper, "  Estimate", numerator->estimate, denominator->estimate);
    if (recipe->status == STATUS_OK && recipe->split)
        add_field(wrapper, "Estimate", "Its events cannot all be counted together, so they are scaled apart.");
    add_remark(wrapper, "  Scope", numerator->note, denominator->note);
    add_errata(wrapper, profile, events);
    add_remark(wrapper, "  This CPU", profile->note, NULL);
    add_check(wrapper, plan, kind, events);
}

static void add_paragraph(const struct wrapper *wrapper, const char *text)
{
    if (text) {
        text_add(wrapper->out, "\n");
        wrap_text(wrapper, "", 0, "%s", text);
    }
}

static void add_verdict_rules(const struct wrapper *wrapper)
{
    text_add(wrapper->out, "\n");
    for (int kind = 0; kind < VERDICT_COUNT; kind++)
        if (verdicts[kind].rule)
            wrap_text(wrapper, verdicts[kind].word, VERDICT_WIDTH + 2, "%s", verdicts[kind].rule);
}

void explain_column(const struct plan *plan, int column, int width, struct text *out)
{
    const struct wrapper wrapper = {out, width};
    const struct column *about = &plan->catalog->columns[column];
    if (about->column_group == COLUMN_GROUP_ALWAYS)
        wrap_text(&wrapper, "", 0, "%s: %s", about->name, about->help);
    else
        wrap_text(&wrapper, "", 0, "%s: %s (group %c, %s)", about->name, about->help,
                  column_group_key(about->column_group), column_groups[about->column_group].name);
    if (!about->numerator) {
        add_paragraph(&wrapper, source_without_counters(column));
        if (column == COL_VERDICT)
            add_verdict_rules(&wrapper);
        return;
    }
    for (int kind = 0; kind < plan->catalog->kind_count; kind++) {
        text_add(out, "\n");
        add_kind(&wrapper, plan, kind, column);
    }
    add_paragraph(&wrapper, group_background(about));
}
