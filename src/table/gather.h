/* Which of a frame's rows make up each row of a table. */
#ifndef MISSTOP_TABLE_GATHER_H
#define MISSTOP_TABLE_GATHER_H

#include "evaluate.h"

/* A frame's rows in order of the table row that they belong to. */
struct gathering {
    struct frame *frame;
    enum scope scope;
    const struct row **rows, **shared_rows[OWNER_COUNT];
    int *ids;
    int count;
    struct frame *sums; /* scratch rows for adding up tasks; or NULL */
    const struct row *summed[MAX_KINDS];
};

/* With `cpu` other than NOWHERE, only what tasks did there. */
void gathering_start(struct gathering *gathering, struct frame *frame, enum scope scope, int cpu);
void gathering_free(struct gathering *gathering);

/* The end of the run of rows with the same id that starts at `first`. */
int gathering_run_end(const struct gathering *gathering, int first);

/* Gives a table that has its frame so many rows, with cells that are not yet set. */
void table_make_room(struct table *table, int row_count);

/* Lasts until the next call. */
struct members gathering_members(struct gathering *gathering, int first, int end);

#endif
