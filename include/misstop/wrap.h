/* Word wrapping, for the reports of --explain and --doctor. */
#ifndef MISSTOP_WRAP_H
#define MISSTOP_WRAP_H

#include "misstop/text.h"

struct wrapper {
    struct text *out;
    int width;
};

/* Adds `label`, then the formatted words, wrapped in lines that start at `indent`. Both may hold outside text. */
void wrap_text(const struct wrapper *wrapper, const char *label, int indent, const char *format, ...) PRINTF_LIKE(4, 5);

#endif
