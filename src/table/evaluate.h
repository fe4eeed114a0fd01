/* The sums behind one cell, gathered row by row. */
#ifndef MISSTOP_TABLE_EVALUATE_H
#define MISSTOP_TABLE_EVALUATE_H

#include "misstop/table.h"

/* What a table row is made of. */
struct members {
    const struct row *const *rows; /* of CPUs, or of tasks with one for each kind of core */
    int count;
    const struct row *const *caches; /* the L3s that lie wholly within it */
    int cache_count;
    bool holds_caches;    /* every L3 of its CPUs is among those */
    bool whole_caches;    /* and every CPU of those L3s is among its own */
    bool lost_cache;      /* one of its L3s was being counted on a CPU that went offline */
    bool unwatched_cache; /* all CPUs of one of their caches are isolated, so it is not counted */
    bool isolated_sharer; /* one of their caches counts the work of an isolated CPU too */
};

struct cell evaluate_cell(const struct frame *frame, const struct members *members, int column);

/* Sets all of a table row but its id and names. */
void evaluate_row(const struct frame *frame, const struct members *members, struct bits columns, struct table_row *row);

#endif
