/* The one table of keys, which dispatch, the help and the manual page all read. */
#ifndef MISSTOP_UI_VIEWS_KEYS_H
#define MISSTOP_UI_VIEWS_KEYS_H

#include "misstop/text.h"
#include "ui/terminal/input.h"

/* What a key or a click asks for, with the meaning of its argument. actions/dispatch.c has a function for each. */
enum command {
    DO_NOTHING,
    DO_TOGGLE_COLUMN_GROUP, /* the column group */
    DO_SORT_BY,             /* the column, or NO_COLUMN */
    DO_CLICK_HEADING,       /* the same */
    DO_SORT_STEP,           /* -1 or 1, as for every step and leap */
    DO_SORT_NEXT,           /* a ranking */
    DO_INVERT,
    DO_ONLY,
    DO_MOVE,       /* the key */
    DO_CLICK_ROW,  /* its index in the list */
    DO_CLICK_FOLD, /* the same */
    DO_VIEW,       /* its index in the table of views */
    DO_VIEW_STEP,
    DO_PAGE, /* the page, which closes if it is open */
    DO_TREE,
    DO_NEXT_SCOPE,
    DO_OPEN,
    DO_BACK,
    DO_HIDE_IDLE,
    DO_PAUSE,
    DO_STEP,
    DO_LEAP,
    DO_TICK_STEP,
    DO_SEEK_PART, /* of TIMELINE_PARTS */
    DO_NEXT_SPIKE,
    DO_BASELINE,
    DO_GIVEN_BASELINE,
    DO_PROMPT, /* the prompt */
    DO_THEME_STEP,
    DO_SAVE,
    DO_CLICK_SETUP, /* the item's index */
    DO_REDRAW,
    DO_QUIT,
    DO_KEY, /* the key, as if it were pressed */
};

enum ranking { BY_MISS_RATE, BY_MISSES, BY_STALLS };

enum { MAX_BINDINGS = 9 };

struct binding {
    int key;
    enum command command;
    int argument;
};

struct key_row {
    const char *section; /* on the first row of each; else NULL */
    const char *brief;   /* so that all the keys fit in 80x24 */
    const char *longer;  /* or NULL */
    struct binding bindings[MAX_BINDINGS];
};

extern const struct key_row key_rows[];
extern const int key_row_count;

static inline const char *key_row_help(const struct key_row *row)
{
    return row->longer ? row->longer : row->brief;
}

/* Adds the row's keys, as "< > F6", in ASCII. */
void key_row_names(const struct key_row *row, struct text *out);

const struct binding *find_binding(int key); /* or NULL */

#endif
