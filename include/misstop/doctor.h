/* Finds out what can be counted on this machine, and why the rest cannot. */
#ifndef MISSTOP_DOCTOR_H
#define MISSTOP_DOCTOR_H

#include <stdbool.h>

#include "misstop/catalog.h"
#include "misstop/source.h"
#include "misstop/text.h"

/* Prints the report on standard output and returns the exit status. The last line is "verdict: WORD". */
int doctor_run(struct source *source, struct catalog *catalog, enum mux mux);

/* Why nothing can be counted, and what does work. The texts are lines that end in a newline. Start from {0}. */
struct obstacle {
    struct text cause, remedy;
    bool has_simulator;    /* this system has --simulate, if Valgrind is installed */
    bool counts_os;        /* the same run would work with -g os */
    bool counts_own_tasks; /* the user's own commands can be counted, though whole CPUs cannot */
};

/* The short form, for a run that can count none of the `wanted` columns: sets the cause, the remedy and what would
 * work, with status 3. False if the machine is not at fault, as when its profile simply lacks the column.
 * It tries the counters, so free any sampler first. It also fills `obstacle` unless that is NULL. */
bool doctor_diagnose(struct source *source, struct catalog *catalog, struct bits wanted, struct obstacle *obstacle,
                     struct error *error);

/* Checks the profile against workloads of known behaviour, on each kind of core. The source must be the native one.
 * Returns the exit status. */
int selftest_run(struct source *source, struct catalog *catalog);

#endif
