/* The one terminal, and the only code that knows curses. */
#ifndef MISSTOP_UI_TERMINAL_TERMINAL_H
#define MISSTOP_UI_TERMINAL_TERMINAL_H

#include <stdbool.h>

#include "canvas.h"
#include "input.h"
#include "theme.h"

/* False where TERM names a terminal that cannot address the cursor, such as "dumb". */
bool terminal_can_draw(void);

/* Until it is closed, a crash or lack of memory restores the terminal too. */
bool terminal_open(struct error *error);
void terminal_close(void);

bool terminal_is_ascii(void);
bool terminal_has_colour(void);
int terminal_key_fd(void); /* -1 if there is no keyboard */
void terminal_size(int *width, int *height);

void terminal_use_theme(const struct theme *theme);
void terminal_use_mouse(bool on);

/* Sends the cells that have changed. */
void terminal_show(const struct canvas *canvas);

/* Takes the terminal's present size, and makes the next showing a whole one. */
void terminal_refit(void);

/* Gives the terminal back and stops the process, until it is continued. */
void terminal_suspend(void);

/* False if nothing is waiting. */
bool terminal_read(struct input *input);

#endif
