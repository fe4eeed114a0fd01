/* Finds where rows depart from their own usual level, however high other rows are. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/peaks.h"

/* A spike's rise above the usual level must pass all of these. */
static const double LEAST_RISE = 0.5;               /* of that level */
static const double LEAST_SPREADS = 10;             /* so that a row which always swings has no spikes */
static const double LEAST_SHARE_OF_HIGHEST = 0.01;  /* of the highest usual level among the rows, if any spike does */
static const double LEAST_SHARE_OF_SCALE = 0.05;    /* for a percentage */
static const double LEAST_SHARE_OF_CPU_TIME = 0.25; /* for the busy and the stolen time */

/* Rows rose together if their spikes start and end within this many parts of each other. */
enum { TOGETHER_PARTS = 2 };

struct spike_list {
    struct spike *spikes;
    int count;
};

static float rise_of(const struct spike *spike)
{
    return spike->row->parts[spike->top].value - spike->row->usual;
}

static bool comes_before(const struct spike *a, const struct spike *b)
{
    return rise_of(a) != rise_of(b) ? rise_of(a) > rise_of(b) : a->top < b->top;
}

/* If another row has the same spike, takes that out of the list, and returns the higher of the two. */
static struct spike join_with_listed(struct spike_list *list, struct spike spike)
{
    for (struct spike *other = list->spikes; other < list->spikes + list->count; other++) {
        if (other->row == spike.row || abs(other->first - spike.first) > TOGETHER_PARTS ||
            abs(other->last - spike.last) > TOGETHER_PARTS)
            continue;
        struct spike joined = comes_before(&spike, other) ? spike : *other;
        joined.other_rows = other->other_rows + 1;
        joined.first = spike.first < other->first ? spike.first : other->first;
        joined.last = spike.last > other->last ? spike.last : other->last;
        memmove(other, other + 1, (size_t)(list->spikes + --list->count - other) * sizeof *other);
        return joined;
    }
    return spike;
}

static void offer(struct spike_list *list, struct spike spike)
{
    spike = join_with_listed(list, spike);
    if (list->count == MAX_SPIKES && !comes_before(&spike, &list->spikes[MAX_SPIKES - 1]))
        return;
    int place = list->count < MAX_SPIKES ? list->count++ : MAX_SPIKES - 1;
    for (; place > 0 && comes_before(&spike, &list->spikes[place - 1]); place--)
        list->spikes[place] = list->spikes[place - 1];
    list->spikes[place] = spike;
}

static void offer_spikes_of(struct spike_list *list, const struct peak_row *row, double least_rise)
{
    double threshold = row->usual + fmax(least_rise, fmax(LEAST_RISE * row->usual, LEAST_SPREADS * row->spread));
    if (row->highest <= threshold)
        return;
    struct spike spike = {.row = NULL};
    for (int part = 0; part <= TIMELINE_PARTS; part++) {
        bool high = part < TIMELINE_PARTS && row->parts[part].notable && row->parts[part].value > threshold;
        if (high && !spike.row) {
            spike = (struct spike){row, part, part, part, 0};
        } else if (high) {
            spike.last = part;
            spike.top = row->parts[part].value > row->parts[spike.top].value ? part : spike.top;
        } else if (spike.row) {
            offer(list, spike);
            spike.row = NULL;
        }
    }
}

int peaks_find_spikes(const struct peaks *peaks, const struct column *column, const bool *wanted,
                      struct spike spikes[MAX_SPIKES])
{
    struct spike_list list = {spikes, 0};
    double least_rise =
        unit_infos[column->unit].whole * (column->numerator ? LEAST_SHARE_OF_SCALE : LEAST_SHARE_OF_CPU_TIME);
    double least_large_rise = least_rise;
    for (int i = 0; i < peaks->row_count; i++)
        if (wanted[i])
            least_large_rise = fmax(least_large_rise, LEAST_SHARE_OF_HIGHEST * peaks->rows[i]->usual);
    for (int i = 0; i < peaks->row_count; i++)
        if (wanted[i])
            offer_spikes_of(&list, peaks->rows[i], least_large_rise);
    if (list.count)
        return list.count;
    /* A hog alone is no reason to say that there is none. A brief task has no level of its own to leave. */
    for (int i = 0; i < peaks->row_count; i++)
        if (wanted[i] && peaks->rows[i]->usual > peaks->least_kept)
            offer_spikes_of(&list, peaks->rows[i], least_rise);
    return list.count;
}
