#include "shown_peaks.h"

#include <math.h>
#include <stdlib.h>

#include "misstop/alloc.h"

/* A row's name holds for the whole recording, but its verdict is known only for the tick that is shown. */
static bool *rows_passing(const struct peaks *peaks, const struct catalog *catalog, const struct rows *rows,
                          const char *filter)
{
    bool *wanted = xcalloc((size_t)peaks->row_count, sizeof *wanted);
    for (int i = 0; i < peaks->row_count; i++) {
        const struct peak_row *row = peaks->rows[i];
        struct table_row named = {
            .id = row->id, .kind = row->kind, .pid = row->pid, .command = row->command, .cgroup = row->cgroup};
        wanted[i] = !*filter || row_passes_filter(filter, catalog, peaks->scope, &named);
    }
    for (int i = 0; i < rows->count; i++) {
        const struct listed_row *listed = &rows->listed[i];
        int index = listed->table->scope == peaks->scope ? idmap_find(&peaks->ids, listed->row->id) : -1;
        if (index >= 0)
            wanted[index] = true;
    }
    return wanted;
}

static bool *one_row(struct shown_peaks *shown, const struct peaks *peaks, int id)
{
    bool *wanted = xcalloc((size_t)peaks->row_count, sizeof *wanted);
    int index = idmap_find(&peaks->ids, id);
    if (index >= 0) {
        wanted[index] = true;
        shown->selected = peaks->rows[index];
    }
    return wanted;
}

static void raise_to(float *highest, const struct peak_row *row)
{
    for (int part = 0; part < TIMELINE_PARTS; part++)
        if (isnan(highest[part]) || row->parts[part].value > highest[part])
            highest[part] = row->parts[part].value;
}

void shown_peaks_build(struct shown_peaks *shown, const struct peaks *peaks, const struct catalog *catalog,
                       const struct rows *rows, const char *filter, const struct row_key *selected)
{
    shown->selected = NULL;
    shown->spike_count = 0;
    for (int part = 0; part < TIMELINE_PARTS; part++)
        shown->highest[part] = NAN;
    if (!peaks)
        return;
    bool *wanted = selected ? one_row(shown, peaks, selected->id) : rows_passing(peaks, catalog, rows, filter);
    for (int i = 0; i < peaks->row_count; i++)
        if (wanted[i])
            raise_to(shown->highest, peaks->rows[i]);
    if (peaks->complete)
        shown->spike_count = peaks_find_spikes(peaks, &catalog->columns[peaks->column], wanted, shown->spikes);
    free(wanted);
}
