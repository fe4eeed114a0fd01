/* Reads the costs by function and line from the body of one of callgrind's output files. It does no I/O. */
#ifndef MISSTOP_SOURCE_CALLGRIND_LINE_COSTS_H
#define MISSTOP_SOURCE_CALLGRIND_LINE_COSTS_H

#include "misstop/code.h"

struct line_costs;

struct line_costs *line_costs_new(void);

/* Takes in a file's next line, with its newline. Line numbers must be absolute, as with --compress-pos=no. */
void line_costs_read(struct line_costs *reader, const char *line);

/* Frees the reader. The rows have a count for each `enum cost`, and no task. */
struct code *line_costs_finish(struct line_costs *reader);

#endif
