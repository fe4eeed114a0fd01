/* Printing tables: text, CSV, JSON and Prometheus. */
#ifndef MISSTOP_OUTPUT_H
#define MISSTOP_OUTPUT_H

#include <stdbool.h>

#include "misstop/baseline.h"
#include "misstop/feed.h"
#include "misstop/table.h"
#include "misstop/text.h"

enum format { FORMAT_TEXT, FORMAT_CSV, FORMAT_JSON, FORMAT_PROMETHEUS, FORMAT_COUNT };

extern const char *const format_names[FORMAT_COUNT];

struct output_settings {
    enum format format;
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
