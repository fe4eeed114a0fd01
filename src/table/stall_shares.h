/* Works out which level of the memory hierarchy a row's cycles wait for. */
#ifndef MISSTOP_TABLE_STALL_SHARES_H
#define MISSTOP_TABLE_STALL_SHARES_H

#include "misstop/verdict.h"

enum { LEVEL_L1, LEVEL_L2, LEVEL_L3, LEVEL_DRAM, LEVEL_UNKNOWN, LEVEL_COUNT };

/* In per cent of cycles. The shares that are inferred serve to rank the levels, and must not be shown as numbers. */
struct stall_shares {
    double of_level[LEVEL_COUNT];
    bool estimated[LEVEL_COUNT];
    double loads;       /* the wait for all levels; NAN if nothing tells it */
    bool loads_counted; /* an event counts that wait; otherwise `loads` is only the most that it can be */
    bool loads_estimated;
};

struct stall_shares stall_shares_of(const struct table_row *row);

/* The cell, or NULL if it has no value, too few events or an impossible value. */
const struct cell *reliable_cell(const struct table_row *row, int column);

/* Whether a verdict that rests on the cell is an estimate. */
static inline bool is_inexact(const struct cell *cell)
{
    return cell->marks & (MARK_ESTIMATE | MARK_PROXY | MARK_UNSTEADY | MARK_PARTIAL);
}

#endif
