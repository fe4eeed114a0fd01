/* The running totals behind Prometheus counters, kept for each row from one tick to the next. */
#ifndef MISSTOP_OUTPUT_SERIES_H
#define MISSTOP_OUTPUT_SERIES_H

#include <stdbool.h>

#include "misstop/code_table.h"
#include "misstop/idmap.h"
#include "misstop/table.h"

struct tally {
    double sum;   /* of every tick's amount, negative ones too */
    double shown; /* the highest that the sum has been */
    bool present; /* the row's last tick had a value */
};

struct series {
    int id;
    char *labels; /* each after a comma */
    struct tally *tallies;
    double missed_s;
    double idle_s; /* since the row was last in a table */
    bool is_other; /* it adds up the tasks that have no series of their own */

    /* Of the last tick. */
    int rows;
    bool missed;
    double coverage;     /* from 0 to 1; negative if unknown */
    const char *verdict; /* or NULL */
    int cpus, watched_cpus;
};

/* Start with only `tally_count` set. */
struct series_set {
    int tally_count;
    struct series *items; /* by id, then by labels */
    int count;
    struct idmap waiting;  /* the last tick's tasks that have no series */
    double *waiting_cpu_s; /* for each, its CPU time since it last missed a tick */
};

/* Gives series to as many of a table's tasks as there is room for. The table must have COL_BUSY_PCT. */
void series_admit_tasks(struct series_set *set, const struct table *table);

/* The row's series, made if need be; for a task that was not admitted, the one for all others. The pointer lasts until
 * the next call. */
struct series *series_of_row(struct series_set *set, const struct table *table, const struct table_row *row);

/* The series of a function or a line. One that has none yet gets one if its share is large enough and there is room,
 * and is otherwise added to the series for all others. The pointer lasts until the next call. */
struct series *series_of_code(struct series_set *set, const struct code_table *table, const struct code_entry *entry);

/* Lets a tick pass, and forgets the series whose rows have been missing for longer than `keep_s`. */
void series_age(struct series_set *set, double seconds, double keep_s);

/* Makes every counter absent until it is next added to. */
void series_hide(struct series_set *set);
void series_free(struct series_set *set);

/* A counter must never fall, so a negative amount is carried forward and set against later ones. */
void tally_add(struct tally *tally, double amount);

/* Adds ,NAME="VALUE". */
void label_add(struct text *labels, const char *name, const char *outside);

#endif
