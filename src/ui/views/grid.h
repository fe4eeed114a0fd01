/* The table of rows and columns that the grid, tree and task views share. Each of them supplies the rows' labels. */
#ifndef MISSTOP_UI_VIEWS_GRID_H
#define MISSTOP_UI_VIEWS_GRID_H

#include "screen.h"

int grid_prepare(struct screen *screen, const struct box *box, struct grid_label label); /* returns the lines used */
void grid_draw(const struct screen *screen, const struct box *box);
void grid_move(struct screen *screen, int key);

/* grid_fields.c */
void grid_offer_fields(const struct screen *screen, struct grid_layout *layout);
bool counts_stalls_by_level(const struct screen *screen);
void grid_heading(const struct screen *screen, int column, struct text *out); /* with its marks, and sanitised */

/* The width of the machine's highest CPU number. Labels go by that and not by the rows in sight, so that nothing
 * shifts from tick to tick. */
int cpu_digits(const struct machine *machine);

#endif
