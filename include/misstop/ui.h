/* The screen. */
#ifndef MISSTOP_UI_H
#define MISSTOP_UI_H

#include <stdbool.h>

#include "misstop/baseline.h"
#include "misstop/feed.h"
#include "misstop/settings.h"

struct ui_settings {
    struct selection selection;
    const char *theme;        /* a name or a path; or NULL */
    const char *theme_origin; /* "file:line" if a file named it; or NULL */
    const char *config_path;  /* where W saves; or NULL */
    bool mouse;
    long iterations;                 /* or 0 for no end */
    const struct baseline *baseline; /* to start with; or NULL */
    const char *warnings;            /* to show at the start; or NULL */
    const char *command;             /* the name of one that is counted, so that quitting asks about it; or NULL */
    bool command_lacks_input;        /* it would have read the terminal */
};

/* Runs until the user quits, a signal comes, or a live feed ends. The terminal is restored when it returns.
 * Keys come from the controlling terminal if standard input is something else. */
bool ui_run(struct feed *feed, const struct ui_settings *settings, struct error *error);

#endif
