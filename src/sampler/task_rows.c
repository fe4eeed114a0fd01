/* Corrects the rows of tasks that have counters of their own (-p, or a command): it divides their time among the kinds
 * of core, and takes the threads' counts out of the row that counts their processes whole. */
#include <math.h>
#include <string.h>

#include "state.h"

static const double MOSTLY_SEEN = 0.8;
static const double LEAST_REMAINDER = 0.1; /* of the processes' time */

static double hardware_running_ns(const struct frame *frame, const struct row *row)
{
    const struct kind_plan *plan = &frame->plan->kinds[row->kind];
    double running_ns = 0;
    for (int i = 0; i < plan->group_count; i++)
        if (group_on_core(&plan->groups[i]))
            running_ns += (double)row->readings[i].running_ns;
    return running_ns;
}

static void take_share(const struct frame *frame, struct row *row, double share, bool seen)
{
    const struct kind_plan *plan = &frame->plan->kinds[row->kind];
    row->busy_ns = (uint64_t)((double)row->busy_ns * share);
    for (int i = 0; i < plan->group_count; i++) {
        struct reading *reading = &row->readings[i];
        if (group_on_core(&plan->groups[i]) && seen)
            reading->window_ns = (uint64_t)((double)reading->window_ns * share);
        else if (plan->groups[i].software && reading->status == STATUS_OFF)
            reading->status = STATUS_OK; /* the first kind's row has all its counts */
    }
}

/* The groups of the first kind on a PMU also see the time on the others. */
static bool is_counted_with_another(const struct frame *frame, const struct row *row)
{
    const struct core_kind *kinds = frame->plan->machine->kinds;
    for (int other = 0; other < row->kind; other++)
        if (kinds[other].pmu[0] && strcmp(kinds[other].pmu, kinds[row->kind].pmu) == 0)
            return true;
    return false;
}

static void share_task_time(const struct frame *frame, struct row *rows, int count)
{
    double running_ns = 0, clock_ns = (double)rows[0].busy_ns;
    int idle_kinds = 0;
    for (int i = 0; i < count; i++) {
        running_ns += hardware_running_ns(frame, &rows[i]);
        idle_kinds += hardware_running_ns(frame, &rows[i]) == 0 && !is_counted_with_another(frame, &rows[i]);
    }
    /* Time that no group saw may have been spent on a kind whose groups all starved. */
    double unseen_ns = idle_kinds && running_ns < clock_ns * MOSTLY_SEEN ? clock_ns - running_ns : 0;
    for (int i = 0; i < count; i++) {
        double own_ns = hardware_running_ns(frame, &rows[i]);
        /* A kind with no group of its own has no clock; the first kind's has all the time. */
        if (!rows[i].total_ns && (running_ns == 0 || is_counted_with_another(frame, &rows[i])))
            rows[i].total_ns = rows[0].total_ns;
        if (own_ns == 0 && !is_counted_with_another(frame, &rows[i]))
            own_ns = unseen_ns / idle_kinds;
        double share = running_ns == 0 ? i == 0 : own_ns / (running_ns + unseen_ns);
        take_share(frame, &rows[i], share, running_ns > 0);
    }
}

/* A task's clock runs on every kind of core, and its groups only on their own. Tightly packed groups run one at a
 * time, so their running times say how the clock's time was divided. */
void share_time_among_kinds(struct frame *frame)
{
    for (int first = 0, end = 0; first < frame->row_count; first = end) {
        while (end < frame->row_count && frame->rows[end].id == frame->rows[first].id)
            end++;
        if (end - first > 1)
            share_task_time(frame, &frame->rows[first], end - first);
    }
}

/* Where groups take turns, both sides are estimates, and a small difference between them is only their error. The
 * reading then gets no running time, so its own values are absent and the total is scaled up from the threads. */
static void subtract_group(struct row *whole, const struct row *threads, int index, const struct group *group)
{
    struct reading *reading = &whole->readings[index];
    const struct reading *known = &threads->readings[index];
    double coverage = reading_coverage(reading), known_coverage = reading_coverage(known);
    uint64_t window_ns = excess(reading->window_ns, known->window_ns);
    bool exact = coverage == 1 && known_coverage == 1;
    bool usable = exact || (known_coverage > 0 && (double)window_ns >= LEAST_REMAINDER * (double)reading->window_ns);
    for (int i = group->counts_offset; i < group->counts_offset + group->event_count; i++) {
        double part = usable ? (double)threads->counts[i] * coverage / known_coverage : INFINITY;
        whole->counts[i] = part < (double)whole->counts[i] ? whole->counts[i] - (uint64_t)part : 0;
    }
    reading->window_ns = window_ns;
    reading->running_ns = usable ? (uint64_t)((double)window_ns * coverage) : 0;
    if (known->status == STATUS_FAILED)
        reading->status = STATUS_FAILED;
}

static void subtract_threads(const struct frame *frame, struct row *whole)
{
    const struct kind_plan *plan = &frame->plan->kinds[whole->kind];
    struct frame *scratch = frame_new(frame->plan, 1);
    struct row *threads = frame_add_row(scratch, OWNER_TASK, 0, whole->kind);
    for (const struct row *row = frame->rows; row < frame->rows + frame->row_count; row++)
        if (row->id != UNATTRIBUTED && row->kind == whole->kind)
            row_add(threads, row, plan);
    for (int i = 0; i < plan->group_count; i++)
        subtract_group(whole, threads, i, &plan->groups[i]);
    whole->busy_ns = excess(whole->busy_ns, threads->busy_ns);
    frame_release(scratch);
}

void subtract_thread_rows(struct sampler *sampler, struct frame *frame)
{
    struct source *source = sampler->source;
    if (!source->ops->had_unlisted_tasks || !frame->row_count || frame->rows[0].id != UNATTRIBUTED)
        return;
    int whole_count = 0;
    for (int i = 0; i < frame->row_count; i++)
        whole_count += frame->rows[i].id == UNATTRIBUTED;
    /* Without such tasks the difference is only what the threads did between one read and the next. */
    if (!source->ops->had_unlisted_tasks(source)) {
        frame->row_count -= whole_count;
        memmove(frame->rows, frame->rows + whole_count, (size_t)frame->row_count * sizeof *frame->rows);
        return;
    }
    for (int i = 0; i < whole_count; i++)
        subtract_threads(frame, &frame->rows[i]);
}
