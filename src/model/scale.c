/* Scaling. A group's exposure is the time for which its counts stand: rates are counts over exposure, and an
 * event in several groups is their summed counts over their summed exposure. */
#include <math.h>

#include "misstop/clock.h"
#include "misstop/frame.h"

/* time_running and the window are read a moment apart, so this share counts as the whole window. */
static const double FULL_COVERAGE = 0.999;

/* How far a group's rate of an event may lie from that of all groups. The error of its other events can be a few times
 * as large. Below the least count, chance alone gives such a difference. */
static const double STEADY_WITHIN = 0.07, LEAST_COUNT = 1e4;

/* The CPU's activity per nanosecond, as all the groups saw it between them. */
static double reference_per_ns(const struct row *row, const struct kind_plan *plan)
{
    double activity = 0, running_ns = 0;
    for (int i = 0; i < plan->group_count; i++) {
        const struct group *group = &plan->groups[i];
        if (reading_has_reference(&row->readings[i], group)) {
            activity += (double)row->counts[group->counts_offset + group->reference];
            running_ns += (double)row->readings[i].running_ns;
        }
    }
    return running_ns > 0 ? activity / running_ns : 0;
}

static bool counted_anything(const struct row *row, const struct group *group)
{
    for (int i = 0; i < group->event_count; i++)
        if (row->counts[group->counts_offset + i])
            return true;
    return false;
}

/* The time that a group's counts stand for: its running time, or with a reference event, the time in which the CPU
 * does as much work at its average rate. */
static double effective_ns(const struct row *row, const struct group *group, struct reading *reading, double reference)
{
    bool covered = (double)reading->running_ns >= FULL_COVERAGE * (double)reading->window_ns;
    if (covered || reference <= 0 || !reading_has_reference(reading, group))
        return (double)reading->running_ns;
    uint64_t activity = row->counts[group->counts_offset + group->reference];
    if (!activity && counted_anything(row, group))
        return (double)reading->running_ns;
    reading->guessed = !activity;
    return (double)activity / reference;
}

/* Scaling makes the reference event agree among the groups, so it is compared over time, and other events as they are
 * scaled. */
static double span_of(const struct reading *reading, bool is_reference)
{
    return is_reference ? (double)reading->running_ns : reading->exposure_s;
}

static bool disagrees(const struct row *row, const struct kind_plan *plan, int index, int member)
{
    const struct group *own = &plan->groups[index];
    bool is_reference = member == own->reference;
    double count = 0, span = 0;
    for (int i = 0; i < plan->group_count; i++) {
        const struct reading *reading = &row->readings[i];
        int place = group_index_of(&plan->groups[i], own->events[member]);
        if (place < 0 || reading->status != STATUS_OK || reading->dead & 1U << place)
            continue;
        count += (double)row->counts[plan->groups[i].counts_offset + place];
        span += span_of(reading, is_reference);
    }
    double expected = span > 0 ? count / span * span_of(&row->readings[index], is_reference) : 0;
    double seen = (double)row->counts[own->counts_offset + member];
    return fmax(seen, expected) >= LEAST_COUNT && fabs(seen - expected) > STEADY_WITHIN * expected;
}

/* Events that several groups count, such as cycles and instructions, show whether they saw the same work. */
static bool is_unsteady(const struct row *row, const struct kind_plan *plan, int index)
{
    const struct reading *reading = &row->readings[index];
    if (reading->status != STATUS_OK || (double)reading->running_ns >= FULL_COVERAGE * (double)reading->window_ns)
        return false;
    for (int member = 0; member < plan->groups[index].event_count; member++)
        if (!(reading->dead & 1U << member) && disagrees(row, plan, index, member))
            return true;
    return false;
}

void row_scale(struct row *row, const struct kind_plan *plan, int64_t duration_ns)
{
    double reference = reference_per_ns(row, plan);
    for (int i = 0; i < plan->group_count; i++) {
        struct reading *reading = &row->readings[i];
        reading->guessed = false;
        reading->exposure_s = 0;
        if (reading->status != STATUS_OK)
            continue;
        double exposure_ns = effective_ns(row, &plan->groups[i], reading, reference);
        if (row->per_task) {
            /* Tasks do nothing outside their window, so a group that covered it has seen the whole tick. */
            bool covered = reading->running_ns >= reading->window_ns;
            exposure_ns = (double)duration_ns * (covered ? 1 : exposure_ns / (double)reading->window_ns);
        }
        reading->exposure_s = exposure_ns / (double)NS_PER_S;
    }
    for (int i = 0; i < plan->group_count; i++)
        row->readings[i].unsteady = row->readings[i].was_unsteady || is_unsteady(row, plan, i);
}

static uint64_t saturating_sum(uint64_t a, uint64_t b)
{
    return a + b < a ? UINT64_MAX : a + b;
}

static void add_reading(struct reading *sum, const struct reading *reading)
{
    if (sum->status == STATUS_OFF || (reading->status != STATUS_OK && reading->status != STATUS_OFF))
        sum->status = reading->status;
    sum->running_ns = saturating_sum(sum->running_ns, reading->running_ns);
    sum->window_ns = saturating_sum(sum->window_ns, reading->window_ns);
    sum->dead |= reading->dead;
    sum->was_unsteady |= reading->was_unsteady;
}

void row_add(struct row *sum, const struct row *row, const struct kind_plan *plan)
{
    sum->per_task = row->per_task;
    if (row->partial)
        sum->partial = row->partial;
    sum->busy_ns = saturating_sum(sum->busy_ns, row->busy_ns);
    sum->steal_ns = saturating_sum(sum->steal_ns, row->steal_ns);
    sum->total_ns = saturating_sum(sum->total_ns, row->total_ns);
    for (int i = 0; i < plan->group_count; i++)
        add_reading(&sum->readings[i], &row->readings[i]);
    for (int slot = 0; slot < plan->counts_per_row; slot++)
        sum->counts[slot] = saturating_sum(sum->counts[slot], row->counts[slot]);
}
