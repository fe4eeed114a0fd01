#include "misstop/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_set(struct error *error, int status, const char *format, ...)
{
    /* The arguments may point into the old text. */
    char text[sizeof error->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    error->status = status;
    memcpy(error->text, text, strlen(text) + 1);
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
