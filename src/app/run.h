/* One run that shows frames, live or replayed. */
#ifndef MISSTOP_APP_RUN_H
#define MISSTOP_APP_RUN_H

#include "misstop/baseline.h"
#include "misstop/feed.h"
#include "session.h"

struct run {
    struct options *options;
    bool on_screen;
    struct session session; /* empty for a replay */
    struct selection selection;
    struct column_list printed; /* in batch mode */
    struct bits asked;          /* at least one of these must be countable */
    struct baseline *baseline;  /* or NULL */
    struct feed *feed;
};

/* Sets the selection, `printed` and `asked`. */
bool run_select(struct run *run, const struct catalog *catalog, struct error *error);

bool run_start_live(struct run *run, struct error *error);

#endif
