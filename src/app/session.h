/* What both runs and reports start from: a source of counts, and the catalog of columns for its machine. */
#ifndef MISSTOP_APP_SESSION_H
#define MISSTOP_APP_SESSION_H

#include "misstop/source.h"
#include "options.h"

struct session {
    struct source *source;
    struct catalog *catalog;
    bool present;                   /* the profiles are those of this machine's CPUs */
    struct machine *absent_machine; /* of one CPU, in a report about a CPU that is not present; else NULL */
    struct text warnings;           /* about the user's profiles, a line each; they have been reported */
};

/* The machine's own counters or the demo, as the options say, with no catalog yet. */
bool session_open_whole(struct session *session, const struct options *options, enum mode mode, struct error *error);

/* Loads a profile for each of the source's kinds of core, and adds the user's events. */
bool session_load_catalog(struct session *session, const struct options *options, struct error *error);

/* Opens the source and loads the catalog for a report, which may be about a CPU that is not present. */
bool session_open_for_report(struct session *session, const struct options *options, struct error *error);

/* Who rotates the groups: the user's choice, or else the default for this machine. */
enum mux session_mux(const struct session *session, const struct options *options);

/* Plans every column from the profiles alone, without opening a counter. */
struct plan *session_plan_unopened(const struct session *session, const struct options *options);

/* The same for the simulator, without starting it. NULL on failure. */
struct plan *session_plan_simulator(struct error *error);

void session_close(struct session *session);

#endif
