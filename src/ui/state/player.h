/* Plays a recording from a file into the history: at a chosen speed, with seeking and a timeline of peaks. */
#ifndef MISSTOP_UI_STATE_PLAYER_H
#define MISSTOP_UI_STATE_PLAYER_H

#include "choices.h"
#include "history.h"
#include "messages.h"
#include "misstop/feed.h"

enum { SLOWEST = -2, FASTEST = 10 };

struct player {
    struct feed *feed; /* NULL unless it can seek */
    struct history *history;
    struct messages *messages;
    long max_iterations; /* or 0 */
    int64_t first_ms, last_ms;
    int64_t file_first_ms;     /* before `first_ms` if only a part is replayed */
    int speed;                 /* as a power of two */
    int64_t due_ns;            /* of the next frame */
    bool restart_clock;        /* the next player_run gives the frame that is shown its full time */
    const struct peaks *peaks; /* as far as they have been read; NULL before the first player_run */
    bool peaks_drawn;          /* they were complete at the last player_run */
    bool awaits_spike;         /* `p` is the last key, and has not been answered */
    bool selected_by_spike;    /* the cursor is on `spike_row` because of `p` */
    struct row_key spike_row;  /* of the spike that `p` last went to */
    struct error damage;       /* the first failure to read; its status is 0 if there was none */
};

void player_start(struct player *player); /* finds the span */

/* Shows the frames that are due, and reads some more of the timeline of `column`. Sets *changed if the
 * screen needs drawing. Returns when to call again, or INT64_MAX. */
int64_t player_run(struct player *player, enum scope scope, int column, int64_t now_ns, bool *changed);

void player_step(struct player *player, int direction);
void player_seek(struct player *player, int64_t wall_ms);

/* Between wall times and the `parts` equal parts of the recording. */
int player_part(const struct player *player, int64_t wall_ms, int parts);
int64_t player_time(const struct player *player, int part, int parts);

#endif
