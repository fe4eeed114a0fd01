/* What the grid would show if it had the room, and how much each part matters. */
#ifndef MISSTOP_UI_VIEWS_GRID_FIELDS_H
#define MISSTOP_UI_VIEWS_GRID_FIELDS_H

#include "grid_layout.h"
#include "screen.h"

void grid_offer_fields(const struct screen *screen, struct grid_layout *layout);

/* A column's heading with its marks, which is outside text where a profile or a recording names it. */
void grid_heading(const struct screen *screen, int column, struct text *out);

#endif
