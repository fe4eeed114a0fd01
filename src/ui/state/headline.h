/* What the lines under the header remember from tick to tick: the finding, and the scale of the RAM meters. */
#ifndef MISSTOP_UI_STATE_HEADLINE_H
#define MISSTOP_UI_STATE_HEADLINE_H

#include "history.h"
#include "misstop/finding.h"

/* Start from {0}. */
struct headline {
    struct finding finding, candidate; /* the one that is shown, and the one that may take its place */
    int ticks_failed, ticks_held;      /* in a row, by the first and by the second */
    int most_stalled;                  /* a CPU or NOWHERE, once `judged_end` is set */
    int64_t judged_end, seen_end;      /* one more than the number of the frame last judged, and last looked at */
    double highest_of_socket, highest_of_all; /* DRAM bytes a second */
};

/* `cpus` is the table of the frame that is shown. */
void headline_update(struct headline *headline, const struct history *history, const struct table *cpus);

static inline bool headline_has_finding(const struct headline *headline)
{
    return headline->finding.kind != FINDING_NONE;
}

#endif
