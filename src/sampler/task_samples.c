/* Turns the source's task samples, which attribute the CPUs' counts to tasks, into rows. */
#include <string.h>

#include "state.h"

struct collection {
    struct sampler *sampler;
    struct frame *frame;
    int targets_rows; /* the frame's first rows, in the order of the targets */
    int target;       /* of the last sample */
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

static struct row *add_task_row(struct collection *collection, const struct task_sample *sample)
{
    struct frame *frame = collection->frame;
    struct row *row = frame_add_row(frame, OWNER_TASK, sample->tid, frame->rows[collection->target].kind);
    const struct row *cpu = &frame->rows[collection->target];
    row->per_task = true;
    row->pid = sample->pid;
    row->cpu = sample->cpu;
    row->names = (struct row_names){frame_keep(frame, sample->thread_name), frame_keep(frame, sample->process_name),
                                    frame_keep(frame, sample->cgroup)};
    row->total_ns = (uint64_t)frame->duration_ns;
    /* The source's clock is read a moment after ours. */
    row->busy_ns = sample->tid == UNATTRIBUTED         ? 0
                   : sample->active_ns < row->total_ns ? sample->active_ns
                                                       : row->total_ns;
    if (!collection->sampler->attributing)
        return row;
    for (int i = 0; i < frame->plan->kinds[row->kind].group_count; i++)
        row->readings[i] = (struct reading){
            .window_ns = sample->active_ns, .status = cpu->readings[i].status, .dead = cpu->readings[i].dead};
    return row;
}

/* A thread that changes its cgroup has a row in each. */
static bool is_same_row(const struct task_sample *a, const struct task_sample *b)
{
    return a->tid == b->tid && a->pid == b->pid && a->cpu == b->cpu && a->cgroup == b->cgroup;
}

static void take_task_sample(void *context, const struct task_sample *sample)
{
    struct collection *collection = context;
    if (!find_target(collection, sample->cpu))
        return;
    struct row *row = &collection->frame->rows[collection->frame->row_count - 1];
    if (row->owner != OWNER_TASK || !is_same_row(sample, &collection->last))
        row = add_task_row(collection, sample);
    collection->last = *sample;
    collection->lost_records |= sample->lost_records;
    if (!sample->group)
        return;
    const struct open_group *opened = collection->sampler->targets[collection->target].groups;
    const struct kind_plan *plan = &collection->frame->plan->kinds[row->kind];
    for (int i = 0; i < plan->group_count; i++) {
        if (!opened[i].instances.count || opened[i].instances.items[0].handle != sample->group)
            continue;
        row->readings[i].running_ns = sample->running_ns;
        memcpy(row->counts + plan->groups[i].counts_offset, sample->counts,
               (size_t)plan->groups[i].event_count * sizeof *row->counts);
    }
}

/* Idle time is unattributed too, so that row's busy time is what the OS accounts and no task was given. */
static void settle_unattributed(const struct sampler *sampler, struct frame *frame, int first_task)
{
    for (int first = first_task, end; first < frame->row_count; first = end) {
        struct row *rest = NULL;
        uint64_t attributed_ns = 0, busy_ns = counted_busy_ns(sampler, frame->rows[first].cpu, MODE_BOTH);
        for (end = first; end < frame->row_count && frame->rows[end].cpu == frame->rows[first].cpu; end++) {
            attributed_ns += frame->rows[end].busy_ns;
            rest = frame->rows[end].id == UNATTRIBUTED ? &frame->rows[end] : rest;
        }
        if (rest)
            rest->busy_ns = excess(busy_ns, attributed_ns);
    }
}

static bool has_failed(const struct frame *frame, const struct row *cpu)
{
    if (cpu->status != STATUS_OK)
        return true;
    for (int i = 0; i < frame->plan->kinds[cpu->kind].group_count; i++)
        if (cpu->readings[i].status == STATUS_FAILED)
            return true;
    return false;
}

/* Why the tasks that ran on a CPU in this tick lack their work there; or NULL. */
static const char *why_unattributed(const struct sampler *sampler, const struct frame *frame, const struct row *cpu)
{
    if (cpu->status == STATUS_ISOLATED)
        return cpu->busy_ns ? "work on isolated CPUs is left out; name them with --cpu to count them" : NULL;
    if (cpu->status == STATUS_OFFLINE) {
        bool changed = state_of(sampler, sampler->states, cpu->id)->online !=
                       state_of(sampler, sampler->last_states, cpu->id)->online;
        return changed ? "a CPU went offline or came online in this tick, and the work on it is left out" : NULL;
    }
    return has_failed(frame, cpu) ? "counting failed on a CPU, and the work on it is left out" : NULL;
}

/* Any task may have run where the work went unseen, so the rows of all of them are partial. The total comes from the
 * rows of the CPUs, whose counts need no records. */
static void mark_partial_tasks(const struct collection *collection)
{
    struct frame *frame = collection->frame;
    const char *reason = NULL;
    for (const struct row *row = frame->rows; row < frame->rows + collection->targets_rows; row++)
        if (!reason && row->owner == OWNER_CPU)
            reason = why_unattributed(collection->sampler, frame, row);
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
