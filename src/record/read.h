/* Turns a recording's parsed JSON back into structures. Each call returns a reference, or NULL if the check failed. */
#ifndef MISSTOP_RECORD_READ_H
#define MISSTOP_RECORD_READ_H

#include "fields.h"
#include "misstop/frame.h"
#include "misstop/settings.h"

struct machine *read_machine(struct field from);
struct catalog *read_catalog(struct field from, const struct machine *machine);
struct plan *read_plan(struct field from, struct machine *machine, struct catalog *catalog);

/* Each row later takes a cell for every column, so this bounds what a short line can make the reader allocate. */
enum { MAX_ROWS = 1 << 18 };

/* Takes over `scanned`, which is NULL or has the rows that scan_rows took out of the line. */
struct frame *read_frame(struct field from, struct plan *plan, struct frame *scanned);

/* Returns an unfinished frame with the rows of a tick's line, and adds the line without them to `rest`. Returns NULL if
 * the rows are not in the usual form. */
struct frame *scan_rows(const char *line, size_t length, struct plan *plan, struct text *rest);

/* NULL if the field is missing. The caller frees it even if the check failed. */
struct code *read_code_rows(struct field from);

/* Fills in what `settings` has not chosen. */
void read_selection(struct field from, const struct catalog *catalog, struct settings *settings);

/* The end of the year 9999. */
#define MAX_WALL_MS INT64_C(253402300799999)

#endif
