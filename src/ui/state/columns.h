/* Works out which columns are counted, which are shown, and which one the graphs follow. */
#ifndef MISSTOP_UI_STATE_COLUMNS_H
#define MISSTOP_UI_STATE_COLUMNS_H

#include "choices.h"
#include "misstop/plan.h"

struct shown_columns {
    struct column_list list; /* those that are on and that the view can have, in their order on the screen */
    struct bits evaluated;   /* those that tables need, for the list, the verdicts and the panels */
    int sort;                /* or NO_COLUMN */
    int focus;               /* for graphs and the heat map: the sorted column, or a likely one */
};

/* `widest` is the widest scope among the rows of the view. */
struct shown_columns columns_to_show(const struct choices *choices, const struct plan *plan, enum scope widest);
/* code_columns.c: the same for the Code view. The list has one column for each event that code can be ranked by.
 * `past` is the frame that is shown, if its samples can no longer be changed; else NULL. */
struct shown_columns columns_for_code(const struct choices *choices, const struct plan *plan, const struct frame *past);
struct bits columns_to_request(const struct choices *choices, const struct catalog *catalog);

/* As selection_columns, but naming some of the always-on columns leaves the others out. */
struct bits selection_chosen(const struct selection *selection, const struct catalog *catalog);
/* The chosen columns, and those that the screen needs in order to show them. */
struct bits selection_counted(const struct selection *selection, const struct catalog *catalog);

/* Those of them that only the RAM meters, the finding and the verdict `streaming` need. */
struct bits selection_unseen(const struct selection *selection);

bool column_is_available(const struct plan *plan, int column); /* this machine can count it */
bool column_is_counted(const struct plan *plan, int column);   /* this plan does count it */
bool column_is_proxy(const struct plan *plan, int column);     /* then a star follows its name everywhere */
bool column_group_is_on(const struct selection *selection, enum column_group column_group);

/* Why the plan can have none of those columns of a column group that are `among` these; NULL if it can have one, or
 * if there are none. */
const char *column_group_lack_among(const struct plan *plan, enum column_group column_group, struct bits among);
/* The same for all its columns, with a reason for an empty group. */
const char *column_group_lack(const struct plan *plan, enum column_group column_group);

#endif
