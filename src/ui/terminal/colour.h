/* Parses the colours of a theme, and finds the nearest ones on a terminal that has fewer. */
#ifndef MISSTOP_UI_TERMINAL_COLOUR_H
#define MISSTOP_UI_TERMINAL_COLOUR_H

#include <stdbool.h>

#include "theme.h"

/* The eight basic colours, then their bright forms. */
extern const char *const colour_names[16];

/* "default", a name, a number up to 255, or #rrggbb. */
bool colour_parse(const char *word, int *colour);

int colour_rgb(int colour); /* 0xRRGGBB, as xterm shows it */
int colour_to_256(int colour);

/* The look in 16 or 8 colours. Hues are kept, since they carry the meaning; greys become attributes. */
struct look look_degraded(struct look look, enum depth depth);

#endif
