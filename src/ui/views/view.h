/* A view is what Tab switches between. To add one, define a struct view in a file of its own, and name it here and
 * in the table in screen.c. */
#ifndef MISSTOP_UI_VIEWS_VIEW_H
#define MISSTOP_UI_VIEWS_VIEW_H

#include "ui/state/rows.h"
#include "ui/terminal/canvas.h"
#include "ui/terminal/input.h"

/* An item of the key bar. Lists of them end with {0}. */
struct hint {
    const char *keys, *text;
    int key;      /* what a click presses */
    int priority; /* the highest number is dropped first */
};

/* clang-format off */
#define HINT_HELP {"h", "Help", 'h', 1}
#define HINT_QUIT {"q", "Quit", 'q', 1}
#define HINT_BACK {"Esc", "Back", INPUT_ESCAPE, 1}
#define HINT_VIEW {"Tab", "View", INPUT_TAB, 2}
#define HINT_CODE {"C", "Code", 'C', 2}
#define HINT_RANKINGS {"m", "Miss rate", 'm', 2}, {"s", "Stalls", 's', 3}
#define HINT_COMMON {"e", "Explain", 'e', 5}, {"b", "Base", 'b', 4}, {"Space", "Pause", ' ', 6}, \
                    {"+-", "Tick", '+', 8}, {"F2", "Set-up", INPUT_F(2), 7}
/* clang-format on */

struct screen;

/* `list`, `lay_out` and `draw` are called in that order, and only when there is a frame. */
struct view {
    const char *name;
    const struct hint *hints;
    bool lists_wider_scopes; /* it has rows of sockets and caches as well as those of `scope` */
    enum scope (*scope)(const struct choices *choices);
    void (*list)(struct rows *rows, const struct choices *choices, enum scope scope);
    /* Builds the other tables and the graphs that `draw` reads, and sets the layout. Returns the lines to be used. */
    int (*lay_out)(struct screen *screen, const struct box *box);
    void (*draw)(const struct screen *screen, const struct box *box);
    /* Acts on an arrow, a paging key or the wheel. It is called only when a row of a table is selected. */
    void (*move)(struct screen *screen, int key);
};

extern const struct view grid_view, heat_view, tree_view, task_view, code_view;
extern const struct view *const views[]; /* in the order of their tabs; it ends with NULL */

static inline enum scope always_cpus(const struct choices *choices)
{
    (void)choices;
    return SCOPE_CPU;
}

#endif
