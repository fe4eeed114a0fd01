/* Judges a row of a table: names what holds it up, and says which of its numbers cost time. */
#ifndef MISSTOP_VERDICT_H
#define MISSTOP_VERDICT_H

#include <stdbool.h>

#include "misstop/table.h"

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
    VERDICT_SHARING,
    VERDICT_STREAMING,
    VERDICT_COUNT
};

struct verdict {
    enum verdict_kind kind;
    bool estimate;
};

struct verdict_info {
    const char *word;
    const char *rule; /* the condition, as the help states it; or NULL */
};

/* One CPU that fills this many GB a second from RAM is a heavy user of it. */
#define HEAVY_FILLS_GB 2

enum { VERDICT_WIDTH = 12, BOUND_LEVELS = 4 };

extern const struct verdict_info verdicts[VERDICT_COUNT];

/* The exclusive shares of stalled cycles, from L1 to DRAM. */
extern const int bound_columns[BOUND_LEVELS];

/* The columns that verdicts and costs are worked out from. Any of them may be absent. */
struct bits verdict_columns(void);

/* Those that tell a stream. Counting ram_fill_bytes and the misses of the last level gives them all. */
struct bits streaming_columns(void);

bool row_is_idle(const struct table_row *row, enum scope scope);
bool row_is_prefetched(const struct table_row *row); /* most of its fills from RAM are no demand miss's */
struct verdict verdict_of(const struct table_row *row, enum scope scope);

/* The column of the events that the row's verdict blames: a wait for L2 hits is caused by L1D misses, and so on.
 * NO_COLUMN if it blames none. */
int verdict_blamed_column(const struct table_row *row, enum scope scope);

enum cost { COST_LOW, COST_NOTABLE, COST_HIGH };

/* How much of this row's time goes to the events that a column counts. It is COST_LOW if that is unknown. */
enum cost column_cost(const struct table_row *row, int column);

/* 1 if more of a column is better, -1 if less is, 0 if it is neither. */
int column_merit(int column);

#endif
