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

#endif
