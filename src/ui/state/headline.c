#include "headline.h"

#include <math.h>

#include "misstop/integers.h"

/* A finding must hold for this many more ticks, so that a brief burst does not flash past. */
enum { TICKS_TO_CONFIRM = 2 };

static void raise_scale(struct headline *headline, const struct history *history)
{
    struct table sockets = {0};
    for (int64_t number = history->first; number < history->end; number++) {
        if (number < headline->seen_end)
            continue;
        table_build(&sockets, history_at(history, number), SCOPE_SOCKET, bits_of(COL_DRAM_BYTES));
        const struct cell *total = &sockets.total.cells[COL_DRAM_BYTES];
        headline->highest_of_socket = fmax(headline->highest_of_socket, table_highest(&sockets, COL_DRAM_BYTES));
        headline->highest_of_all = fmax(headline->highest_of_all, total->status == STATUS_OK ? total->value : 0);
    }
    headline->seen_end = history->end;
    table_free(&sockets);
}

void headline_update(struct headline *headline, const struct history *history, const struct table *cpus)
{
    if (!plan_lacks(history->shown->plan, COL_DRAM_BYTES))
        raise_scale(headline, history);
    struct finding before = headline->finding;
    headline->finding = finding_of(cpus, before);
    /* The first screen does not wait, and nor does a tick that the user has stopped at. */
    if (!headline->judged_end || history->paused || history->ended)
        headline->ticks_to_wait = 0;
    else if (before.kind == FINDING_NONE || before.cpu != headline->finding.cpu)
        headline->ticks_to_wait = TICKS_TO_CONFIRM;
    else if (headline->judged_end != history->shown_number + 1)
        headline->ticks_to_wait = greater(headline->ticks_to_wait - 1, 0);
    headline->judged_end = history->shown_number + 1;
}
