/* Explains what a column or an event means, and how this CPU measures it. It does no I/O, and the text is ASCII. */
#ifndef MISSTOP_EXPLAIN_H
#define MISSTOP_EXPLAIN_H

#include <stdbool.h>

#include "misstop/plan.h"
#include "misstop/table.h"
#include "misstop/text.h"

/* The meaning, formula, events and codes, what is left out, errata, and a perf command, in lines of `width`. */
void explain_column(const struct plan *plan, int column, int width, struct text *out);

/* The events of a column's numerator and denominator. */
struct bits column_events(const struct profile *profile, const struct column *column);

/* Adds the command that finds the code behind a column's events on a CPU, thread, process or cgroup, on one line.
 * NO_COLUMN stands for the deepest misses. Other rows, and simulated ones, have no such command. */
void explain_find_code(const struct plan *plan, enum scope scope, const struct table_row *row, int column,
                       struct text *out);

/* For --explain, --list-columns and --list-events. `present` is false if the profile is of another CPU. */
bool explain_name(const struct plan *plan, const char *name, bool present, int width, struct text *out,
                  struct error *error);
void explain_list_columns(const struct plan *plan, int width, struct text *out);
bool explain_list_events(const struct catalog *catalog, const char *word, bool present, int width, struct text *out,
                         struct error *error);

#endif
