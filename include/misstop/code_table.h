/* Ranks functions, lines or data by one column's event, over one frame or many. Pure. */
#ifndef MISSTOP_CODE_TABLE_H
#define MISSTOP_CODE_TABLE_H

#include <stdbool.h>
#include <stdint.h>

#include "misstop/table.h"
#include "misstop/text.h"

/* The part of the machine whose code is wanted. */
struct code_filter {
    enum scope scope;   /* SCOPE_ALL for everything. Not SCOPE_THREAD, as code rows know only their process. */
    int id;             /* as in a table of that scope */
    const char *cgroup; /* for SCOPE_CGROUP, in place of the id; it must outlive the sum */
};

/* The code rows of some frames, added up. Its memory grows with the number of sites, and not with that of frames. */
struct code_sum;

/* Frames that have no count of the column's numerator are left out, as when another event was being sampled. With
 * NO_COLUMN, the first frame that has rows decides what is counted. A NULL filter passes everything. */
struct code_sum *code_sum_new(int column, const struct code_filter *filter);
void code_sum_add(struct code_sum *sum, const struct frame *frame); /* all before the first table is built */
void code_sum_free(struct code_sum *sum);                           /* NULL does nothing */
uint64_t code_sum_samples(const struct code_sum *sum);              /* that have passed the filter so far */
int code_sum_sites(struct code_sum *sum); /* on which the time to build a table depends; it takes no more frames */

/* A running total of the frames that have exact counts. Unlike a sum, it can be read and then changed again. */
struct code_run;

struct code_run *code_run_new(void);
void code_run_add(struct code_run *run, const struct frame *frame);
void code_run_remove(struct code_run *run, const struct frame *frame);                 /* the one that was added last */
struct code_sum *code_run_sum(struct code_run *run, const struct code_filter *filter); /* it takes no more frames */
void code_run_free(struct code_run *run);                                              /* NULL does nothing */

enum code_ranking { RANK_NOTHING, RANK_FUNCTIONS, RANK_LINES, RANK_DATA, CODE_RANKINGS };

extern const char *const code_ranking_names[CODE_RANKINGS]; /* as --by spells them; "" for RANK_NOTHING */

/* A function, a line or a piece of data. An object's code without symbols is one function with no name, and a
 * function's code without line numbers is one line 0. */
struct code_entry {
    /* Where most of its events were: a function's hottest line, or the function that a line was most often inlined in.
     * `process` is NULL if there were several. The pid, the CPU and the cgroup are not kept. */
    struct code_site site;
    double count;      /* of the event that it is ranked by, over the whole time */
    struct cell share; /* of the table's total, in percent */
    uint64_t samples, imprecise;
    uint64_t counts[MAX_CODE_MEASURES];
};

/* Start from {0}. It points into its sum, and must be freed first. */
struct code_table {
    enum code_ranking ranking;
    int column;                 /* that it is ranked by */
    struct code_entry *entries; /* highest count first, then by name */
    int entry_count;
    struct code_entry total;
    /* Of all the frames together. If `absent` is set there are no entries, and `plan` may be NULL. */
    struct code_method method;
    const struct plan *plan; /* the first frame's */
    int64_t wall_ms;         /* the end of the latest frame */
    int64_t tick_ns;         /* the length that was asked for the first */
    double seconds;
    struct code_terms *terms; /* private */
    struct text why_absent;   /* private */
};

/* With `function`, which may be a site of another sum, the table has only that function's lines or data. */
void code_table_build(struct code_table *table, struct code_sum *sum, enum code_ranking ranking, int column,
                      const struct code_site *function);
void code_table_free(struct code_table *table);

/* An entry's value in any column, with rates per second. Sampled values are estimates. */
struct cell code_table_cell(const struct code_table *table, const struct code_entry *entry, int column);

/* Whether the sites, which may be of different frames or sums, are in the same function, or in the same source file
 * of the same object. */
bool code_same_function(const struct code_site *a, const struct code_site *b);
bool code_same_file(const struct code_site *a, const struct code_site *b);

/* Adds the entry's name as outside text: the function, FILE:LINE without the folders, or the data. A line that has no
 * number goes by its function, and what has no name at all gets one such as "[no symbol]". */
void code_add_name(struct text *out, enum code_ranking ranking, const struct code_site *site);

/* Adds a name as text_add_clean does. One that is too wide first loses its template arguments, then its parameters,
 * then the classes and namespaces before it, and only then its end. Returns the cells used. */
int code_add_short(struct text *out, const char *outside, int width, bool ascii);

/* A path without its folders. NULL stays NULL. */
const char *code_base_name(const char *path);

/* Adds, for sampled figures, a line such as "4120 precise samples of MEM_LOAD_RETIRED.L3_MISS, 12 lost". The event's
 * name is outside text. */
void code_add_samples(struct text *out, const struct code_table *table);

/* Words to put after the number of samples if it is too small; else "". */
const char *code_too_few(const struct code_table *table);

/* The column that gives the rate of this one's numerator, such as l3_miss for l3_miss_pct; else this one. */
int code_rate_column(const struct catalog *catalog, int column);

/* What to rank by if the user has not said: the misses among these columns, else some other event of theirs, else
 * NO_COLUMN. */
int code_default_column(const struct catalog *catalog, enum origin origin, const struct column_list *columns);

#endif
