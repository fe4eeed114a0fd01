/* Plays a recording from a file into the history: at a chosen speed, with seeking and a timeline of peaks. */
#ifndef MISSTOP_UI_STATE_PLAYER_H
#define MISSTOP_UI_STATE_PLAYER_H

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
    int speed;          /* as a power of two */
    int64_t due_ns;     /* of the next frame */
    bool restart_clock; /* the next player_run gives the frame that is shown its full time */
    double peaks[TIMELINE_PARTS];
    int peak_column;
    bool peaks_done;
    struct error damage; /* the first failure to read; its status is 0 if there was none */
};

/* Shows the frames that are due, and reads some more of the timeline of `column`. Sets *changed if the
 * screen needs drawing. Returns when to call again, or INT64_MAX. */
int64_t player_run(struct player *player, int column, int64_t now_ns, bool *changed);

void player_step(struct player *player, int direction);
void player_seek(struct player *player, int64_t wall_ms);
void player_next_spike(struct player *player, int column);

/* Between wall times and the `parts` equal parts of the recording. */
int player_part(const struct player *player, int64_t wall_ms, int parts);
int64_t player_time(const struct player *player, int part, int parts);

#endif
