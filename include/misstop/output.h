/* Printing tables: text, CSV, JSON and Prometheus. */
#ifndef MISSTOP_OUTPUT_H
#define MISSTOP_OUTPUT_H

#include <stdbool.h>

#include "misstop/baseline.h"
#include "misstop/feed.h"
#include "misstop/table.h"
#include "misstop/text.h"

struct printer_ops;

struct format {
    const char *name; /* for --format */
    const struct printer_ops *ops;
    bool for_people;  /* it prints the total row, and a command may write to the same stream */
    bool lacks_marks; /* so the marks are explained on standard error */
    bool exporter;    /* each tick replaces the file of -o, and shared PMUs are printed whatever the rows are */
};

/* The first is the default. A NULL name ends the table. */
extern const struct format formats[];

/* By its name in any case; else NULL, with the nearest right name in the error. */
const struct format *format_find(const char *name, struct error *error);

struct output_settings {
    const struct format *format;
    const char *path; /* NULL or "-": standard output */
    enum scope scope;
    struct column_list columns;
    bool columns_named;              /* so that text keeps those that this machine lacks */
    int sort;                        /* or NO_COLUMN */
    long iterations;                 /* or 0 for no end */
    const struct baseline *baseline; /* or NULL */
    bool silent;                     /* print no table, as when standard output is a recording's or a command's */
};

/* Prints every frame until the feed or the iterations end, a signal comes, or the output is lost. *lost says whether
 * that was why: the reader closed the pipe, which is no error, or a write failed. */
bool output_run(struct feed *feed, const struct output_settings *settings, bool *lost, struct error *error);

#endif
