/* Describes keys and clicks. The table of keys is in actions/key_table.c, and ui.c gives it to the help page. */
#ifndef MISSTOP_UI_VIEWS_KEYS_H
#define MISSTOP_UI_VIEWS_KEYS_H

#include "misstop/text.h"
#include "ui/terminal/input.h"

/* What a hotspot is, with the meaning of its argument. actions/dispatch.c has a function for each. */
enum click_target {
    CLICK_COLUMN_GROUP, /* the column group */
    CLICK_TAB,          /* the index of the view to open */
    CLICK_HEADING,      /* the column, or NO_COLUMN */
    CLICK_ROW,          /* its index in the list */
    CLICK_FOLD,         /* the same */
    CLICK_CODE,         /* the same, in the Code view */
    CLICK_MEMBER,       /* the index of a task in the table of a row's members */
    CLICK_SELECTION,
    CLICK_MENU_ITEM, /* the item's index */
    CLICK_TIMELINE,  /* the part, of TIMELINE_PARTS */
    CLICK_HINT,      /* the key that it stands for */
};

struct screen;
typedef void action(struct screen *screen, int argument);

enum { MAX_BINDINGS = 10 };

struct binding {
    int key;
    action *act;
    int argument;
};

struct key_row {
    const char *section; /* on the first row of each; else NULL */
    const char *brief;   /* so that all the keys fit in 80x24 */
    const char *longer;  /* or NULL */
    struct binding bindings[MAX_BINDINGS];
};

struct key_table {
    const struct key_row *rows;
    int count;
};

static inline const char *key_row_help(const struct key_row *row)
{
    return row->longer ? row->longer : row->brief;
}

/* Adds the row's keys, as "< > F6", in ASCII. */
void key_row_names(const struct key_row *row, struct text *out);

#endif
