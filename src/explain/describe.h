/* Describes profiles and events for --explain and the listings. */
#ifndef MISSTOP_EXPLAIN_DESCRIBE_H
#define MISSTOP_EXPLAIN_DESCRIBE_H

#include "misstop/plan.h"
#include "misstop/wrap.h"

enum { FIELD_INDENT = 12 };

extern const char why_stall_events[];

/* Adds an indented label, which is a string literal, and its wrapped text. */
#define add_field(wrapper, label, ...) wrap_text(wrapper, "  " label, FIELD_INDENT, __VA_ARGS__)

/* Adds the heading that names the profile. */
void describe_profile(const struct wrapper *wrapper, const struct profile *profile);

/* Adds an event's code, and the counters that it needs. */
void describe_event(const struct profile *profile, const struct event *event, struct text *out);

/* Adds the Check field, a perf or pmcstat command that counts these events. They need not be in the profile. */
void add_check_command(const struct wrapper *wrapper, const struct plan *plan, int kind,
                       const struct event *const *events, int count, bool together);

#endif
