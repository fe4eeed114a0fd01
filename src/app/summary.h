/* The summary that is printed when a command has ended. */
#ifndef MISSTOP_APP_SUMMARY_H
#define MISSTOP_APP_SUMMARY_H

#include "misstop/baseline.h"
#include "misstop/text.h"

struct summary {
    struct run_totals *totals;       /* of at least one frame */
    const struct baseline *baseline; /* or NULL */
    char *const *command;
    struct bits asked; /* the columns that the user asked for, beyond the default ones */
    int sort;          /* or NO_COLUMN */
};

/* Adds the columns that a summary needs, if `columns` holds the default cache columns. */
struct bits summary_columns(struct bits columns);

void summary_describe(const struct summary *summary, struct text *out);

/* Then the functions with the most of the sorted column's event, or else the most L1D misses. */
void summary_describe_code(const struct summary *summary, struct text *out);

/* The functions whose count of the column's event rose or fell most from the baseline's, if both runs have counts. */
void summary_describe_changed_code(const struct summary *summary, int column, bool rose, struct text *out);

enum { SUMMARY_COUNT_WIDTH = 16 };

/* Adds a count as 1,234,567, after the sign of its marks. */
void summary_add_count(struct text *text, double count, unsigned marks);

#endif
