/* The selected row and the scroll positions. Actions move them, and the layout step keeps them in range. */
#ifndef MISSTOP_UI_STATE_SCROLL_H
#define MISSTOP_UI_STATE_SCROLL_H

#include "code_rows.h"
#include "rows.h"

struct row_cursor {
    struct row_key key;
    bool pinned;  /* the user has chosen a row; until then it is the first */
    bool follows; /* scrolling keeps it in sight */
    int index, top;
};

struct scroll {
    struct row_cursor cursor;
    struct row_cursor other_cursor;     /* among tasks while CPUs are listed, and the other way round */
    int64_t hold_order_until_ns;        /* rows keep their places for a while after the cursor has moved */
    struct code_cursor code, code_line; /* in the ranking, and among the lines of the open function */
    int columns, page, detail, menu_index;
};

/* The part of a list or a page that is in sight. */
struct extent {
    int first, shown, count;
};

/* Finds the selected row in a new list. If it has gone, the cursor stays on its line until the row returns. */
void scroll_place_cursor(struct row_cursor *cursor, const struct rows *rows);
void scroll_select(struct scroll *scroll, const struct rows *rows, int index, int64_t now_ns); /* needs a row */

/* Limits *first so that `room` lines are filled from `count`, if there are that many. */
struct extent scroll_fit(int *first, int room, int count);

/* The line to which a key moves, among `count`, of which `page` are in sight. */
int moved_to(int key, int line, int page, int count);
/* The first line that is in sight after a key has scrolled. */
int scrolled_to(int key, struct extent lines);

#endif
