/* A screenful of cells, and clipped boxes to draw on it through. It knows no terminal. */
#ifndef MISSTOP_UI_TERMINAL_CANVAS_H
#define MISSTOP_UI_TERMINAL_CANVAS_H

#include <stdbool.h>
#include <stdint.h>

#include "misstop/integers.h"
#include "misstop/text.h"
#include "misstop/utf8.h"
#include "role.h"

enum { SECOND_HALF = 0 }; /* the code of the cell that a wide character spills into */

struct canvas_cell {
    uint32_t code; /* Unicode */
    uint32_t style;
};

struct rect {
    int x, y, width, height;
};

/* What a click on some cells does. */
struct hotspot {
    struct rect rect;
    int target, argument;
};

/* Start from {0}. */
struct canvas {
    int width, height;
    bool ascii; /* the screen's own symbols become ASCII, and other characters '?' */
    struct canvas_cell *cells;
    struct hotspot *hotspots;
    int hotspot_count;
};

/* Positions in a box count from its own corner, and nothing is drawn outside `clip`. */
struct box {
    struct canvas *canvas;
    int x, y, width, height;
    struct rect clip;
};

/* Blanks the canvas at this size, and gives the whole of it. */
struct box canvas_begin(struct canvas *canvas, int width, int height, bool ascii);
void canvas_free(struct canvas *canvas);

/* The one drawn last, if several cover the cell; or NULL. */
const struct hotspot *canvas_hotspot(const struct canvas *canvas, int x, int y);

struct box box_part(const struct box *box, int x, int y, int width, int height);

/* These return the column after what they drew. Text is UTF-8. */
int box_put(const struct box *box, int x, int y, unsigned style, uint32_t code);
int box_repeat(const struct box *box, int x, int y, unsigned style, uint32_t code, int count);
int box_text(const struct box *box, int x, int y, unsigned style, const char *text);
int box_print(const struct box *box, int x, int y, unsigned style, const char *format, ...) PRINTF_LIKE(5, 6);

/* Outside text, sanitised, and cut with an ellipsis if it is wider than `width`. NULL draws nothing. */
int box_outside(const struct box *box, int x, int y, unsigned style, const char *text, int width);

/* Ends the text just before column `end`, and returns where it starts. */
int box_right(const struct box *box, int end, int y, unsigned style, const char *text);

/* Outside text, broken at newlines and spaces to the box's width. Returns the number of lines, seen or not. */
int box_wrapped(const struct box *box, int y, unsigned style, const char *text);

/* Adds STYLE_ flags to what is drawn already. */
void box_restyle(const struct box *box, struct rect rect, unsigned flags);
void box_clear(const struct box *box);
void box_hotspot(const struct box *box, struct rect rect, int target, int argument);

#endif
