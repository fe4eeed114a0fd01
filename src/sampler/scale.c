/* Scaling. A group's exposure is the time for which its counts stand: rates are counts over exposure, and an
 * event in several groups is their summed counts over their summed exposure. */
#include "misstop/clock.h"
#include "misstop/frame.h"

/* A group's own times are read a moment apart from the window's. */
static const double FULL_COVERAGE = 0.999;

static bool is_paced(const struct group *group, const struct reading *reading)
{
    return group->pace != NO_PACE && reading->status == STATUS_OK && reading->running_ns > 0 &&
           !(reading->dead & 1U << group->pace);
}

/* The CPU's activity per nanosecond, as all the groups saw it between them. */
static double pace_of(const struct row *row, const struct kind_plan *plan)
{
    double activity = 0, running_ns = 0;
    for (int i = 0; i < plan->group_count; i++) {
        const struct group *group = &plan->groups[i];
        if (is_paced(group, &row->readings[i])) {
            activity += (double)row->counts[group->first_slot + group->pace];
            running_ns += (double)row->readings[i].running_ns;
        }
    }
    return running_ns > 0 ? activity / running_ns : 0;
}

static bool counted_anything(const struct row *row, const struct group *group)
{
    for (int i = 0; i < group->event_count; i++)
        if (row->counts[group->first_slot + i])
            return true;
    return false;
}

/* The part of the window that a group stands for: its running time, or that in which the CPU does as much. */
static double effective_ns(const struct row *row, const struct group *group, struct reading *reading, double pace)
{
    bool covered = (double)reading->running_ns >= FULL_COVERAGE * (double)reading->window_ns;
    if (covered || pace <= 0 || !is_paced(group, reading))
        return (double)reading->running_ns;
    uint64_t activity = row->counts[group->first_slot + group->pace];
    if (!activity && counted_anything(row, group))
        return (double)reading->running_ns;
    reading->guessed = !activity;
    return (double)activity / pace;
}

void row_scale(struct row *row, const struct kind_plan *plan, int64_t duration_ns)
{
    double pace = pace_of(row, plan);
    for (int i = 0; i < plan->group_count; i++) {
        struct reading *reading = &row->readings[i];
        reading->guessed = false;
        reading->exposure_s = 0;
        if (reading->status != STATUS_OK)
            continue;
        double exposure_ns = effective_ns(row, &plan->groups[i], reading, pace);
        if (row->follows_tasks) {
            /* Tasks do nothing outside their window, so a group that covered it has seen the whole tick. */
            bool covered = reading->running_ns >= reading->window_ns;
            exposure_ns = (double)duration_ns * (covered ? 1 : exposure_ns / (double)reading->window_ns);
        }
        reading->exposure_s = exposure_ns / (double)NS_PER_S;
    }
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
}

void row_add(struct row *sum, const struct row *row, const struct kind_plan *plan)
{
    sum->follows_tasks = row->follows_tasks;
    if (row->partial)
        sum->partial = row->partial;
    sum->busy_ns = saturating_sum(sum->busy_ns, row->busy_ns);
    sum->steal_ns = saturating_sum(sum->steal_ns, row->steal_ns);
    sum->total_ns = saturating_sum(sum->total_ns, row->total_ns);
    for (int i = 0; i < plan->group_count; i++)
        add_reading(&sum->readings[i], &row->readings[i]);
    for (int slot = 0; slot < plan->slot_count; slot++)
        sum->counts[slot] = saturating_sum(sum->counts[slot], row->counts[slot]);
}
