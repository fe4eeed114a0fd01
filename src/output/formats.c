/* The table of output formats. Each one is implemented in a file print_NAME.c. */
#include "misstop/output.h"

extern const struct format csv_format, json_format, prometheus_format;

const struct format *const formats[] = {&text_format, &csv_format, &json_format, &prometheus_format, NULL};

const struct format *format_find(const char *name, struct error *error)
{
    struct speller speller = {.wrong = name};
    for (int i = 0; formats[i]; i++) {
        if (text_same(formats[i]->name, name))
            return formats[i];
        speller_offer(&speller, formats[i]->name);
    }
    speller_fail(&speller, "format", error);
    return NULL;
}
