/* From a cell's sums to its value, status and marks. */
#include <math.h>

#include "evaluate.h"

/* Counters of one group start and stop a few cycles apart, so a part may pass its whole by this share of it. */
static const double SLACK = 0.005;

void cell_set_absent(struct cell *cell, enum status status, const char *reason)
{
    if (cell->status == STATUS_OK)
        *cell = (struct cell){.status = status, .reason = reason ? reason : status_reasons[status]};
}

/* Whether a value, before it is clamped, lies further outside its range than counting can explain. */
static bool is_impossible(double value, double denominator, const struct column *column)
{
    const struct unit_info *unit = &unit_infos[column->unit];
    double whole = unit->per_second ? denominator * column->factor : fmax(unit->whole, 1);
    return value < -SLACK * whole || ((column->flags & COLUMN_BOUNDED) && value > (1 + SLACK) * whole);
}

void cell_settle(struct cell *cell, const struct column *column, double seconds)
{
    if (cell->status != STATUS_OK)
        return;
    bool ratio = !unit_infos[column->unit].per_second, divisible = !ratio || cell->denominator > 0;
    double value = divisible ? cell->numerator * column->factor / (ratio ? cell->denominator : 1) : 0;
    bool few = column->denominator && cell->denominator * seconds < FEW_EVENTS;
    /* A miss can begin in one turn of a group and end in another, so a few of them give no mean wait at all. */
    bool no_mean = few && unit_infos[column->unit].mean_wait;
    if (no_mean || !divisible || !isfinite(value) || !isfinite(cell->numerator) || !isfinite(cell->denominator)) {
        cell->status = STATUS_UNDEFINED;
        cell->reason = no_mean ? "there were too few misses to give a mean" : status_reasons[STATUS_UNDEFINED];
        cell->value = 0;
        return;
    }
    cell->value = value > 0 ? value : 0;
    if (few)
        cell->marks |= MARK_FEW;
    if (is_impossible(value, cell->denominator, column))
        cell->marks |= MARK_IMPOSSIBLE;
}

struct cell cell_of_share(double percent, unsigned marks)
{
    static const struct column share = {.unit = UNIT_PERCENT, .flags = COLUMN_BOUNDED, .factor = 100};
    struct cell cell = {.marks = marks, .numerator = fabs(percent) < RESIDUE * 100 ? 0 : percent, .denominator = 100};
    cell_settle(&cell, &share, 1);
    return cell;
}
