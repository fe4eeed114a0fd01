#include "misstop/emit.h"

#include <inttypes.h>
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
    if (out->length > 0 && !strchr("{[:\n", out->data[out->length - 1]))
        text_add_bytes(out, ",", 1);
    if (key)
        text_add(out, "\"%s\":", key);
    text_add_bytes(out, json, strlen(json));
}

void emit_integer(struct text *out, const char *key, int64_t value)
{
    emit_raw(out, key, "");
    text_add(out, "%" PRId64, value);
}

void emit_count(struct text *out, const char *key, uint64_t value)
{
    emit_integer(out, key, value > INT64_MAX ? INT64_MAX : (int64_t)value);
}

/* Takes the reference over. */
static void emit_escaped(struct text *out, const char *key, json_t *string, size_t flags)
{
    char *json = json_dumps(string, JSON_ENCODE_ANY | flags);
    if (!json)
        alloc_exhausted();
    emit_raw(out, key, json);
    free(json);
    json_decref(string);
}

void emit_string(struct text *out, const char *key, const char *value)
{
    if (!value)
        return;
    json_t *string = json_string(value);
    if (string) {
        emit_escaped(out, key, string, JSON_ENSURE_ASCII);
        return;
    }
    emit_raw(out, key, "[");
    for (; *value; value++)
        emit_integer(out, NULL, (unsigned char)*value);
    emit_close(out, "]");
}

void emit_clean_string(struct text *out, const char *key, const char *outside)
{
    struct text clean = {0};
    if (outside)
        text_add_clean(&clean, outside, -1, false);
    emit_escaped(out, key, outside ? json_string(clean.data) : json_null(), 0);
    text_free(&clean);
}

void emit_key(struct text *out, const char *outside)
{
    emit_clean_string(out, NULL, outside);
    text_add(out, ":");
}

void emit_flag(struct text *out, const char *key, bool value)
{
    if (value)
        emit_raw(out, key, "true");
}
