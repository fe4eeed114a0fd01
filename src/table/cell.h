/* What the files that fill in cells have in common. */
#ifndef MISSTOP_TABLE_CELL_H
#define MISSTOP_TABLE_CELL_H

#include "misstop/table.h"

/* What rounding leaves of the difference of two equal rates, as a share of either. */
#define RESIDUE 1e-12

/* The first reason stays. NULL stands for the status's usual one. */
void cell_set_absent(struct cell *cell, enum status status, const char *reason);

/* What one row of a frame adds to a column's sums: the terms whose events have the row's owner. */
struct cell row_part(const struct frame *frame, const struct row *row, int column);

#endif
