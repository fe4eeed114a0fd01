/* What the formats have in common. Each adds to `out`, which the loop then writes in one piece. */
#ifndef MISSTOP_OUTPUT_PRINTER_H
#define MISSTOP_OUTPUT_PRINTER_H

#include <stdbool.h>

#include "misstop/output.h"

struct printer {
    const struct output_settings *settings;
    const struct catalog *catalog;
    struct bits columns; /* to evaluate; a format may add to them as it begins */
    struct text out;
    void *state; /* the format's own */
};

/* A task row's command, or a cgroup's path. Outside text; NULL if unknown. */
const char *printer_row_name(const struct table *table, const struct table_row *row);

/* On a hybrid machine, the kind of core of a row whose CPUs are all alike; else NULL. Outside text. */
const char *printer_row_kind(const struct table *table, const struct table_row *row);

const char *printer_mark_name(enum mark mark);

/* Whether the row adds up CPUs of which some, but not all, are isolated. */
bool printer_row_lacks_cpus(const struct table_row *row);

struct change {
    double value;
    unsigned marks; /* of the value now and of the baseline's */
    bool present;
};

struct change printer_change(const struct baseline *baseline, const struct table *table, const struct table_row *row,
                             int column);

struct change printer_code_change(const struct baseline *baseline, const struct code_table *table,
                                  const struct code_entry *entry, int column);

/* What --by was given. */
const char *printer_scope_name(const struct printer *printer);

/* A function's name, or FILE:LINE. It is outside text, and the caller frees it. */
char *printer_code_name(enum code_ranking ranking, const struct code_entry *entry);

/* Outside text, made harmless and put in double quotes. `escape` goes before each quote within it, and itself. */
void printer_add_quoted(struct text *out, const char *outside, char escape);

/* Fails if a column has the name of one of a format's own fields. */
bool printer_check_names(const struct printer *printer, const char *const *fields, int count, struct error *error);

#endif
