/* Starts and ends ticks, and makes a frame at the end of each. */
#include <stdlib.h>

#include "misstop/alloc.h"
#include "state.h"

#define QUICK_TICK_NS (100 * NS_PER_MS)
#define DRAIN_NS (20 * NS_PER_MS)
#define SUSPENSION_NS (100 * NS_PER_MS)

static int64_t now(const struct sampler *sampler)
{
    return sampler->clock->now_ns(sampler->clock);
}

static void set_task_times(const struct frame *frame, struct row *row)
{
    bool known = false;
    for (int i = 0; i < frame->plan->kinds[row->kind].group_count; i++) {
        known |= row->readings[i].status == STATUS_OK;
        row->busy_ns = row->readings[i].window_ns > row->busy_ns ? row->readings[i].window_ns : row->busy_ns;
    }
    row->total_ns = known ? (uint64_t)frame->duration_ns : 0;
}

static enum status status_of(const struct sampler *sampler, const struct target *target)
{
    if (target->spec.owner == OWNER_TASK)
        return STATUS_OK;
    int cpu = target->spec.cpu;
    if (!state_of(sampler, sampler->states, cpu)->online || !state_of(sampler, sampler->last_states, cpu)->online)
        return STATUS_OFFLINE;
    return !target->counted ? STATUS_ISOLATED : target->groups ? STATUS_OK : STATUS_UNSUPPORTED;
}

static void add_row(struct sampler *sampler, struct target *target, struct frame *frame)
{
    struct row *row = frame_add_row(frame, target->spec.owner, target->id, target->spec.kind);
    row->status = status_of(sampler, target);
    row->per_task = sampler->source->per_task;
    row->partial = target->spec.partial;
    if (row->status == STATUS_OK)
        target_read(sampler, target, row);
    if (row->owner == OWNER_TASK) {
        row->pid = target->spec.pid;
        row->names.thread = frame_keep(frame, target->spec.name);
    }
    if (row->per_task && row->status == STATUS_OK)
        set_task_times(frame, row);
    else if (row->owner == OWNER_CPU && row->status != STATUS_OFFLINE && !row->per_task)
        set_cpu_times(sampler, row);
}

static struct code *collect_code(struct sampler *sampler, const struct frame *frame, bool last)
{
    if (sampler->source->ops->collect_code)
        return sampler->source->ops->collect_code(sampler->source);
    return sampler->request.code ? sampling_collect(sampler, frame, last) : NULL;
}

static void announce_code(struct sampler *sampler)
{
    if (sampler->source->ops->want_code)
        sampler->source->ops->want_code(sampler->source, sampler->request.code);
}

static struct frame *make_frame(struct sampler *sampler, bool last)
{
    if (sampler->source->ops->tasks)
        targets_update_tasks(sampler);
    read_states(sampler);
    struct frame *frame = frame_new(sampler->plan, sampler->target_count);
    int64_t end_ns = now(sampler);
    frame->wall_ms = sampler->clock->wall_ms(sampler->clock);
    frame->duration_ns = end_ns > sampler->start_ns ? end_ns - sampler->start_ns : 1;
    frame->tick_ns = sampler->request.tick_ns;
    sampler->start_ns = end_ns;
    for (int i = 0; i < sampler->target_count; i++)
        if (!sampler->targets[i].late)
            add_row(sampler, &sampler->targets[i], frame);
    if (sampler->source->ops->tasks)
        share_time_among_kinds(frame);
    mark_dead(sampler, frame);
    subtract_thread_rows(sampler, frame);
    if ((sampler->attributing || sampler->unattributed) && sampler->source->ops->collect && frame->row_count)
        add_task_samples(sampler, frame);
    frame->code = collect_code(sampler, frame, last);
    frame_finish(frame);
    return frame;
}

static struct frame *end_tick(struct sampler *sampler, bool last)
{
    struct frame *frame = make_frame(sampler, last);
    if (sampler->notices.length)
        frame->notice = frame_keep(frame, text_trim(sampler->notices.data));
    text_clear(&sampler->notices);
    return frame;
}

