/* What the user has chosen with keys and clicks. Actions change it. */
#ifndef MISSTOP_UI_STATE_CHOICES_H
#define MISSTOP_UI_STATE_CHOICES_H

#include "misstop/settings.h"
#include "ui/terminal/theme.h"

enum page { PAGE_NONE, PAGE_HELP, PAGE_EXPLAIN, PAGE_NOTES, PAGE_SETUP, PAGE_SORT };
enum prompt { PROMPT_NONE, PROMPT_FILTER, PROMPT_DELAY, PROMPT_JUMP, PROMPT_QUIT };
enum { TYPED_BYTES = 64 };

/* Identifies a row from one frame to the next. */
struct row_key {
    enum scope scope;
    int id;
};

/* Whose code the Code view ranks, and how. */
struct code_choices {
    enum scope scope; /* SCOPE_ALL for everything */
    int id;
    char *name;        /* outside text: a process's name or a cgroup's path; or NULL */
    int blamed_column; /* by the verdict of that row when it was chosen; or NO_COLUMN */
    enum code_ranking ranking;
    struct code *function;        /* its one row is the function that is open; or NULL */
    const struct view *came_from; /* where Esc leads; or NULL */
    bool came_from_detail;
};

struct choices {
    struct selection selection; /* its scope is always one of CPUs */
    enum scope task_scope;
    enum column_group fresh_column_group; /* the last one switched on */
    bool inverted;
    bool by_number; /* asked for; otherwise unsorted tasks go by busy time */
    bool only;      /* count only the sorted column */
    bool hide_idle, mouse;
    bool detail; /* the detail of the selected row covers the view */
    const struct view *view;
    enum page page; /* it covers the view and the detail */
    enum prompt prompt;
    char typed[TYPED_BYTES], filter[TYPED_BYTES];
    char other_filter[TYPED_BYTES]; /* that of code while rows are listed, and the other way round */
    struct code_choices code;
    char *theme_name;
    struct theme theme;
    int folded_count;
    struct row_key *folded; /* the rows of the tree whose members are hidden */
};

static inline bool row_key_equal(struct row_key a, struct row_key b)
{
    return a.scope == b.scope && a.id == b.id;
}

#endif
