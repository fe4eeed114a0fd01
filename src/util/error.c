#include "misstop/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/text.h"

void error_set(struct error *error, int status, const char *format, ...)
{
    /* The arguments may point into the old text. */
    char text[sizeof error->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    error->status = status;
    text_copy(error->text, sizeof error->text, text);
}

void error_prefix(struct error *error, const char *format, ...)
{
    char prefix[sizeof error->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);
    error_set(error, error->status, "%s%s", prefix, error->text);
}

void report(const char *format, ...)
{
    struct text raw = {0}, clean = {0};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&raw, format, arguments);
    va_end(arguments);

    text_add(&clean, "misstop: ");
    for (char *line = raw.data, *end; line; line = end ? end + 1 : NULL) {
        end = strchr(line, '\n');
        if (end)
            *end = '\0';
        text_add_clean(&clean, line, -1, false);
        text_add(&clean, "\n");
    }
    fputs(text_string(&clean), stderr);
    text_free(&raw);
    text_free(&clean);
}

void report_lines(const char *lines)
{
    char *copy = xstrdup(lines), *rest = copy;
    for (const char *line; (line = text_next_word(&rest, "\n"));)
        report("%s", line);
    free(copy);
}
