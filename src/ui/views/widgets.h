/* The small things that every view is made of: numbers, names, bars, graphs and rules. */
#ifndef MISSTOP_UI_VIEWS_WIDGETS_H
#define MISSTOP_UI_VIEWS_WIDGETS_H

#include "misstop/number.h"
#include "screen.h"

enum { NAME_BYTES = 48, PID_WIDTH = 7, COMMAND_WIDTH = 15 };

/* The marks that a derived value inherits from its terms. */
enum { INHERITED_MARKS = MARK_ESTIMATE | MARK_IMPOSSIBLE | MARK_UNSTEADY | MARK_PARTIAL };

extern const enum role verdict_roles[]; /* by enum verdict_kind */
enum role cost_role(const struct table_row *row, int column);

/* The hue of the cache level that a column or a column group is about, or `otherwise`. */
enum role column_group_role(enum column_group column_group, enum role otherwise);
enum role column_role(const struct screen *screen, int column);

/* Whether the machine has the column, its group is on, and 'o' has not stopped it from being counted. */
bool column_has_values(const struct screen *screen, int column);

/* A column's label in at most `room` cells. A proxy keeps its star, however much of the label is cut. */
int column_label_width(const struct screen *screen, int column, int room);
int draw_column_label(const struct screen *screen, const struct box *box, int x, int y, unsigned style, int column,
                      int room);

/* As "CPU 3", "L3#5" or "socket 0". */
void row_name(enum scope scope, int id, char out[NAME_BYTES]);

/* The same for any row, with a task's name, which is outside text. */
int draw_row_name(const struct box *box, int x, int y, unsigned style, const struct listed_row *listed, int width);

/* A path that is too long loses its start, since paths differ most at their ends. */
int draw_path(const struct box *box, int x, int y, unsigned style, const char *path, int width);
/* A container or a pod by its name, and any other cgroup by its path. */
int draw_cgroup(const struct box *box, int x, int y, unsigned style, const char *path, int width);
const char *task_name(enum scope scope, const struct table_row *row);

/* Why the frame that is shown has no rows of tasks. */
const char *why_no_tasks(const struct screen *screen);

/* Whether tasks have their times and no counts, and what to tell the user then. */
bool knows_only_who_ran(const struct table *tasks);
extern const char only_who_ran[];

/* As "250ms", "1.0s" or "1.5h". */
void format_duration(int64_t duration_ns, char out[NAME_BYTES]);
void format_wall_time(int64_t wall_ms, bool with_date, char out[NAME_BYTES]);

/* A cell as its value, ending before `end`, in the colour of its cost. */
void draw_value(const struct screen *screen, const struct box *box, int end, int y, const struct table_row *row,
                int column, unsigned flags);

/* A share with its percent sign, ending before `end`. */
void draw_percent(const struct box *box, int end, int y, unsigned style, const struct cell *cell);
/* The change since the baseline, if there is one; else the value, shortened so that it and its mark fit in `room`. */
void draw_cell(const struct screen *screen, const struct box *box, int end, int y, int room,
               const struct listed_row *listed, int column, unsigned flags);

/* The word starts one cell after `x`, which is for the mark of an estimate. Returns the column after it. */
int draw_verdict(const struct box *box, int x, int y, const struct listed_row *listed, int width);

/* The top of a graph's scale: 100 for a share, else a round number no less than `highest`. */
double scale_top(enum unit unit, double highest);
/* A point on such a scale, however small. */
void format_scale(double value, enum unit unit, char out[NUMBER_BYTES]);

/* NAN if there is no value. */
double highest_of(const float *values, int count);

int steps_of(double share, int steps); /* rounded, from 0 to `steps` */
void draw_bar(const struct box *box, int x, int y, int width, double share, unsigned style);

/* Where the cycles go, as shades from DRAM to L1 and dots for the rest. False if the row does not say. */
bool draw_stall_bar(const struct box *box, int x, int y, int width, const struct table_row *row);

/* The one share that stands for all stalls on a row without levels, or on a store-bound one; or NO_COLUMN. Its
 * bar has the verdict's colour. */
int overall_stall_column(const struct table_row *row);
enum role overall_stall_role(const struct table_row *row);
extern const uint32_t level_shades[];
extern const enum role level_roles[];

/* A column for each value, over the box's whole height. NAN leaves a gap. */
void draw_graph(const struct box *box, const float *values, double top, unsigned style);

/* A line across the box, and room on it for a title from column 3 on. */
void draw_rule(const struct box *box, int y);
int draw_rule_title(const struct box *box, int y, const char *title);
void draw_rule_end(const struct box *box, int y, int after, unsigned style, const char *text); /* if it fits */

/* For the set-up and the menu of columns. */
void lay_out_menu(struct screen *screen, int room, int count); /* keeps the selected item in sight */
void mark_menu_line(const struct screen *screen, const struct box *line, int index); /* for clicks, and if selected */

/* pieces.c: texts along a line, of which the least important give way when it is short. */
enum { MAX_PIECES = 32, DOT_GAP = 3 };

struct pieces {
    struct piece {
        char text[128];
        unsigned style;
        int priority; /* the highest number goes first */
        bool dropped;
    } items[MAX_PIECES];
    int count;
};

void pieces_add(struct pieces *pieces, int priority, unsigned style, const char *format, ...) PRINTF_LIKE(4, 5);
/* Drops those that do not fit, with `gap` cells between each two. */
void pieces_fit(struct pieces *pieces, int width, int gap);
/* These take the pieces from `first` up to `end` that were not dropped. They are drawn DOT_GAP apart, around a dot. */
int pieces_width(const struct pieces *pieces, int first, int end, int gap);
int pieces_draw(const struct pieces *pieces, int first, int end, const struct box *box, int x, int y);

#endif
