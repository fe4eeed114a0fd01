/* Judges a row of a table: names what holds it up, and says which of its numbers cost time. */
#ifndef MISSTOP_VERDICT_H
#define MISSTOP_VERDICT_H

#include <stdbool.h>

#include "misstop/table.h"

/* In rising order of concern, which is the order in which the column sorts. */
enum verdict_kind {
    VERDICT_NONE, /* what was measured supports no verdict */
    VERDICT_OFFLINE,
    VERDICT_ISOLATED,
    VERDICT_IDLE,
    VERDICT_COMPUTE,
    VERDICT_MIXED,
    VERDICT_L1,
    VERDICT_L2,
    VERDICT_L3,
    VERDICT_DRAM,
    VERDICT_MEMORY,
    VERDICT_STORE,
    VERDICT_SHARING,
    VERDICT_STREAMING,
    VERDICT_COUNT
};

struct verdict {
    enum verdict_kind kind;
    bool estimate;
    double share; /* of cycles, in per cent, that its cause takes; it may be inferred, so it is never shown */
};

struct verdict_info {
    const char *word, *estimated_word;
    const char *rule; /* the condition, as the help states it; or NULL */
};

/* One CPU that fills this many GB a second from RAM is a heavy user of it. */
#define HEAVY_FILLS_GB 2

enum { VERDICT_WIDTH = 12, BOUND_LEVELS = 4 };

extern const struct verdict_info verdicts[VERDICT_COUNT];

/* The exclusive shares of stalled cycles, from L1 to DRAM. */
extern const int bound_columns[BOUND_LEVELS];

/* Those and the share of stores. Their terms must be planned into one group each. */
struct bits verdict_stall_columns(void);

/* The columns that verdicts are worked out from. Any of them may be absent. */
struct bits verdict_columns(void);

/* Those that tell a stream. Counting ram_fill_bytes and the misses of the last level gives them all. */
struct bits streaming_columns(void);

/* If the columns include COL_VERDICT, these add the ones that a table must evaluate for it, or that a plan must count.
 */
struct bits verdict_add_evaluated(struct bits columns);
struct bits verdict_add_counted(struct bits columns, const struct catalog *catalog);

bool row_is_idle(const struct table_row *row, enum scope scope);
bool row_is_prefetched(const struct table_row *row); /* most of its fills from RAM are no demand miss's or store's */
struct verdict verdict_of(const struct table_row *row, enum scope scope);

/* The cell of COL_VERDICT, from the row's other cells. Its value only orders rows, and is never shown. */
struct cell verdict_cell(const struct table_row *row, enum scope scope);
const char *verdict_cell_word(const struct cell *cell); /* with its ~; the status must be OK */

/* The column of the events that the row's verdict blames: a wait for L2 hits is caused by L1D misses, and so on.
 * NO_COLUMN if it blames none. */
int verdict_blamed_column(const struct table_row *row, enum scope scope);

enum cost { COST_LOW, COST_NOTABLE, COST_HIGH };

/* COST_LOW unless the row's COL_VERDICT blames the column's level. Otherwise it says how much time that takes. */
enum cost column_cost(const struct table_row *row, int column);

/* 1 if more of a column is better, -1 if less is, 0 if it is neither. */
int column_merit(int column);

#endif
