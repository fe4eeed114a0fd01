/* A baseline's functions and lines, found again by name in another run or another build. */
#ifndef MISSTOP_TABLE_CODE_BASELINE_H
#define MISSTOP_TABLE_CODE_BASELINE_H

#include "misstop/run_totals.h"

struct code_baseline;

struct code_baseline *code_baseline_new(struct run_totals *totals); /* they must outlive it */
void code_baseline_free(struct code_baseline *baseline);

/* The baseline's value for an entry of `table`, or for its total. The column is of the baseline's catalog. A rate is
 * over *seconds in one run. */
struct cell code_baseline_cell(struct code_baseline *baseline, const struct code_table *table,
                               const struct code_entry *entry, int column, double *seconds);

/* See baseline_add_gone_functions. */
void code_baseline_add_gone(struct code_baseline *baseline, struct code_table *table, int column);

#endif
