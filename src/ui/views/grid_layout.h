/* Which of the grid's columns fit a width, and where they go. Pure. */
#ifndef MISSTOP_UI_VIEWS_GRID_LAYOUT_H
#define MISSTOP_UI_VIEWS_GRID_LAYOUT_H

#include "misstop/column.h"

enum slot_kind { SLOT_COLUMN, SLOT_BAR, SLOT_STALL_BAR, SLOT_VERDICT, SLOT_SPARKLINE, SLOT_CGROUP };
enum { MAX_SLOTS = MAX_COLUMNS + 8, PRIORITY_PINNED = 0, LAST_PRIORITY = 99 };

struct slot {
    enum slot_kind kind;
    int column;    /* or NO_COLUMN */
    int band;      /* neighbours of one band share a title, and bands are a space apart */
    int priority;  /* the highest number is dropped first */
    int width;     /* with the space before it */
    int max_width; /* to which it grows if there is room; or 0 */
    int x;
};

struct grid_layout {
    struct slot slots[MAX_SLOTS];
    int count;
    int hidden_values; /* numbers that were left out */
    int max_scroll;
};

/* Keeps the slots that fit between `left` and `right`, and places them. Unscrolled, they are chosen by priority.
 * Scrolled by n, they are those from the n-th on. A pinned slot is kept either way. */
void grid_lay_out(struct grid_layout *layout, int left, int right, int scroll);

#endif
