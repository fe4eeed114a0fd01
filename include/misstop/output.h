/* Printing tables: text, CSV, JSON and Prometheus. */
#ifndef MISSTOP_OUTPUT_H
#define MISSTOP_OUTPUT_H

#include <stdbool.h>

#include "misstop/baseline.h"
#include "misstop/feed.h"
#include "misstop/table.h"
#include "misstop/text.h"

struct printer;

struct format {
    const char *name; /* for --format */
    bool for_people;  /* it prints the total row, and a command may write to the same stream */
    bool lacks_marks; /* so the marks are explained on standard error */
    bool exporter;    /* each tick replaces the file of -o, and shared PMUs are printed whatever the rows are */
    bool (*begin)(struct printer *printer, const struct plan *plan, struct error *error);
    void (*print)(struct printer *printer, const struct table *table);
    void (*print_code)(struct printer *printer, const struct code_table *table);
    void (*end)(struct printer *printer); /* may be NULL; it is called even if `begin` failed */
};

extern const struct format text_format;      /* the default */
extern const struct format *const formats[]; /* ends with NULL */

/* By its name in any case; else NULL, with the nearest right name in the error. */
const struct format *format_find(const char *name, struct error *error);

struct output_settings {
    const struct format *format;
    const char *path; /* NULL or "-": standard output */
    enum scope scope;
    enum code_ranking ranking; /* unless RANK_NOTHING, it stands in for the scope, and `sort` must be a column */
    struct column_list columns;
    bool columns_named;              /* so that text keeps those that this machine lacks */
    int sort;                        /* or NO_COLUMN */
    long iterations;                 /* or 0 for no end */
    const struct baseline *baseline; /* or NULL */
    bool silent;                     /* print no table, as when standard output is a recording's or a command's */
    bool quiet;                      /* make no notes either, as a replay of these frames will */
    /* If set, the feed adds its frames to these, and one table of the whole run is printed at its end. */
    struct run_totals *totals;
    bool counts; /* that table has counts in place of rates, and elapsed_s */
};

/* Prints every frame until the feed or the iterations end, a signal comes, or the output is lost. *lost says whether
 * that was why: the reader closed the pipe, which is no error, or a write failed. */
bool output_run(struct feed *feed, const struct output_settings *settings, bool *lost, struct error *error);

#endif
