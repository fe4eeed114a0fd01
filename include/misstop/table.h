/* Frames to rows of values: evaluate, roll up, sort. Pure. */
#ifndef MISSTOP_TABLE_H
#define MISSTOP_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "misstop/frame.h"

enum scope {
    SCOPE_CPU,
    SCOPE_CORE,
    SCOPE_L3,
    SCOPE_NODE,
    SCOPE_SOCKET,
    SCOPE_ALL,
    SCOPE_PROCESS,
    SCOPE_THREAD,
    SCOPE_CGROUP,
    SCOPE_COUNT
};

extern const char *const scope_names[SCOPE_COUNT]; /* as --by spells them */

static inline bool scope_of_tasks(enum scope scope)
{
    return scope >= SCOPE_PROCESS;
}

/* The smallest scope whose rows can hold a whole owner. A column of that owner has no value on smaller rows. */
static inline enum scope scope_of_owner(enum owner owner)
{
    return owner == OWNER_L3 ? SCOPE_L3 : owner == OWNER_SOCKET ? SCOPE_SOCKET : SCOPE_CPU;
}

/* The id of a CPU's row in a scope that is not of tasks. NOWHERE: it has no L3, or its place is unknown. */
int scope_id(enum scope scope, const struct cpu *cpu);

struct cell {
    enum status status;
    unsigned marks;
    double value; /* only if the status is OK; then finite, and never negative */
    /* The sums behind it, per second, if OK or UNDEFINED; `numerator` is not yet clamped. A rate has no denominator,
     * and its `denominator` is what it would be with nothing subtracted, by which a negative difference is judged. */
    double numerator, denominator;
    const char *reason; /* why it is absent, or why it is marked partial; lives as long as the frame */
};

#define UNATTRIBUTED_NAME "[unattributed]"

struct table_row {
    int id;              /* for a cgroup, a hash of its path; UNATTRIBUTED for what no task was charged with */
    int kind;            /* NOWHERE if its members are of several */
    int members;         /* online CPUs, or threads */
    int unwatched;       /* the isolated CPUs among them, which its values leave out */
    enum status status;  /* OK; or OFFLINE or ISOLATED, if all of its CPUs are */
    int pid;             /* of a thread or a process */
    const char *command; /* outside text: the name of a thread or a process; else NULL */
    const char *cgroup;  /* outside text; or NULL */
    struct cell *cells;  /* by column; those that were not asked for are OFF */
};

/* Start from {0}. Building again reuses its memory. */
struct table {
    struct frame *frame; /* held */
    enum scope scope;
    struct bits columns;
    struct table_row *rows;
    int row_count;
    struct table_row total;
    struct cell *cells;
    size_t cell_room;
};

/* Rows are in order of id. A scope of CPUs has none if the frame has only tasks, and the other way round. */
void table_build(struct table *table, struct frame *frame, enum scope scope, struct bits columns);

/* The same with the frame, columns and total of a table from table_build, which may be this one. */
void table_build_beside(struct table *table, const struct table *other, enum scope scope);

/* The same for a scope of tasks, with only what they did on one CPU. */
void table_build_on_cpu(struct table *table, struct frame *frame, enum scope scope, struct bits columns, int cpu);
void table_free(struct table *table);

/* Highest first, unless inverted; NO_COLUMN is by rising id, or for cgroups by path. In either direction, rows with
 * too few events to judge come after the others, and rows with no value last. Ties go as with NO_COLUMN. */
void table_sort(struct table *table, int column, bool inverted);

const struct table_row *table_find(const struct table *table, int id); /* or NULL */
/* The highest value on any row that has enough events to judge by; or NAN. */
double table_highest(const struct table *table, int column);

/* The first of the row's values in these columns that has the mark; or NULL. */
const struct cell *table_marked_cell(const struct table_row *row, struct bits columns, enum mark mark);
/* Why the row's values in these columns are partial; NULL if none is. */
const char *table_partial_reason(const struct table_row *row, struct bits columns);

/* One cell without a table, for graphs over many frames. Quick for SCOPE_CPU; other scopes visit each row. */
struct cell table_cell(struct frame *frame, enum scope scope, int id, int column);

/* Sets the value, status and marks of a cell from its sums. */
void cell_settle(struct cell *cell, const struct column *column, double seconds);
/* A share that was worked out from other cells, clamped and marked as a column's would be. */
struct cell cell_of_share(double percent, unsigned marks);

#endif
