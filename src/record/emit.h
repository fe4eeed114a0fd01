/* Writes JSON straight into a text. Building a tree first would cost more than counting does. */
#ifndef MISSTOP_RECORD_EMIT_H
#define MISSTOP_RECORD_EMIT_H

#include <stdbool.h>
#include <stdint.h>

#include "misstop/text.h"

/* Each adds a value, after a comma if one is needed. `key` is NULL in an array, and never needs escaping. */
void emit_raw(struct text *out, const char *key, const char *json); /* also for "{" and "[" */
void emit_integer(struct text *out, const char *key, int64_t value);
void emit_count(struct text *out, const char *key, uint64_t value); /* at most INT64_MAX, as parsers take no more */

/* Nothing for NULL. What is not UTF-8 becomes an array of its bytes. */
void emit_string(struct text *out, const char *key, const char *value);

/* Nothing for false. */
void emit_flag(struct text *out, const char *key, bool value);

void emit_close(struct text *out, const char *brackets);

#endif