struct frame *sampler_finish(struct sampler *sampler)
{
    return end_tick(sampler, true);
}

/* Suspend takes every CPU but one offline and back, which kills their events without any error. */
static void notice_suspension(struct sampler *sampler)
{
    int64_t suspended_ns = sampler->clock->suspended_ns(sampler->clock);
    if (suspended_ns > sampler->suspended_ns + SUSPENSION_NS) {
        for (int i = 0; i < sampler->target_count; i++)
            sampler->targets[i].broken |= sampler->targets[i].spec.owner != OWNER_TASK;
        sampler->sampling.stale = true;
    }
    if (suspended_ns > sampler->suspended_ns)
        sampler->suspended_ns = suspended_ns;
}

/* `afresh` is set at the start and after a new request. Otherwise ticks keep to their schedule, unless one is very
 * late. */
static void begin_tick(struct sampler *sampler, bool afresh)
{
    int64_t tick_ns = sampler->request.tick_ns;
    if (afresh && sampler->quick_first_tick && tick_ns > QUICK_TICK_NS)
        tick_ns = QUICK_TICK_NS;
    bool on_schedule = !afresh && sampler->end_ns + tick_ns / 4 > now(sampler);
    sampler->end_ns = (on_schedule ? sampler->end_ns : now(sampler)) + tick_ns;
    rotation_begin_tick(sampler);
    delays_begin_tick(sampler);
}

/* A task's rates are over the whole tick, so what it did while its groups were still being opened must go. The same
 * holds for samples. */
static void start_from_opening(struct sampler *sampler)
{
    if (sampler->attributing || sampler->sampling.open ||
        (sampler->source->per_task && sampler->source->origin == ORIGIN_MEASURED))
        frame_release(make_frame(sampler, false));
    else
        sampler->start_ns = now(sampler);
}

static void prepare_next_tick(struct sampler *sampler)
{
    bool changed = sampler->requested && !request_counts_same(&sampler->next_request, &sampler->request);
    if (sampler->requested) {
        sampler->request = sampler->next_request;
        sampler->end_ns = sampler->start_ns;
        announce_code(sampler);
    }
    sampler->requested = false;
    sampler->must_replan |= changed;
    notice_suspension(sampler);
    replan_if_due(sampler, sampler->start_ns);
    bool closed = !targets_any_open(sampler);
    targets_refresh(sampler);
    sampling_refresh(sampler);
    if (closed)
        start_from_opening(sampler);
    begin_tick(sampler, changed);
}

int64_t sampler_step(struct sampler *sampler, struct frame **frame)
{
    int64_t now_ns = now(sampler), next_ns = rotation_step(sampler, now_ns);
    *frame = NULL;
    if (next_ns <= now_ns) {
        *frame = end_tick(sampler, false);
        prepare_next_tick(sampler);
        next_ns = rotation_step(sampler, sampler->start_ns);
    }
    int64_t delay_ns = delays_step(sampler, now(sampler));
    next_ns = delay_ns < next_ns ? delay_ns : next_ns;
    if (!(sampler->attributing || sampler->sampling.open) || !sampler->source->ops->drain)
        return next_ns;
    sampler->source->ops->drain(sampler->source);
    return next_ns < now_ns + DRAIN_NS ? next_ns : now_ns + DRAIN_NS;
}

void sampler_request(struct sampler *sampler, const struct request *request)
{
    const struct request *current = &sampler->request;
    sampler->next_request = *request;
    if (!sampler->requested && request->tick_ns == current->tick_ns && request_counts_same(request, current))
        return;
    int64_t now_ns = now(sampler), earliest_ns = sampler->start_ns + MIN_TICK_NS;
    sampler->requested = true;
    sampler->end_ns = now_ns > earliest_ns ? now_ns : earliest_ns;
    rotation_hurry(sampler, now_ns);
}

