/* The pieces that explanations are made of. */
#ifndef MISSTOP_EXPLAIN_DESCRIBE_H
#define MISSTOP_EXPLAIN_DESCRIBE_H

#include "misstop/plan.h"
#include "misstop/wrap.h"

enum { FIELD_INDENT = 12 };

extern const char why_stall_events[];

/* A labelled part of an explanation. */
void add_field(const struct wrapper *wrapper, const char *label, const char *format, ...) PRINTF_LIKE(3, 4);

/* Says which CPU the fields that follow are about. */
void describe_profile(const struct wrapper *wrapper, const struct profile *profile);

/* Its code, and the counters that it needs. */
void describe_event(const struct profile *profile, const struct event *event, struct text *out);

/* Over events alone. */
void describe_formula(const struct profile *profile, const struct formula *formula, struct text *out);

/* The field with the command that counts these events. `events` are the profile's or like them. */
void add_check_command(const struct wrapper *wrapper, const struct plan *plan, int kind,
                       const struct event *const *events, int count, bool together);

#endif
