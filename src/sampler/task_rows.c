/* Rows of tasks: those that are followed across kinds of core, and those that the machine's counts are charged to. */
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

static uint64_t excess(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

static double coverage_of(const struct reading *reading)
{
    return reading->running_ns >= reading->window_ns ? 1 : (double)reading->running_ns / (double)reading->window_ns;
}

/* Where groups take turns, both sides are estimates, and a small difference between them is only their error. The
 * reading then gets no running time, so its own values are absent and the total is scaled up from the threads. */
static void subtract_group(struct row *whole, const struct row *threads, int index, const struct group *group)
{
    struct reading *reading = &whole->readings[index];
    const struct reading *known = &threads->readings[index];
    double coverage = coverage_of(reading), known_coverage = coverage_of(known);
    uint64_t window_ns = excess(reading->window_ns, known->window_ns);
    bool exact = coverage == 1 && known_coverage == 1;
    bool usable = exact || (known_coverage > 0 && (double)window_ns >= LEAST_REMAINDER * (double)reading->window_ns);
    for (int slot = group->counts_offset; slot < group->counts_offset + group->event_count; slot++) {
        double part = usable ? (double)threads->counts[slot] * coverage / known_coverage : INFINITY;
        whole->counts[slot] = part < (double)whole->counts[slot] ? whole->counts[slot] - (uint64_t)part : 0;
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

struct collection {
    struct sampler *sampler;
    struct frame *frame;
    int targets_rows; /* the frame's first rows, in the order of the targets */
    int target;       /* of the last charge */
    struct task_sample last;
    bool lost_records;
};

static bool find_target(struct collection *collection, int cpu)
{
    for (int tried = 0; tried < collection->targets_rows; tried++) {
        const struct row *row = &collection->frame->rows[collection->target];
        if (row->owner == OWNER_CPU && row->id == cpu)
            return row->status == STATUS_OK;
        collection->target = (collection->target + 1) % collection->targets_rows;
    }
    return false;
}

static struct row *add_task_row(struct collection *collection, const struct task_sample *task_sample)
{
    struct frame *frame = collection->frame;
    struct row *row = frame_add_row(frame, OWNER_TASK, task_sample->tid, frame->rows[collection->target].kind);
    const struct row *cpu = &frame->rows[collection->target];
    row->per_task = true;
    row->pid = task_sample->pid;
    row->cpu = task_sample->cpu;
    row->names =
        (struct row_names){frame_keep(frame, task_sample->thread_name), frame_keep(frame, task_sample->process_name),
                           frame_keep(frame, task_sample->cgroup)};
    row->total_ns = (uint64_t)frame->duration_ns;
    /* The source's clock is read a moment after ours. */
    row->busy_ns = task_sample->tid == UNATTRIBUTED         ? 0
                   : task_sample->active_ns < row->total_ns ? task_sample->active_ns
                                                            : row->total_ns;
    for (int i = 0; collection->sampler->attributing && i < frame->plan->kinds[row->kind].group_count; i++)
        row->readings[i] = (struct reading){
            .window_ns = task_sample->active_ns, .status = cpu->readings[i].status, .dead = cpu->readings[i].dead};
    return row;
}

/* A thread that changes its cgroup has a row in each. */
static bool is_same_account(const struct task_sample *a, const struct task_sample *b)
{
    return a->tid == b->tid && a->pid == b->pid && a->cpu == b->cpu && a->cgroup == b->cgroup;
}

static void take_task_sample(void *context, const struct task_sample *task_sample)
{
    struct collection *collection = context;
    if (!find_target(collection, task_sample->cpu))
        return;
    struct row *row = &collection->frame->rows[collection->frame->row_count - 1];
    if (row->owner != OWNER_TASK || !is_same_account(task_sample, &collection->last))
        row = add_task_row(collection, task_sample);
    collection->last = *task_sample;
    collection->lost_records |= task_sample->lost_records;
    const struct open_group *opened = collection->sampler->targets[collection->target].groups;
    const struct kind_plan *plan = &collection->frame->plan->kinds[row->kind];
    for (int i = 0; task_sample->group && i < plan->group_count; i++) {
        if (opened[i].handle != task_sample->group)
            continue;
        row->readings[i].running_ns = task_sample->running_ns;
        memcpy(row->counts + plan->groups[i].counts_offset, task_sample->counts,
               (size_t)plan->groups[i].event_count * sizeof *row->counts);
    }
}

/* Idle time is unattributed too, so that row's busy time is what the OS accounts and no task was charged with. */
static void settle_unattributed(const struct sampler *sampler, struct frame *frame, int first_task)
{
    for (int first = first_task, end; first < frame->row_count; first = end) {
        struct row *rest = NULL;
        uint64_t charged_ns = 0, busy_ns = counted_busy_ns(sampler, frame->rows[first].cpu, MODE_BOTH);
        for (end = first; end < frame->row_count && frame->rows[end].cpu == frame->rows[first].cpu; end++) {
            charged_ns += frame->rows[end].busy_ns;
            rest = frame->rows[end].id == UNATTRIBUTED ? &frame->rows[end] : rest;
        }
        if (rest)
            rest->busy_ns = busy_ns > charged_ns ? busy_ns - charged_ns : 0;
    }
}

/* Why the tasks that ran on a CPU in this tick were not charged with their work there; or NULL. */
static const char *why_uncharged(const struct sampler *sampler, const struct frame *frame, const struct row *cpu)
{
    if (cpu->status == STATUS_ISOLATED)
        return cpu->busy_ns ? "work on isolated CPUs is left out; name them with --cpu to count them" : NULL;
    if (cpu->status == STATUS_OFFLINE) {
        bool changed = state_of(sampler, sampler->states, cpu->id)->online !=
                       state_of(sampler, sampler->last_states, cpu->id)->online;
        return changed ? "a CPU went offline or came online in this tick, and the work on it is left out" : NULL;
    }
    bool failed = cpu->status != STATUS_OK;
    for (int i = 0; cpu->status == STATUS_OK && i < frame->plan->kinds[cpu->kind].group_count; i++)
        failed |= cpu->readings[i].status == STATUS_FAILED;
    return failed ? "counting failed on a CPU, and the work on it is left out" : NULL;
}

/* Any task may have run where the work went unseen, so the rows of all of them are partial. The total comes from the
 * rows of the CPUs, whose counts need no records. */
static void mark_partial_tasks(const struct collection *collection)
{
    struct frame *frame = collection->frame;
    const char *reason = NULL;
    for (const struct row *row = frame->rows; row < frame->rows + collection->targets_rows; row++)
        if (!reason && row->owner == OWNER_CPU)
            reason = why_uncharged(collection->sampler, frame, row);
    for (struct row *row = frame->rows + collection->targets_rows; row < frame->rows + frame->row_count; row++) {
        row->partial = reason;
        if (collection->lost_records && row->id != UNATTRIBUTED)
            row->partial = "records of task switches were lost, and the work between them is in [unattributed]";
    }
}

void add_task_samples(struct sampler *sampler, struct frame *frame)
{
    struct collection collection = {sampler, frame, .targets_rows = frame->row_count};
    frame->attributed = true;
    frame->lost_records = sampler->source->ops->collect(sampler->source, take_task_sample, &collection);
    settle_unattributed(sampler, frame, collection.targets_rows);
    if (sampler->attributing)
        mark_partial_tasks(&collection);
}