void sampler_begin_again(struct sampler *sampler)
{
    sampler->start_ns = now(sampler);
    begin_tick(sampler, true);
}

static struct sampler *create(struct source *source, struct catalog *catalog, struct clock *clock,
                              const struct sampler_settings *settings)
{
    struct sampler *sampler = xcalloc(1, sizeof *sampler);
    sampler->source = source;
    sampler->catalog = catalog_hold(catalog);
    sampler->clock = clock;
    sampler->machine = machine_hold(source->machine);
    sampler->request = settings->request;
    sampler->quick_first_tick = settings->quick_first_tick;
    sampler->chosen_mux = settings->mux;
    sampler->method = (struct method){.mux = settings->mux, .mode = source->mode, .origin = source->origin};
    text_copy(sampler->method.counted_name, sizeof sampler->method.counted_name,
              settings->counted_name ? settings->counted_name : "");
    sampler->targets = xcalloc(0, sizeof *sampler->targets); /* there may be no task yet */
    sampler->states = xcalloc((size_t)source->machine->cpu_count, sizeof *sampler->states);
    sampler->last_states = xcalloc((size_t)source->machine->cpu_count, sizeof *sampler->states);
    sampler->seed = (uint64_t)clock->now_ns(clock);
    sampler->suspended_ns = clock->suspended_ns(clock);
    for (int kind = 0; kind < catalog->kind_count; kind++) {
        sampler->probes[kind] = (struct probes){
            .source = source, .clock = clock, .profile = catalog->profiles[kind], .notices = &sampler->notices};
        probes_forget(&sampler->probes[kind]);
        sampler->starved_on[kind] = NOWHERE;
    }
    return sampler;
}

struct sampler *sampler_new(struct source *source, struct catalog *catalog, struct clock *clock,
                            const struct sampler_settings *settings, struct error *error)
{
    struct sampler *sampler = create(source, catalog, clock, settings);
    announce_code(sampler);
    if (source->ops->tasks)
        targets_update_tasks(sampler);
    else
        targets_create(sampler, settings->cpus);
    read_states(sampler);
    descriptors_raise_limit();
    replan(sampler);
    if (!descriptors_suffice(sampler, error)) {
        sampler_free(sampler);
        return NULL;
    }
    targets_refresh(sampler);
    sampling_refresh(sampler);
    read_states(sampler);
    start_from_opening(sampler);
    begin_tick(sampler, true);
    return sampler;
}

void sampler_free(struct sampler *sampler)
{
    if (!sampler)
        return;
    struct error ignored;
    sampling_stop(sampler);
    targets_close(sampler);
    if ((sampler->attributing || sampler->unattributed) && sampler->source->ops->attribute)
        sampler->source->ops->attribute(sampler->source, false, &ignored);
    for (int kind = 0; kind < sampler->catalog->kind_count; kind++)
        probes_free(&sampler->probes[kind]);
    plan_release(sampler->plan);
    machine_release(sampler->machine);
    catalog_release(sampler->catalog);
    text_free(&sampler->notices);
    free(sampler->unattributed);
    free(sampler->sampling.refusal);
    free(sampler->targets);
    free(sampler->states);
    free(sampler->last_states);
    free(sampler);
}

struct plan *sampler_plan(const struct sampler *sampler)
{
    return sampler->plan;
}

struct capacity sampler_capacity(const struct sampler *sampler, int kind)
{
    return probes_capacity(&sampler->probes[kind]);
}

const char *sampler_unattributed(const struct sampler *sampler)
{
    return sampler->unattributed;
}

const char *sampler_uncounted(const struct sampler *sampler)
{
    bool failed = false;
    for (const struct target *target = sampler->targets; target < sampler->targets + sampler->target_count; target++) {
        for (int i = 0; i < target->group_count; i++)
            if (target->groups[i].instances.count)
                return NULL;
        failed |= target->complained;
    }
    return failed ? text_trim(sampler->notices.data) : NULL;
}
