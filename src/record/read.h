/* Turns a recording's parsed JSON back into structures. Each call returns a reference, or NULL if the check failed. */
#ifndef MISSTOP_RECORD_READ_H
#define MISSTOP_RECORD_READ_H

#include "fields.h"
#include "misstop/frame.h"
#include "misstop/settings.h"

struct machine *read_machine(struct field from);
struct catalog *read_catalog(struct field from, const struct machine *machine);
struct plan *read_plan(struct field from, struct machine *machine, struct catalog *catalog);
struct frame *read_frame(struct field from, struct plan *plan);

/* NULL if the field is missing. The caller frees it even if the check failed. */
struct code *read_code_rows(struct field from);

/* Fills in what `settings` has not chosen. */
void read_selection(struct field from, const struct catalog *catalog, struct settings *settings);

/* The end of the year 9999. */
#define MAX_WALL_MS INT64_C(253402300799999)

#endif
