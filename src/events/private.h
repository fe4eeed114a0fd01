/* What the encoder's files share. */
#ifndef MISSTOP_EVENTS_PRIVATE_H
#define MISSTOP_EVENTS_PRIVATE_H

#include "misstop/encode.h"

/* Like FAIL, for a function that returns an enum lookup. */
#define FAIL_LOOKUP(result, error, ...) (error_set(error, EXIT_USAGE, __VA_ARGS__), result)
#define MASKS_NOT_COMBINED "the unit masks of '%s' cannot be combined; give each its own -e"

/* Sets `software`, the type and code from one of perf's names for the kernel's own events. */
bool encode_generic(const char *name, struct event *event);

/* The quantity that a generic event stands for, such as "cycles"; or NULL. */
const char *encode_generic_quantity(const struct event *event);

bool encode_is_raw(const char *name);

#endif
