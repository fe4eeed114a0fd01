/* What the formats have in common. Each adds to `out`, which the loop then writes in one piece. */
#ifndef MISSTOP_OUTPUT_PRINTER_H
#define MISSTOP_OUTPUT_PRINTER_H

#include <stdbool.h>

#include "misstop/output.h"

struct printer {
    const struct output_settings *settings;
    const struct catalog *catalog;
    struct bits columns; /* to evaluate; a format may add to them as it begins */
    bool repeated;       /* the values are means, which have spreads */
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

/* The value to print, which is a count in place of a rate where the settings ask for that. */
struct cell printer_cell(const struct printer *printer, const struct table_row *row, int column);
struct cell printer_code_cell(const struct printer *printer, const struct code_table *table,
                              const struct code_entry *entry, int column);

/* The spread of a mean of several runs; else NAN. */
double printer_spread(const struct printer *printer, const struct table *table, const struct table_row *row,
                      int column);

/* The time that a table of functions or lines stands for. */
double printer_code_seconds(const struct printer *printer, const struct code_table *table);

/* Whose totals stand behind a row's change. A command's only row is all of it, even if the program has another name. */
struct row_choice printer_compared_rows(const struct output_settings *settings, const struct table *table,
                                        const struct table_row *row);

/* From the baseline, which the settings must have. A table of the whole run compares totals. */
struct change printer_change(const struct printer *printer, const struct table *table, const struct table_row *row,
                             int column);
struct change printer_code_change(const struct printer *printer, const struct code_table *table,
                                  const struct code_entry *entry, int column);

/* What --by was given. */
const char *printer_scope_name(const struct printer *printer);

/* A function's name, or FILE:LINE. It is outside text, and the caller frees it. */
char *printer_code_name(enum code_ranking ranking, const struct code_entry *entry);

/* Outside text, made harmless and put in double quotes. `escape` goes before each quote within it, and itself. */
void printer_add_quoted(struct text *out, const char *outside, char escape);

/* Fails if a column has the name of one of a format's own fields. */
bool printer_check_names(const struct printer *printer, const char *const *fields, int count, struct error *error);
bool printer_check_total_names(const struct printer *printer, struct error *error); /* those that totals add */

#endif
