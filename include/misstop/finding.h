/* The one CPU that stands out most, and a sentence about it. Pure. */
#ifndef MISSTOP_FINDING_H
#define MISSTOP_FINDING_H

#include "misstop/table.h"

/* In order of importance. */
enum finding_kind { FINDING_NONE, FINDING_FILLS, FINDING_STALLS, FINDING_KIND_COUNT };

struct finding {
    enum finding_kind kind;
    int cpu;
};

/* The table is of SCOPE_CPU, with the verdict's columns. `previous` is kept on easier terms than a new finding must
 * meet, so that a value near a limit, or two CPUs that are alike, do not change the answer at each tick. */
struct finding finding_of(const struct table *cpus, struct finding previous);

/* Whether the CPU stands out on those easier terms, although another may stand out more. */
bool finding_holds(const struct table *cpus, struct finding finding);

/* Whether the table has the value that the sentence needs. */
bool finding_has_value(const struct table *cpus, struct finding finding);

/* The CPU that loses the largest share of the tick to memory; NOWHERE if none loses a tenth, or if the load is even.
 * `previous` is kept while it is within 10% of that, so that CPUs which are alike do not take turns. */
int finding_most_stalled(const struct table *cpus, int previous);

/* Adds the sentence, with this table's values. It is ASCII, and fits in 66 columns as a rule. */
void finding_describe(const struct table *cpus, struct finding finding, struct text *out);

#endif
