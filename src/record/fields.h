/* Takes checked values out of untrusted JSON. `struct check` keeps the first error. A bad value is replaced by one
 * that is safe to use, so callers need not test `failed` after every call. */
#ifndef MISSTOP_RECORD_FIELDS_H
#define MISSTOP_RECORD_FIELDS_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "misstop/error.h"

enum { MAX_NAME_BYTES = 1024, MAX_TEXT_BYTES = 16384 };

struct check {
    struct error *error;
    bool failed;
};

/* A value, which is NULL if it is missing, and what messages call it. */
struct field {
    struct check *check;
    const json_t *json;
    const char *name;
};

void check_fail(struct check *check, const char *format, ...) PRINTF_LIKE(2, 3);

/* Fails unless `object` is one. */
struct field field_member(struct field object, const char *key);
struct field field_item(struct field array, int index);

/* The length of an array; 0 on failure. */
int field_length(struct field array, int least, int most);

/* `least` on failure. */
int64_t field_integer(struct field field, int64_t least, int64_t most);
int field_integer_or(struct field field, int least, int most, int if_missing);
uint64_t field_count(struct field field);
bool field_flag(struct field field); /* false if missing */

/* The index of a word among `names`; 0 on failure. */
int field_choice(struct field field, const char *const *names, int count);

/* These give a string to be freed, or NULL if the field is missing or at fault. */
char *field_outside_text(struct field field); /* as it was recorded, for those who sanitise it themselves */
char *field_prose(struct field field);        /* sanitised, but for newlines */

/* Sanitised, on one line. It must be there, and is never NULL. */
char *field_name(struct field field);

/* Sanitised, on one line, and empty if missing. */
void field_copy(struct field field, char *to, size_t room);

#endif
