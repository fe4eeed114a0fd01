/* The JSON writer, for recordings and for `-f json`. Jansson escapes the strings. The rest is written straight into
 * the text, so that a number keeps the digits that its caller chose. */
#ifndef MISSTOP_EMIT_H
#define MISSTOP_EMIT_H

#include <stdbool.h>
#include <stdint.h>

#include "misstop/text.h"

/* Each adds a value, after a comma if one is needed. `key` is not escaped. It is NULL in an array, and after
 * emit_key. */
void emit_raw(struct text *out, const char *key, const char *json); /* also for "{" and "[" */
void emit_integer(struct text *out, const char *key, int64_t value);
void emit_count(struct text *out, const char *key, uint64_t value); /* at most INT64_MAX, as parsers take no more */
void emit_flag(struct text *out, const char *key, bool value);      /* adds nothing for false */

/* Keeps every byte: what is not UTF-8 becomes an array of numbers. The result is ASCII, so that a recording comes to
 * no harm when it is shown on a terminal or saved in another encoding. Adds nothing for NULL. */
void emit_string(struct text *out, const char *key, const char *value);

/* These pass outside text through text_add_clean. A NULL value becomes null. */
void emit_clean_string(struct text *out, const char *key, const char *outside);
void emit_key(struct text *out, const char *outside);

void emit_close(struct text *out, const char *brackets);

#endif
