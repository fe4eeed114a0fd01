/* The parts of the state, together with the layout that is worked out from them. The screen has no terminal and no
 * clock, so the same frames and keys always give the same picture. */
#ifndef MISSTOP_UI_VIEWS_SCREEN_H
#define MISSTOP_UI_VIEWS_SCREEN_H

#include "grid_layout.h"
#include "heat_layout.h"
#include "keys.h"
#include "misstop/ui.h"
#include "ui/state/comparison.h"
#include "ui/state/graphs.h"
#include "ui/state/headline.h"
#include "ui/state/player.h"
#include "ui/state/scroll.h"
#include "ui/state/shown_peaks.h"
#include "ui/state/source_files.h"
#include "view.h"

/* How the detail of a row shares out its lines. */
struct detail_spacing {
    int gap, graph_lines, list_lines;
    int task_lines; /* 0 leaves the tasks out */
};

struct screen_layout {
    int width, height;
    int view_lines;      /* those that the view uses; the selected row's panels get the rest */
    struct extent lines; /* of the view, or of the detail or page that covers it */
    struct grid_layout grid;
    struct heat_layout heat;
    struct detail_spacing detail;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is one of these, so members go by subject */
struct screen {
    /* These are fixed at the start. */
    const struct ui_settings *settings;
    const struct key_table *keys; /* for the help */
    const struct catalog *catalog;
    struct plan *first_plan;
    bool takes_requests; /* the feed can change what it counts */
    bool ascii, colourless;

    /* Keys and frames change these. */
    int64_t now_ns;
    struct choices choices;
    struct scroll scroll;
    struct history history;
    struct player player;
    struct comparison comparison;
    struct messages messages;
    bool theme_changed, redraw, quit, stop_command; /* for ui.c to act on */

    /* Only screen_prepare changes these. */
    struct shown_columns columns;
    struct rows rows;
    struct code_rows code;
    struct source_files *sources;
    struct graphs graphs;
    struct headline headline;
    struct shown_peaks shown_peaks;
    struct screen_layout layout;
};

/* The feed and the settings must outlive it. It fails only on a bad theme. */
struct screen *screen_new(struct feed *feed, const struct ui_settings *settings, const struct key_table *keys,
                          int64_t now_ns, struct error *error);
void screen_free(struct screen *screen);

/* Adds a frame to the history, and passes on what it has to tell the user. */
void screen_take(struct screen *screen, struct frame *frame);
void screen_set_view(struct screen *screen, const struct view *view);
void screen_refuse_column_group(struct screen *screen, enum column_group column_group, const char *reason);

/* What to count and what to show, by the choices as they are now. */
struct request screen_request(const struct screen *screen);
struct shown_columns screen_columns(const struct screen *screen);

static inline const struct plan *screen_plan(const struct screen *screen)
{
    return screen->history.shown ? screen->history.shown->plan : screen->first_plan;
}

static inline enum scope screen_scope(const struct screen *screen)
{
    return screen->choices.view->scope(&screen->choices);
}

/* A run that counts only tasks has no views of CPUs. */
static inline bool screen_has_view(const struct screen *screen, const struct view *view)
{
    return view == &code_view || scope_of_tasks(view->scope(&screen->choices)) ||
           !frame_has_only_tasks(screen->history.shown);
}

static inline bool screen_shows_code(const struct screen *screen)
{
    return screen->choices.view == &code_view;
}

/* NULL if no row is listed. */
static inline const struct listed_row *screen_selected(const struct screen *screen)
{
    return screen->rows.count ? &screen->rows.listed[screen->scroll.cursor.index] : NULL;
}

static inline void screen_select(struct screen *screen, int index)
{
    scroll_select(&screen->scroll, &screen->rows, index, screen->now_ns);
}

#endif
