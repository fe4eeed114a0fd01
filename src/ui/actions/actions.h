/* What keys and clicks do. An action changes the state, and reads the rows and the layout that were last drawn.
 * The argument of a step or a leap is -1 or 1. */
#ifndef MISSTOP_UI_ACTIONS_ACTIONS_H
#define MISSTOP_UI_ACTIONS_ACTIONS_H

#include "ui/views/screen.h"

/* The screen must have been prepared since the last change, and `canvas` drawn from it. */
void screen_input(struct screen *screen, const struct canvas *canvas, struct input input);

extern const struct key_table key_table;

enum ranking { BY_MISS_RATE, BY_MISSES, BY_STALLS }; /* the argument of act_sort_next */

/* columns.c */
action act_toggle_column_group, act_toggle_column, act_sort_by, act_click_heading, act_sort_step, act_sort_next,
    act_invert, act_only;

/* move.c */
action act_move, act_click_row, act_click_fold, act_view, act_view_step, act_page, act_tree, act_next_scope, act_open,
    act_open_finding, act_back, act_hide_idle, act_redraw, act_quit;

/* code.c */
action act_code, act_all_code, act_click_member;
void choose_code_of(struct screen *screen, const struct listed_row *listed); /* NULL for everything */
void close_code_function(struct screen *screen);

/* code_keys.c */
action act_click_code;
bool code_key(struct screen *screen, int key, action *act); /* false if the key is to act as in other views */

/* time.c */
action act_pause, act_step, act_leap, act_tick_step, act_seek_part, act_next_spike, act_baseline, act_given_baseline;
void jump_to_typed_time(struct player *player, const char *typed);
void refuse_tick(struct messages *messages);

/* prompt.c */
action act_prompt;
void prompt_key(struct screen *screen, int key);

/* setup.c */
action act_theme_step, act_save;
void change_setup_item(struct screen *screen, int index, int direction);

/* menus.c */
action act_sort_menu, act_click_menu;
bool menu_key(struct screen *screen, int key); /* false if the menu that is open does not use the key */

/* Runs the player, and answers `p` once the timeline is complete. Returns when to call again, or INT64_MAX. */
int64_t play_recording(struct screen *screen, bool *changed);

#endif
