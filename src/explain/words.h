/* The pieces that explanations are made of. */
#ifndef MISSTOP_EXPLAIN_WORDS_H
#define MISSTOP_EXPLAIN_WORDS_H

#include "misstop/plan.h"
#include "misstop/text.h"

struct page {
    struct text *out;
    int width;
};

enum { FIELD_INDENT = 12 };

extern const char why_stall_events[];

/* Adds `label`, then `words` wrapped in lines that start at `indent`. Both may be outside text. */
void page_wrap(const struct page *page, const char *label, int indent, const char *words);

/* A labelled part of an explanation. */
void page_field(const struct page *page, const char *label, const char *format, ...) PRINTF_LIKE(3, 4);

/* Says which CPU the fields that follow are about. */
void page_profile(const struct page *page, const struct profile *profile);

/* Its code, and the counters that it needs. */
void words_for_event(const struct profile *profile, const struct event *event, struct text *out);

/* Over events alone. */
void words_for_formula(const struct profile *profile, const struct formula *formula, struct text *out);

/* The events of a column's numerator and denominator. */
struct bits column_events(const struct profile *profile, const struct column *column);

/* The field with the command that counts these events. `events` are the profile's or like them. */
void page_command(const struct page *page, const struct plan *plan, int kind, const struct event *const *events,
                  int count, bool together);

#endif
