/* Each row's highest values of one column along a recording, and the spikes among them. Its memory does not grow with
 * the number of frames. Pure. */
#ifndef MISSTOP_PEAKS_H
#define MISSTOP_PEAKS_H

#include "misstop/idmap.h"
#include "misstop/table.h"

enum { TIMELINE_PARTS = 1024, MAX_SPIKES = 99 };

/* A row's highest value in one of the equal parts of the recording. */
struct peak {
    float value;             /* or NAN */
    unsigned offset_ms : 31; /* of its tick, from the start of the part */
    unsigned notable : 1;    /* the row was not idle then, and had enough events for a rise to be more than chance */
};

struct peak_row {
    int id, kind, pid;      /* as in a table */
    char *command, *cgroup; /* outside text; or NULL */
    float highest;
    float usual, spread; /* the median of its peaks, and their median distance from that; set by peaks_finish */
    struct peak parts[TIMELINE_PARTS];
};

/* Start with the members up to `last_ms` set. */
struct peaks {
    enum scope scope;
    int column;
    int64_t first_ms, last_ms;
    struct peak_row **rows;
    int row_count, finished_rows;
    bool complete;
    struct idmap ids;
    float least_kept; /* where there were too many tasks, those that stayed below this have no row */
    bool has_values[TIMELINE_PARTS];
    struct table table;
};

void peaks_add(struct peaks *peaks, struct frame *frame);
void peaks_finish(struct peaks *peaks); /* does one row's share of the work; call it until `complete` */
void peaks_free(struct peaks *peaks);

int peaks_part(const struct peaks *peaks, int64_t wall_ms);
int64_t peaks_part_start_ms(const struct peaks *peaks, int part);

/* Consecutive parts in which a row is far above its usual level. */
struct spike {
    const struct peak_row *row;
    int first, last, top;
    int other_rows; /* that rose and fell with it, by less */
};

/* Looks at the rows for which `wanted` is set, once the peaks are complete. The spikes that rise furthest above their
 * row's usual level come first. Returns their number. */
int peaks_find_spikes(const struct peaks *peaks, const struct column *column, const bool *wanted,
                      struct spike spikes[MAX_SPIKES]);

#endif
