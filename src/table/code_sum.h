/* What the files that rank code share. */
#ifndef MISSTOP_TABLE_CODE_SUM_H
#define MISSTOP_TABLE_CODE_SUM_H

#include "misstop/code_table.h"

struct code_sum {
    int column;
    struct code_filter filter;
    struct plan *plan; /* held, from the first frame that was taken; or NULL */
    struct code *kind; /* no rows, and the method of that frame */
    struct code_builder *builder;
    struct code *code; /* in place of the builder, once it has been read */
    char *partial, *absent;
    unsigned marks;
    uint64_t samples, lost, throttled;
    int64_t wall_ms, tick_ns;
    double seconds;
};

bool code_filter_passes(const struct code_filter *filter, const struct code_site *site, const struct machine *machine);
bool code_same_measures(const struct code_method *a, const struct code_method *b);

/* The rows, with the method of all the frames together. Nothing can be added afterwards. */
const struct code *code_sum_read(struct code_sum *sum);

/* How each column is worked out from a row's counts. */
struct code_terms *code_terms_new(const struct catalog *catalog, const struct code_method *method);

/* Adds why counts made by this method do not give the column's numerator, and returns whether that is so. */
bool code_lacks(const struct catalog *catalog, const struct code_method *method, int column, struct text *reason);

/* The count of a column's numerator, which must not be lacking. */
double code_terms_count(const struct code_terms *terms, int column, const uint64_t *counts);

/* The marks that every value of the table has. */
unsigned code_table_marks(const struct code_table *table);

#endif
