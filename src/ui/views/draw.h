/* Drawing the screen onto a canvas. It changes nothing but caches, and scroll positions that no longer fit. */
#ifndef MISSTOP_UI_VIEWS_DRAW_H
#define MISSTOP_UI_VIEWS_DRAW_H

#include "ui/state/screen.h"

void screen_draw(struct screen *screen, struct canvas *canvas, int width, int height);

/* draw_header.c and draw_footer.c: a line each, but for the timeline's two. */
void draw_title(struct screen *screen, const struct box *box);
void draw_groups(struct screen *screen, const struct box *box);
void draw_state(struct screen *screen, const struct box *box);
void draw_timeline(struct screen *screen, const struct box *box);
void draw_more(struct screen *screen, const struct box *box);
void draw_key_bar(struct screen *screen, const struct box *box);

/* The views return the lines that they used. All but the pages need a frame. */
int draw_grid(struct screen *screen, const struct box *box);
int draw_heat(struct screen *screen, const struct box *box);
void draw_selection(struct screen *screen, const struct box *box); /* in the lines that a view left over */
void draw_detail(struct screen *screen, const struct box *box);
void draw_page(struct screen *screen, const struct box *box);

enum { TALL = 1 << 16 };       /* a height that nothing fills */
enum { WIDE_HELP_FROM = 130 }; /* from this width, the help has marks and verdicts beside the keys */

/* Shows the part of a long page that starts at *scroll, which it keeps in range. `draw` returns the page's height. */
void draw_scrolled(struct screen *screen, const struct box *box, int *scroll,
                   int (*draw)(struct screen *screen, const struct box *page));

/* panels.c and panel_lists.c: parts of the detail of one row. Each returns the lines that it needs, which is 0 if it
 * has nothing to show; lists stop at the box's height. */
typedef int panel(struct screen *screen, const struct listed_row *listed, const struct box *box);

panel panel_funnel, panel_cycles, panel_neighbours, panel_tasks, panel_counted;

/* Draws the same without leaving a mark, to learn its height. */
int panel_height(panel *draw, struct screen *screen, const struct listed_row *listed, int width, int height);

#endif
