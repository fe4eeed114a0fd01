/* All that a run could show: a profile for each kind of core, and the columns, the user's own included. */
#ifndef MISSTOP_CATALOG_H
#define MISSTOP_CATALOG_H

#include <stdatomic.h>

#include "misstop/column.h"
#include "misstop/machine.h"
#include "misstop/profile.h"

/* Immutable once a plan holds it. */
struct catalog {
    atomic_int references;
    struct profile *profiles[MAX_KINDS]; /* by the machine's kinds; owned */
    int kind_count;
    struct column columns[MAX_COLUMNS];
    int column_count;
};

/* Takes the profiles over, even on failure, and adds the columns that they define. */
struct catalog *catalog_new(struct profile *const *profiles, int kind_count, struct error *error);
struct catalog *catalog_hold(struct catalog *catalog);
void catalog_release(struct catalog *catalog);

/* By name, in any case; else NO_COLUMN and the nearest spelling. */
int catalog_find_column(const struct catalog *catalog, const char *name, struct error *error);

/* Adds the columns of a comma-separated list to `list`. */
bool catalog_parse_columns(const struct catalog *catalog, const char *names, struct column_list *list,
                           struct error *error);

struct bits catalog_all_columns(const struct catalog *catalog);

/* Those of the memory controllers, and perhaps ram_fill_bytes. */
struct bits catalog_bandwidth_columns(bool with_fills);

/* The always-on columns and the main columns of these COLUMN_GROUP_BITs, whether or not this machine has them. */
struct bits catalog_main_columns(const struct catalog *catalog, unsigned column_group_bits);

/* Whether some kind of core has only a proxy for the column that can be far too low. People see it only on request. */
bool catalog_is_lower_bound(const struct catalog *catalog, int column);

/* Why a kind of core lacks a column, whatever is planned; NULL if it has it. */
const char *catalog_lacks(const struct catalog *catalog, int kind, int column);

#endif
