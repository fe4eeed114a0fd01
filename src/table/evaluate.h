/* Adds up a frame's rows into the cells of one row of a table. */
#ifndef MISSTOP_TABLE_EVALUATE_H
#define MISSTOP_TABLE_EVALUATE_H

#include "misstop/table.h"

/* The rows of the L3s, or of the sockets, that lie wholly within a table row. */
struct shared_members {
    const struct row *const *rows;
    int count;
    bool cover_all_cpus;  /* every online CPU of the table row belongs to one of them */
    bool cover_no_others; /* and every CPU that belongs to one of them is in the table row */
    bool complete;        /* none is missing, not even one whose CPUs are all offline or left out */
    bool lost;            /* one was being counted on a CPU that went offline */
    bool unwatched;       /* one has only isolated CPUs, so it is not counted */
    bool see_isolated;    /* one counts the work of an isolated CPU too */
};

/* What a table row is made of. */
struct members {
    const struct row *const *rows; /* of CPUs, or of tasks with one for each kind of core */
    int count;
    struct shared_members shared[OWNER_COUNT];
};

struct cell evaluate_cell(const struct frame *frame, const struct members *members, int column);

/* Sets all of a table row but its id and names. */
void evaluate_row(const struct frame *frame, const struct members *members, struct bits columns, struct table_row *row);

/* What rounding leaves of the difference of two equal rates, as a share of either. */
#define RESIDUE 1e-12

/* A ratio over fewer events than this in a tick swings too widely to rank by. */
#define FEW_EVENTS 1000

/* The reason of a part in UNIT_NS whose row's clock speed is unknown. Such a part keeps its denominator. */
extern const char no_clock[];

/* The first reason stays. NULL stands for the status's usual one. */
void cell_set_absent(struct cell *cell, enum status status, const char *reason);

/* What one row of a frame adds to a column's sums: the terms whose events have the row's owner. */
struct cell row_part(const struct frame *frame, const struct row *row, int column);

#endif
