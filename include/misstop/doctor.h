/* Finds out what can be counted on this machine, and why the rest cannot. */
#ifndef MISSTOP_DOCTOR_H
#define MISSTOP_DOCTOR_H

#include <stdbool.h>

#include "misstop/catalog.h"
#include "misstop/source.h"

/* Prints the report on standard output and returns the exit status. The last line is "verdict: WORD". */
int doctor_run(struct source *source, struct catalog *catalog, enum mux mux);

/* The short form, for a run that can count none of the `wanted` columns: sets the cause, the remedy and what would
 * work, with status 3. False if the machine is not at fault, as when its profile simply lacks the column.
 * It tries the counters, so free any sampler first. */
bool doctor_diagnose(struct source *source, struct catalog *catalog, struct bits wanted, struct error *error);

/* Checks the profile against workloads of known behaviour, on each kind of core. The source must be the native one.
 * Returns the exit status. */
int selftest_run(struct source *source, struct catalog *catalog);

#endif
