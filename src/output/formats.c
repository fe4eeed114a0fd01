/* The table of output formats. Each one is implemented in a file print_NAME.c. */
#include "printer.h"

extern const struct printer_ops text_printer, csv_printer, json_printer, prometheus_printer;

const struct format formats[] = {
    {.name = "text", .ops = &text_printer, .for_people = true},
    {.name = "csv", .ops = &csv_printer, .lacks_marks = true},
    {.name = "json", .ops = &json_printer},
    {.name = "prometheus", .ops = &prometheus_printer, .exporter = true},
    {0},
};

const struct format *format_find(const char *name, struct error *error)
{
    struct speller speller = {.wrong = name};
    for (const struct format *format = formats; format->name; format++) {
        if (text_same(format->name, name))
            return format;
        speller_offer(&speller, format->name);
    }
    speller_fail(&speller, "format", error);
    return NULL;
}
