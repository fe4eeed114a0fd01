/* Averages over some frames, to hold later ones against. Memory does not grow with the number of frames. */
#ifndef MISSTOP_BASELINE_H
#define MISSTOP_BASELINE_H

#include <stdbool.h>

#include "misstop/code_table.h"
#include "misstop/number.h"
#include "misstop/table.h"

struct baseline;

struct baseline *baseline_new(void);
void baseline_add(struct baseline *baseline, struct frame *frame); /* all frames have one catalog */
void baseline_free(struct baseline *baseline);                     /* NULL does nothing */

double baseline_seconds(const struct baseline *baseline);

/* Why a run with this plan is not like for like with the baseline, as a sentence for the user; or NULL. */
const char *baseline_caveat(const struct baseline *baseline, const struct plan *plan);

/* The average of a row of `table`, or of its total. Columns go by name, and tasks by command, so the baseline
 * may come from another run. Not OK if it has no such value. */
struct cell baseline_cell(const struct baseline *baseline, const struct table *table, const struct table_row *row,
                          int column);

/* The same for a function or a line, which goes by its name and that of its object. The status is UNDEFINED if the
 * baseline has such values, but not for this entry. No frame can be added afterwards. */
struct cell baseline_code_cell(const struct baseline *baseline, const struct code_table *table,
                               const struct code_entry *entry, int column);

/* The change from `before`: in points for a percentage, else in percent. False if there is none to give. */
bool baseline_change(const struct cell *now, const struct cell *before, enum unit unit, double *change);

enum { CHANGE_WIDTH = 7 };

/* As +12.0% or ~-3.1pt, in at most CHANGE_WIDTH characters. A change has the marks of both of its values. */
void baseline_format_change(double change, enum unit unit, unsigned marks, char out[NUMBER_BYTES]);

#endif
