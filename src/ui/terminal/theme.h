/* Themes: INI files that give each role its colours, and how they degrade. See doc/screen.md. */
#ifndef MISSTOP_UI_TERMINAL_THEME_H
#define MISSTOP_UI_TERMINAL_THEME_H

#include <stdbool.h>

#include "misstop/file.h"
#include "role.h"

/* A colour is the terminal's own, an index into its 256, or COLOUR_RGB with 0xRRGGBB. */
enum { COLOUR_DEFAULT = -1, COLOUR_RGB = 1 << 24 };
enum { LOOK_BOLD = 1, LOOK_DIM = 2, LOOK_UNDERLINE = 4, LOOK_REVERSE = 8 };

struct look {
    int foreground, background;
    unsigned attributes;
};

enum depth { DEPTH_FULL, DEPTH_16, DEPTH_8, DEPTH_COUNT };

struct theme {
    struct look looks[DEPTH_COUNT][ROLE_COUNT];
};

extern const struct embedded embedded_themes[];

/* A path has a '/' or ends in ".ini". A name is looked for among the user's themes, then the built-in ones. */
bool theme_is_path(const char *name);
char *theme_file(const char *name_or_path); /* to be freed; NULL for a built-in or unknown theme */
bool theme_load(struct theme *theme, const char *name_or_path, struct error *error);

/* The built-in themes, then the user's. */
struct names theme_names(void);

/* How a style looks on a terminal with this many colours. With none, every theme looks like "mono". */
void theme_looks(const struct theme *theme, int colours, struct look looks[STYLE_COUNT]);

/* The rest is in colour.c. These are the eight basic colours, then their bright forms. */
extern const char *const colour_names[16];

/* "default", a name, a number up to 255, or #rrggbb. */
bool colour_parse(const char *word, int *colour);

int colour_rgb(int colour); /* 0xRRGGBB, as xterm shows it */
int colour_to_256(int colour);

/* The look in 16 or 8 colours. Hues are kept, since they carry the meaning; greys become attributes. */
struct look look_degraded(struct look look, enum depth depth);

#endif
