/* The rules of --fail-if. */
#ifndef MISSTOP_APP_RULES_H
#define MISSTOP_APP_RULES_H

#include "summary.h"

enum limit_type { LIMIT_VALUE, LIMIT_PERCENT, LIMIT_POINTS }; /* the last two are changes from the baseline */

struct rule {
    const char *text;
    int column; /* NO_COLUMN for elapsed_s */
    bool above; /* it is broken above the limit, and not below */
    enum limit_type type;
    double limit;
};

/* Start from {0}, and free `items`. */
struct rules {
    struct rule *items;
    int count;
    struct bits columns;
};

/* The rules point into `texts`. */
bool rules_parse(struct rules *rules, const struct names *texts, const struct catalog *catalog, bool has_baseline,
                 struct error *error);

/* Reports on each rule, and returns the exit status. One that cannot be judged wins over one that is broken. */
int rules_judge(const struct rules *rules, const struct summary *summary);

#endif
