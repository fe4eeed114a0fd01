/* The choices that both the command line and the config file can make. */
#ifndef MISSTOP_SETTINGS_H
#define MISSTOP_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

#include "misstop/catalog.h"
#include "misstop/code_table.h"
#include "misstop/table.h"
#include "misstop/text.h"

/* Start from {0}: nothing chosen. */
struct settings {
    char *columns, *sort, *theme;                      /* or NULL; names are checked once there is a catalog */
    char *columns_origin, *sort_origin, *theme_origin; /* "file:line" if a file set them; or NULL */
    int64_t tick_ns;                                   /* or 0 */
    bool has_column_groups, has_scope, has_mouse;
    unsigned column_groups;
    enum scope scope;
    enum code_ranking ranking; /* by --by function or line, which chooses no scope */
    bool mouse;
    struct text warnings; /* about what was passed over in a config file, a line each */
};

/* Keys are the long options' names: columns, groups, sort, by, delay, theme, and mouse. `origin` may be NULL. */
bool settings_set(struct settings *settings, const char *key, const char *value, const char *origin,
                  struct error *error);

/* Reads a config file, and takes from it what `settings` has not chosen. A later release may have written it, so
 * unknown sections, keys and names only add to `warnings`. */
bool settings_load(struct settings *settings, const char *path, struct error *error);
void settings_fill(struct settings *settings, const struct settings *from); /* likewise, from other settings */

/* Columns can be checked only against a catalog, so this does for them what settings_load does for other names. */
void settings_drop_unknown_columns(struct settings *settings, const struct catalog *catalog);

void settings_free(struct settings *settings);
/* Whether a file's value would be taken to stand in quotes, which are no part of it. */
bool settings_is_quoted(const char *value);

/* Settings with their names looked up and the defaults filled in. */
struct selection {
    unsigned column_groups;   /* on at start */
    struct column_list named; /* by --columns, in order, then those of --event; else empty */
    int sort;                 /* or NO_COLUMN */
    enum scope scope;
    enum code_ranking ranking; /* unless RANK_NOTHING, functions or lines are shown in place of the scope's rows */
    int64_t tick_ns;
};

bool settings_select(const struct settings *settings, const struct catalog *catalog, struct selection *selection,
                     struct error *error);

/* The named columns of a column group that is on, or its main ones if none of its columns is named. */
struct bits selection_columns(const struct selection *selection, const struct catalog *catalog);

#endif
