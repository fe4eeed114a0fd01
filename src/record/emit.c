#include "emit.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"

void emit_close(struct text *out, const char *brackets)
{
    text_add_bytes(out, brackets, strlen(brackets));
}

void emit_raw(struct text *out, const char *key, const char *json)
{
    if (out->length > 0 && !strchr("{[\n", out->data[out->length - 1]))
        text_add_bytes(out, ",", 1);
    if (key) {
        text_add_bytes(out, "\"", 1);
        text_add_bytes(out, key, strlen(key));
        text_add_bytes(out, "\":", 2);
    }
    text_add_bytes(out, json, strlen(json));
}

void emit_integer(struct text *out, const char *key, int64_t value)
{
    char digits[sizeof "-9223372036854775808"];
    char *first = digits + sizeof digits;
    *--first = '\0';
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        *--first = '-';
    emit_raw(out, key, first);
}

void emit_count(struct text *out, const char *key, uint64_t value)
{
    emit_integer(out, key, value > INT64_MAX ? INT64_MAX : (int64_t)value);
}

static void emit_bytes(struct text *out, const char *key, const char *value)
{
    emit_raw(out, key, "[");
    for (; *value; value++)
        emit_integer(out, NULL, (unsigned char)*value);
    emit_close(out, "]");
}

/* In ASCII, so that a recording shown on a terminal, or saved in another encoding, comes to no harm. */
void emit_string(struct text *out, const char *key, const char *value)
{
    if (!value)
        return;
    json_t *string = json_string(value);
    if (!string) {
        emit_bytes(out, key, value);
        return;
    }
    char *json = json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    if (!json)
        alloc_exhausted();
    emit_raw(out, key, json);
    free(json);
    json_decref(string);
}

void emit_flag(struct text *out, const char *key, bool value)
{
    if (value)
        emit_raw(out, key, "true");
}
