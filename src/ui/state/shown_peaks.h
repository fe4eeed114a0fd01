/* What a recording's timeline shows: the peaks and the spikes of the rows that the user has narrowed the screen to. */
#ifndef MISSTOP_UI_STATE_SHOWN_PEAKS_H
#define MISSTOP_UI_STATE_SHOWN_PEAKS_H

#include "misstop/peaks.h"
#include "rows.h"

struct shown_peaks {
    float highest[TIMELINE_PARTS]; /* on any of those rows; or NAN */
    struct spike spikes[MAX_SPIKES];
    int spike_count;                 /* 0 until the peaks are complete */
    const struct peak_row *selected; /* the one row that it is narrowed to; or NULL */
};

/* `selected` may be NULL, and `filter` empty. The result points into `peaks`. */
void shown_peaks_build(struct shown_peaks *shown, const struct peaks *peaks, const struct catalog *catalog,
                       const struct rows *rows, const char *filter, const struct row_key *selected);

#endif
