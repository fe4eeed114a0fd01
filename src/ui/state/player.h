/* Playing a recording: the pace, seeking, and the timeline. The frames around the one shown are in the history. */
#ifndef MISSTOP_UI_STATE_PLAYER_H
#define MISSTOP_UI_STATE_PLAYER_H

#include <stdbool.h>
#include <stdint.h>

#include "misstop/feed.h"

enum { TIMELINE_PARTS = 1024, SLOWEST = -2, FASTEST = 10 };

struct screen;

struct player {
    struct feed *feed; /* NULL unless it can seek */
    int64_t first_ms, last_ms;
    int speed;      /* as a power of two */
    int64_t due_ns; /* of the next frame */
    double peaks[TIMELINE_PARTS];
    int peak_column;
    bool peaks_done;
    struct error damage; /* the first failure to read; its status is 0 if there was none */
};

void player_start(struct player *player, struct feed *feed);

/* Shows the frames that are due, and does some of the timeline's work. Sets *changed if the picture is now another.
 * Returns when to call again, or INT64_MAX. */
int64_t player_run(struct screen *screen, bool *changed);

/* Gives the frame that is shown its full time, from now. */
void player_restart_clock(struct screen *screen);

void player_step(struct screen *screen, int direction);
void player_seek(struct screen *screen, int64_t wall_ms);
void player_next_spike(struct screen *screen);

/* Between wall times and the `parts` equal parts of the recording. */
int player_part(const struct player *player, int64_t wall_ms, int parts);
int64_t player_time(const struct player *player, int part, int parts);

#endif
