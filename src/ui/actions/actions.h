/* What keys and clicks do. */
#ifndef MISSTOP_UI_ACTIONS_ACTIONS_H
#define MISSTOP_UI_ACTIONS_ACTIONS_H

#include "ui/state/screen.h"

enum ranking { BY_MISS_RATE, BY_MISSES, BY_STALLS };

/* act_columns.c */
action act_toggle_column_group; /* the column group */
action act_sort_by;             /* the column, or NO_COLUMN */
action act_click_heading;
action act_sort_step; /* -1 or 1 */
action act_sort_next; /* a ranking */
action act_invert, act_only;
action act_toggle_column;

/* act_move.c */
action act_move;                      /* the INPUT_ key */
action act_click_row, act_click_fold; /* the listed's index */
action act_click_cpu;
action act_view;      /* the view */
action act_view_step; /* -1 or 1 */
action act_page;      /* the page, which closes if it is open */
action act_tree, act_next_scope, act_open, act_back, act_hide_idle;

/* act_time.c */
action act_pause;
action act_step, act_leap, act_tick_step; /* -1 or 1 */
action act_seek_part;                     /* of TIMELINE_PARTS */
action act_next_spike, act_baseline, act_given_baseline;
void screen_jump(struct screen *screen, const char *typed);

/* prompt.c */
action act_prompt; /* the prompt */
void prompt_key(struct screen *screen, int key);

/* setup.c */
action act_theme_step; /* -1 or 1 */
action act_save;
action act_click_setup;                         /* the item's index */
bool setup_key(struct screen *screen, int key); /* false if the key is not its own */

enum setup_kind { SETUP_TICK, SETUP_THEME, SETUP_MOUSE, SETUP_COLUMN_GROUP, SETUP_COLUMN };

struct setup_item {
    enum setup_kind kind;
    int subject; /* the column group or the column */
};

enum { MAX_SETUP_ITEMS = SETUP_COLUMN_GROUP + COLUMN_GROUP_COUNT + MAX_COLUMNS };

int setup_items(const struct screen *screen, struct setup_item items[MAX_SETUP_ITEMS]);

/* The line to which a key moves, among `count`, of which `page` are in sight. */
int moved_to(int key, int line, int page, int count);

#endif
