#include "fields.h"

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/text.h"

void check_fail(struct check *check, const char *format, ...)
{
    if (check->failed)
        return;
    check->failed = true;
    check->error->status = EXIT_USAGE;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(check->error->text, sizeof check->error->text, format, arguments);
    va_end(arguments);
}

static void fail_type(struct field field, const char *expected)
{
    if (field.json)
        check_fail(field.check, "'%s' must be %s", field.name, expected);
    else
        check_fail(field.check, "'%s' is missing", field.name);
}

struct field field_member(struct field object, const char *key)
{
    if (!json_is_object(object.json))
        fail_type(object, "an object");
    return (struct field){object.check, json_object_get(object.json, key), key};
}

struct field field_item(struct field array, int index)
{
    return (struct field){array.check, json_array_get(array.json, (size_t)index), array.name};
}

int field_length(struct field array, int least, int most)
{
    size_t length = json_array_size(array.json);
    if (!json_is_array(array.json))
        fail_type(array, "an array");
    else if (least == most && length != (size_t)most)
        check_fail(array.check, "'%s' has %zu items, and must have %d", array.name, length, most);
    else if (length < (size_t)least || length > (size_t)most)
        check_fail(array.check, "'%s' has %zu items, and must have from %d to %d", array.name, length, least, most);
    return array.check->failed ? 0 : (int)length;
}

int64_t field_integer(struct field field, int64_t least, int64_t most)
{
    int64_t value = json_integer_value(field.json);
    if (!json_is_integer(field.json))
        fail_type(field, "a whole number");
    else if (value < least || value > most)
        check_fail(field.check, "'%s' is %" PRId64 ", and must be from %" PRId64 " to %" PRId64, field.name, value,
                   least, most);
    else
        return value;
    return least;
}

int field_integer_or(struct field field, int least, int most, int if_missing)
{
    return field.json ? (int)field_integer(field, least, most) : if_missing;
}

uint64_t field_count(struct field field)
{
    return (uint64_t)field_integer(field, 0, INT64_MAX);
}

bool field_flag(struct field field)
{
    if (field.json && !json_is_boolean(field.json))
        fail_type(field, "true or false");
    return json_is_true(field.json);
}

int field_choice(struct field field, const char *const *names, int count)
{
    const char *word = json_string_value(field.json);
    if (!word) {
        fail_type(field, "a word");
        return 0;
    }
    for (int i = 0; i < count; i++)
        if (strcmp(word, names[i]) == 0)
            return i;
    check_fail(field.check, "'%s' cannot be '%.40s'", field.name, word);
    return 0;
}

static char *text_of_bytes(struct field field)
{
    int length = field_length(field, 0, MAX_TEXT_BYTES);
    char *text = xcalloc((size_t)length + 1, 1);
    for (int i = 0; i < length; i++)
        text[i] = (char)field_integer(field_item(field, i), 1, UCHAR_MAX);
    return text;
}

char *field_outside_text(struct field field)
{
    if (json_is_array(field.json))
        return text_of_bytes(field);
    if (json_is_string(field.json) && json_string_length(field.json) <= MAX_TEXT_BYTES)
        return xstrdup(json_string_value(field.json));
    if (field.json)
        fail_type(field, "text of a reasonable length");
    return NULL;
}

char *field_prose(struct field field)
{
    char *outside = field_outside_text(field);
    if (!outside)
        return NULL;
    /* A profile may have tabs in its formulas. */
    for (char *tab = outside; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    struct text clean = {0};
    for (char *rest = outside; rest;) {
        text_add_clean(&clean, strsep(&rest, "\n"), -1, false);
        text_add(&clean, "%s", rest ? "\n" : "");
    }
    free(outside);
    return clean.data;
}

static char *one_line(struct field field, size_t room)
{
    char *outside = field_outside_text(field);
    struct text clean = {0};
    if (outside && strlen(outside) >= room)
        check_fail(field.check, "'%s' is longer than %zu bytes", field.name, room - 1);
    text_add_clean(&clean, outside && !field.check->failed ? outside : "", -1, false);
    free(outside);
    return clean.data;
}

char *field_name(struct field field)
{
    char *name = one_line(field, MAX_NAME_BYTES);
    if (!*name)
        fail_type(field, "a name");
    return name;
}

void field_copy(struct field field, char *to, size_t room)
{
    char *text = one_line(field, room);
    text_copy(to, room, text);
    free(text);
}
