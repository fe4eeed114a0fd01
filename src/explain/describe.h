/* The pieces that explanations are made of. */
#ifndef MISSTOP_EXPLAIN_DESCRIBE_H
#define MISSTOP_EXPLAIN_DESCRIBE_H

#include "misstop/plan.h"
#include "misstop/text.h"

struct wrapper {
    struct text *out;
    int width;
};

enum { FIELD_INDENT = 12 };

extern const char why_stall_events[];

/* Adds `label`, then `words` wrapped in lines that start at `indent`. Both may be outside text. */
void wrap_text(const struct wrapper *wrapper, const char *label, int indent, const char *words);

/* A labelled part of an explanation. */
void add_field(const struct wrapper *wrapper, const char *label, const char *format, ...) PRINTF_LIKE(3, 4);

/* Says which CPU the fields that follow are about. */
void describe_profile(const struct wrapper *wrapper, const struct profile *profile);

/* Its code, and the counters that it needs. */
void describe_event(const struct profile *profile, const struct event *event, struct text *out);

/* Over events alone. */
void describe_formula(const struct profile *profile, const struct formula *formula, struct text *out);

/* The events of a column's numerator and denominator. */
struct bits column_events(const struct profile *profile, const struct column *column);

/* The field with the command that counts these events. `events` are the profile's or like them. */
void add_check_command(const struct wrapper *wrapper, const struct plan *plan, int kind,
                       const struct event *const *events, int count, bool together);

#endif
