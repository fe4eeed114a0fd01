/* Where the heat map puts each CPU: by socket and L3, with a column for each core and a line for each thread. */
#ifndef MISSTOP_UI_VIEWS_HEAT_LAYOUT_H
#define MISSTOP_UI_VIEWS_HEAT_LAYOUT_H

#include <stdbool.h>

#include "misstop/table.h"

enum { HEAT_LABELLED_WIDTH = 13 }; /* tiles this wide have room for a number and a value */

struct heat_tile {
    struct cpu cpu;
    int x, y;
    bool starts_line, ends_line; /* of its block */
    int index;                   /* of its row in the list, or -1 if it is filtered out; the view sets it */
};

/* A line over a socket or an L3. */
struct heat_title {
    enum scope scope;
    int id; /* or NOWHERE */
    int x, y, width;
};

/* Start from {0}, or from an earlier layout. */
struct heat_layout {
    struct heat_tile *tiles;
    struct heat_title *titles;
    int tile_count, title_count;
    int tile_width, tile_height; /* with the space between tiles */
    int digits;                  /* of the highest CPU number */
    int left_edge, right_edge;   /* the room for numbers beside each line of tiles that hold none; or 0 */
    int height;
};

/* Uses the largest tiles that fit. If not even one cell for each CPU does, `height` comes out too great. */
void heat_lay_out(struct heat_layout *layout, const struct machine *machine, const struct cpulist *cpus, int width,
                  int height);
int heat_tile_gap(const struct heat_layout *layout); /* the part of tile_width that is space */
void heat_layout_free(struct heat_layout *layout);

#endif
