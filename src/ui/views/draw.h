/* Showing the screen takes two steps. screen_prepare works out the rows, the graphs, the layout and the scroll
 * limits. screen_draw then paints them on a canvas, and changes nothing. */
#ifndef MISSTOP_UI_VIEWS_DRAW_H
#define MISSTOP_UI_VIEWS_DRAW_H

#include "screen.h"

void screen_prepare(struct screen *screen, int width, int height);
void screen_draw(const struct screen *screen, struct canvas *canvas);

/* header.c and footer.c: each takes one line, but the timeline takes two. */
void draw_title(const struct screen *screen, const struct box *box);
void draw_groups(const struct screen *screen, const struct box *box);
void draw_state(const struct screen *screen, const struct box *box);
void draw_more(const struct screen *screen, const struct box *box);
void draw_key_bar(const struct screen *screen, const struct box *box);

/* headline_lines.c. The first two give the lines that each part takes, which may be none. */
int meter_lines(const struct screen *screen);
int finding_lines(const struct screen *screen);
void prepare_headline(struct screen *screen);
void draw_meters(const struct screen *screen, const struct box *box);
void draw_finding(const struct screen *screen, const struct box *box);

/* detail.c. A lay_out function gets a box of the right size that shows nothing, so it can draw in order to measure. */
void lay_out_selection(struct screen *screen, const struct box *box); /* in the lines that a view leaves */
void draw_selection(const struct screen *screen, const struct box *box);
void lay_out_detail(struct screen *screen, const struct box *box);
void draw_detail(const struct screen *screen, const struct box *box);

/* panels.c and panel_lists.c: parts of the detail of one row. Each returns the lines that it needs, which is 0 if it
 * has nothing to show; lists stop at the box's height. */
typedef int panel(const struct screen *screen, const struct listed_row *listed, const struct box *box);

panel panel_loads, panel_cycles, panel_neighbours, panel_tasks, panel_counted;

/* pages.c */
void lay_out_page(struct screen *screen, const struct box *box);
void draw_page(const struct screen *screen, const struct box *box);

/* sort_menu.c. The items are columns, and NO_COLUMN for the order by number. Returns how many there are. */
enum { MAX_SORT_ITEMS = MAX_COLUMNS + 1 };
int sort_menu_items(const struct screen *screen, int items[MAX_SORT_ITEMS]);
void lay_out_sort_menu(struct screen *screen, const struct box *box);
void draw_sort_menu(const struct screen *screen, const struct box *box);

enum { TALL = 1 << 16 };       /* a height that nothing fills */
enum { WIDE_HELP_FROM = 130 }; /* from this width, the help has marks and verdicts beside the keys */

enum setup_kind { SETUP_TICK, SETUP_THEME, SETUP_MOUSE, SETUP_COLUMN_GROUP, SETUP_COLUMN };
enum { MAX_SETUP_ITEMS = SETUP_COLUMN_GROUP + COLUMN_GROUP_COUNT + MAX_COLUMNS };

struct setup_item {
    enum setup_kind kind;
    int subject; /* the column group or the column */
};

/* Lists the lines of the set-up page, and returns their number. */
int setup_items(const struct plan *plan, struct setup_item items[MAX_SETUP_ITEMS]);

/* timeline.c */
enum scope timeline_scope(const struct screen *screen, int column); /* the rows that it follows */
void prepare_timeline(struct screen *screen);                       /* sets `shown_peaks`, after the rows are listed */
void draw_timeline(const struct screen *screen, const struct box *box);
void add_peak_row_name(struct text *out, enum scope scope, const struct peak_row *row, bool ascii);

#endif
