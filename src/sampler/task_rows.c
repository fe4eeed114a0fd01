/* Rows of tasks: those that are followed across kinds of core, and those that the machine's counts are charged to. */
#include <string.h>

#include "state.h"

static const double MOSTLY_SEEN = 0.8;

static double hardware_running_ns(const struct frame *frame, const struct row *row)
{
    const struct kind_plan *plan = &frame->plan->kinds[row->kind];
    double running_ns = 0;
    for (int i = 0; i < plan->group_count; i++)
        if (plan->groups[i].domain == DOMAIN_CORE)
            running_ns += (double)row->readings[i].running_ns;
    return running_ns;
}

static void take_share(const struct frame *frame, struct row *row, double share, bool seen)
{
    const struct kind_plan *plan = &frame->plan->kinds[row->kind];
    row->busy_ns = (uint64_t)((double)row->busy_ns * share);
    for (int i = 0; i < plan->group_count; i++) {
        struct reading *reading = &row->readings[i];
        if (plan->groups[i].domain == DOMAIN_CORE && seen)
            reading->window_ns = (uint64_t)((double)reading->window_ns * share);
        else if (plan->groups[i].domain == DOMAIN_SOFTWARE && reading->status == STATUS_OFF)
            reading->status = STATUS_OK; /* the first kind's row has all its counts */
    }
}

static void share_task_time(const struct frame *frame, struct row *rows, int count)
{
    double running_ns = 0, clock_ns = (double)rows[0].busy_ns;
    int idle_kinds = 0;
    for (int i = 0; i < count; i++) {
        running_ns += hardware_running_ns(frame, &rows[i]);
        idle_kinds += hardware_running_ns(frame, &rows[i]) == 0;
    }
    /* Time that no group saw may have been spent on a kind whose groups all starved. */
    double unseen_ns = idle_kinds && running_ns < clock_ns * MOSTLY_SEEN ? clock_ns - running_ns : 0;
    for (int i = 0; i < count; i++) {
        double own_ns = hardware_running_ns(frame, &rows[i]);
        /* A kind with no group of its own has no clock; the first kind's has all the time. */
        if (!rows[i].total_ns && running_ns == 0)
            rows[i].total_ns = rows[0].total_ns;
        double share =
            running_ns == 0 ? i == 0 : (own_ns > 0 ? own_ns : unseen_ns / idle_kinds) / (running_ns + unseen_ns);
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

struct collection {
    struct sampler *sampler;
    struct frame *frame;
    int stations_rows; /* the frame's first rows, in the order of the stations */
    int station;       /* of the last charge */
};

static bool find_station(struct collection *collection, int cpu)
{
    for (int tried = 0; tried < collection->stations_rows; tried++) {
        const struct row *row = &collection->frame->rows[collection->station];
        if (row->type == ROW_CPU && row->id == cpu)
            return row->status == STATUS_OK;
        collection->station = (collection->station + 1) % collection->stations_rows;
    }
    return false;
}

static struct row *add_task_row(struct collection *collection, const struct charge *charge)
{
    struct frame *frame = collection->frame;
    struct row *row = frame_add_row(frame, ROW_TASK, charge->tid, frame->rows[collection->station].kind);
    const struct row *cpu = &frame->rows[collection->station];
    row->follows_tasks = true;
    row->pid = charge->pid;
    row->cpu = charge->cpu;
    row->names = (struct task_names){frame_keep(frame, charge->thread_name), frame_keep(frame, charge->process_name),
                                     frame_keep(frame, charge->cgroup)};
    row->total_ns = (uint64_t)frame->duration_ns;
    /* The source's clock is read a moment after ours. */
    row->busy_ns = charge->tid == UNATTRIBUTED         ? 0
                   : charge->active_ns < row->total_ns ? charge->active_ns
                                                       : row->total_ns;
    for (int i = 0; collection->sampler->attributing && i < frame->plan->kinds[row->kind].group_count; i++)
        row->readings[i] = (struct reading){
            .window_ns = charge->active_ns, .status = cpu->readings[i].status, .dead = cpu->readings[i].dead};
    return row;
}

static void take_charge(void *context, const struct charge *charge)
{
    struct collection *collection = context;
    if (!find_station(collection, charge->cpu))
        return;
    struct row *row = &collection->frame->rows[collection->frame->row_count - 1];
    if (row->type != ROW_TASK || row->id != charge->tid || row->cpu != charge->cpu)
        row = add_task_row(collection, charge);
    const struct slot *slots = collection->sampler->stations[collection->station].slots;
    const struct kind_plan *plan = &collection->frame->plan->kinds[row->kind];
    for (int i = 0; charge->group && i < plan->group_count; i++) {
        if (slots[i].handle != charge->group)
            continue;
        row->readings[i].running_ns = charge->running_ns;
        memcpy(row->counts + plan->groups[i].first_slot, charge->counts,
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

void add_charges(struct sampler *sampler, struct frame *frame)
{
    struct collection collection = {sampler, frame, frame->row_count, 0};
    frame->attributed = true;
    frame->lost_records = sampler->source->ops->collect(sampler->source, take_charge, &collection);
    settle_unattributed(sampler, frame, collection.stations_rows);
}
