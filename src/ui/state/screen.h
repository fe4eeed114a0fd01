/* All that the screen knows: the user's choices, the frames, and what is worked out from them. It has no terminal
 * and no clock, so the same frames and keys always give the same picture. */
#ifndef MISSTOP_UI_STATE_SCREEN_H
#define MISSTOP_UI_STATE_SCREEN_H

#include <stdbool.h>
#include <stdint.h>

#include "heat_layout.h"
#include "history.h"
#include "misstop/ui.h"
#include "player.h"
#include "ui/terminal/canvas.h"
#include "ui/terminal/theme.h"

enum view { VIEW_GRID, VIEW_HEAT, VIEW_TREE, VIEW_TASKS, VIEW_COUNT };
enum page { PAGE_NONE, PAGE_HELP, PAGE_EXPLAIN, PAGE_NOTES, PAGE_SETUP };
enum prompt { PROMPT_NONE, PROMPT_FILTER, PROMPT_DELAY, PROMPT_JUMP, PROMPT_QUIT };
enum { TYPED_BYTES = 64, BASELINE_FRAMES = 5 };

struct row_key {
    enum scope scope;
    int id;
};

/* A line of the grid, the tree or the task list. */
struct listed_row {
    const struct table *table;
    const struct table_row *row;
    int depth;       /* in the tree */
    unsigned guides; /* a bit for each depth at which more siblings follow */
    bool folded;
};

struct row_cursor {
    struct row_key key;
    bool pinned;  /* the user has chosen a row; until then it is the first */
    bool follows; /* scrolling keeps it in sight */
    int index, top;
};

/* How much of something was last drawn, for the keys that scroll it and the hint that there is more. */
struct extent {
    int first, shown, count;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is one of these, so members go by subject */
struct screen {
    const struct catalog *catalog;
    struct plan *first_plan;
    const struct ui_settings *settings;
    bool takes_requests; /* the feed takes requests */
    bool replayed, ascii, colourless;
    int64_t now_ns; /* the caller sets it */

    struct selection selection; /* its scope is always one of CPUs */
    enum scope task_scope;
    bool inverted, by_number, only, hide_idle, mouse;
    enum column_group fresh_column_group; /* the last one switched on */
    char filter[TYPED_BYTES];
    char *theme_name;
    struct theme theme;
    bool theme_changed, redraw, quit, stop_command; /* for the caller to act on */

    enum view view;
    bool detail;
    enum page page;
    enum prompt prompt;
    char typed[TYPED_BYTES];
    struct row_cursor cursors[2]; /* among CPUs, and among tasks */
    int64_t hold_order_until_ns;
    int column_scroll, page_scroll, detail_scroll, setup_index;
    struct row_key *folded;
    int folded_count;
    struct extent lines, columns;

    struct history history;
    struct frame *frame; /* the one shown, held; NULL before the first */
    int64_t frame_number;
    long frames_taken; /* those that count towards the settings' iterations */
    bool paused, ended;
    struct player player;
    const struct baseline *baseline; /* own_baseline, the settings', or NULL */
    struct baseline *own_baseline;
    struct frame *unaveraged[BASELINE_FRAMES]; /* held until they are in own_baseline */
    int unaveraged_count;

    char *message;
    int64_t message_until_ns;
    struct text notes; /* every notice so far */

    struct table tables[SCOPE_COUNT], tasks_on_cpu;
    int tasks_cpu;           /* the CPU that tasks_on_cpu is up to date for; or NOWHERE */
    unsigned built, ordered; /* a bit for each of the tables that is up to date */
    struct listed_row *entries;
    int entry_count, entry_room;
    bool listed;
    struct heat_layout heat;
};

/* screen.c. The feed and the settings must outlive it. It fails only on a bad theme. */
struct screen *screen_new(struct feed *feed, const struct ui_settings *settings, int64_t now_ns, struct error *error);
void screen_free(struct screen *screen);

/* Adds a frame to the history, and shows it unless paused. */
void screen_take(struct screen *screen, struct frame *frame);
void screen_show(struct screen *screen, int64_t frame_number); /* the nearest that the history holds */

/* What should be counted for what is shown. */
struct request screen_request(const struct screen *screen);

const struct plan *screen_plan(const struct screen *screen);
bool screen_has_only_tasks(const struct screen *screen);
bool screen_knows_cgroups(const struct screen *screen);
enum scope screen_scope(const struct screen *screen); /* of the open view's rows; the tree's leaves */

/* A message stays until the next key, or for some seconds. A note also goes on the page of notes. */
void screen_say(struct screen *screen, const char *format, ...) PRINTF_LIKE(2, 3);
void screen_note(struct screen *screen, const char *note);
void screen_refuse_column_group(struct screen *screen, enum column_group column_group, const char *reason);
void screen_refuse_tick(struct screen *screen);

/* columns.c */
/* As selection_columns, but naming some of the always-on columns leaves the others out. */
struct bits selection_chosen(const struct selection *selection, const struct catalog *catalog);
struct bits selection_counted(const struct selection *selection, const struct catalog *catalog);
bool screen_can_have(const struct screen *screen, int column);
const char *screen_lacks_column_group(const struct screen *screen, enum column_group column_group); /* why; or NULL */
bool screen_column_group_on(const struct screen *screen, enum column_group column_group);
bool screen_is_proxy(const struct screen *screen, int column); /* then a star follows its name, wherever that stands */

/* The columns that are on and that the open view can have, in their order on the screen. */
void screen_columns(const struct screen *screen, struct column_list *list);
int screen_sort(const struct screen *screen);  /* or NO_COLUMN */
int screen_focus(const struct screen *screen); /* for graphs and the heat map: the sorted column, or a likely one */

/* Whether the frame that is shown was counting a column. */
bool screen_counts(const struct screen *screen, int column);

/* rows.c. Tables and entries are worked out when first needed, and last until something is declared stale. */
enum staleness { STALE_LIST, STALE_ORDER, STALE_VALUES };

void screen_stale(struct screen *screen, enum staleness staleness);
struct bits screen_evaluated(const struct screen *screen);
const struct table *screen_table(struct screen *screen, enum scope scope); /* needs a frame */
const struct table *screen_tasks_on_cpu(struct screen *screen, int cpu);   /* processes, by id */
bool screen_lists(const struct screen *screen, const struct table *table, const struct table_row *row);
void screen_list(struct screen *screen);
struct listed_row *screen_add_entry(struct screen *screen, const struct table *table, const struct table_row *row);
struct row_cursor *screen_cursor(struct screen *screen);
const struct listed_row *screen_selected(struct screen *screen); /* or NULL */
void screen_select(struct screen *screen, int index);

/* The profile's label for the row's kind of core on a hybrid part; else "". */
const char *screen_kind_label(const struct screen *screen, const struct table_row *row);

static inline struct row_key listed_key(const struct listed_row *listed)
{
    return (struct row_key){listed->table->scope, listed->row->id};
}

static inline bool row_key_equal(struct row_key a, struct row_key b)
{
    return a.scope == b.scope && a.id == b.id;
}

/* act_time.c. A large machine's baseline is made a part at a time, between keys. False if there was nothing to do. */
bool screen_work_on_baseline(struct screen *screen);
void screen_drop_baseline(struct screen *screen);

/* tree.c */
void tree_list(struct screen *screen);
void tree_fold(struct screen *screen, struct row_key key, bool folded);

#endif
