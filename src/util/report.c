/* Prints messages on standard error. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/text.h"

void report(const char *format, ...)
{
    struct text raw = {0}, clean = {0};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&raw, format, arguments);
    va_end(arguments);

    text_add(&clean, "misstop: ");
    for (char *rest = raw.data; rest;) {
        text_add_clean(&clean, strsep(&rest, "\n"), -1, false);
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
