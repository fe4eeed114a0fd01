/* A baseline's functions and lines, found again by name in another run or another build. */
#ifndef MISSTOP_TABLE_CODE_BASELINE_H
#define MISSTOP_TABLE_CODE_BASELINE_H

#include "misstop/code_table.h"

struct code_baseline;

struct code_baseline *code_baseline_new(void);
void code_baseline_add(struct code_baseline *baseline, const struct frame *frame); /* all before the first look-up */
void code_baseline_free(struct code_baseline *baseline);

/* The baseline's value for an entry of `table`, or for its total. The column is of the baseline's catalog. */
struct cell code_baseline_cell(struct code_baseline *baseline, const struct code_table *table,
                               const struct code_entry *entry, int column);

#endif
