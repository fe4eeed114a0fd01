/* A command's totals over its whole run. */
#ifndef MISSTOP_APP_SUMMARY_H
#define MISSTOP_APP_SUMMARY_H

#include "misstop/baseline.h"
#include "misstop/cpulist.h"
#include "misstop/file.h"
#include "misstop/table.h"
#include "misstop/text.h"

/* Start from {0}. */
struct summary {
    /* The raw counts since the plan last changed, in a row for each kind of core. They are scaled once, at the end
     * of the period, because a group that did not run in one tick has run in others. */
    struct frame *period;
    struct table table;              /* of the last period that was folded in */
    struct cell totals[MAX_COLUMNS]; /* their sums are whole counts, not rates */
    double seconds;
    int periods;
    int64_t first_ms, last_ms;
    enum status missing;             /* of a CPU that could not be counted; or OK */
    struct names partial;            /* the reasons why part of the work is known to be missing */
    struct cpulist online, isolated; /* the CPUs that had rows, and those of them that were left out */
    struct bits ever_counted;        /* columns that were counted in some period */
    double undersampled_s;           /* seconds in which some multiplexed group ran too briefly */
    struct code_sum *code;           /* of a simulated run; else NULL */
};

/* Adds the columns that a summary needs, if `columns` holds the default cache columns. */
struct bits summary_columns(struct bits columns);

void summary_add(struct summary *summary, const struct frame *frame);

/* Works out the final totals. Returns false if no frame was added. */
bool summary_finish(struct summary *summary);

/* After summary_finish. The baseline may be NULL. */
void summary_describe(const struct summary *summary, char *const *command, const struct baseline *baseline,
                      struct text *out);

/* Then the functions with the most of the sorted column's event, or else the most L1D misses. */
void summary_describe_code(const struct summary *summary, int sort, const struct baseline *baseline, struct text *out);

enum { SUMMARY_COUNT_WIDTH = 16 };

/* Adds a count as 1,234,567, after the sign of its marks. */
void summary_add_count(struct text *text, double count, unsigned marks);

void summary_free(struct summary *summary);

#endif
