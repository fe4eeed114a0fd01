/* Decides which fields of the grid fit a width, and where they go. A field is a column of numbers, a bar, the
 * verdict, a sparkline or the cgroup. */
#ifndef MISSTOP_UI_VIEWS_GRID_LAYOUT_H
#define MISSTOP_UI_VIEWS_GRID_LAYOUT_H

#include <stdbool.h>

#include "misstop/column.h"

enum field_kind { FIELD_COLUMN, FIELD_BAR, FIELD_STALL_BAR, FIELD_VERDICT, FIELD_SPARKLINE, FIELD_CGROUP };
enum { MAX_FIELDS = MAX_COLUMNS + 8, PRIORITY_PINNED = 0, LAST_PRIORITY = 99 };

struct grid_field {
    enum field_kind kind;
    int column;    /* or NO_COLUMN */
    int band;      /* neighbours of one band share a title, and bands are a space apart */
    int priority;  /* the highest number is dropped first */
    int width;     /* with the space before it */
    int max_width; /* to which it grows if there is room; or 0 */
    int x;
};

struct screen;
struct box;

/* The part at the left that names each row. */
struct grid_label {
    void (*draw)(const struct screen *screen, const struct box *line, int index, unsigned style);
    const char *heading;
    const char *name_heading; /* over the names that follow the numbers; or NULL */
    int number_end;           /* where numbers end, which stand against the right; 0 if there are only names */
    int name_width;
    int width; /* with the kind of core, which grid_prepare adds */
};

struct grid_layout {
    struct grid_label label;
    int heading_lines;
    bool has_total;
    bool has_steal, coverage_differs; /* in any tick so far; until then, those columns are left out */
    struct grid_field fields[MAX_FIELDS];
    int count;
    int hidden_values; /* numbers that were left out */
    int max_scroll;
};

/* Keeps the fields that fit between `left` and `right`, and places them. Unscrolled, they are chosen by priority.
 * Scrolled by n, they are those from the n-th on. A pinned field is kept either way. */
void grid_lay_out(struct grid_layout *layout, int left, int right, int scroll);

#endif
