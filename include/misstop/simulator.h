/* A source that reads a command's cache behaviour from Valgrind's callgrind. */
#ifndef MISSTOP_SIMULATOR_H
#define MISSTOP_SIMULATOR_H

#include "misstop/source.h"

struct cache_sizes {
    uint64_t l1d, last_level; /* in bytes */
};

/* Reads two sizes such as 32K,8M. */
bool simulator_parse_sizes(const char *text, struct cache_sizes *sizes, struct error *error);

/* This machine's, or common ones where those are unknown. */
struct cache_sizes simulator_usual_sizes(const struct machine *machine);

/* Fails, with what to install, if Valgrind is missing. The source's machine has the nearest sizes that can be
 * simulated. */
struct source *source_open_simulator(const struct machine *machine, struct cache_sizes sizes, char *const *command,
                                     struct error *error);

/* The command line that runs the command under the simulator; the source keeps it. */
char *const *simulator_command(struct source *source);

/* The process that will run that command line. Call it before the sampler is made. */
void simulator_attach(struct source *source, int pid);

/* The process has exited, and is not yet reaped: the next reads give the final totals. Any thread may call it. */
void simulator_exited(struct source *source);

/* Once the sampler has stopped: lines for the user, on Valgrind's failures and on what went uncounted; or NULL.
 * The source keeps them. Destroying it removes its temporary folder, so do that on every way out. */
const char *simulator_remarks(struct source *source);

/* The profile of what the simulator can count. */
extern const struct embedded embedded_callgrind[];

#endif
