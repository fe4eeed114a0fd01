/* The one table of keys, which dispatch, the help and the manual page all read. */
#ifndef MISSTOP_UI_ACTIONS_KEYS_H
#define MISSTOP_UI_ACTIONS_KEYS_H

#include "ui/state/screen.h"
#include "ui/terminal/input.h"

enum { MAX_BINDINGS = 9 };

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

extern const struct key_row key_rows[];
extern const int key_row_count;

static inline const char *key_row_help(const struct key_row *row)
{
    return row->longer ? row->longer : row->brief;
}

/* Adds the row's keys, as "< > F6", in ASCII. */
void key_row_names(const struct key_row *row, struct text *out);

/* Does what a key or a click asks. `canvas` is the screen as last drawn. */
void screen_input(struct screen *screen, const struct canvas *canvas, struct input input);

action act_key; /* the key, as if it were pressed */

#endif
