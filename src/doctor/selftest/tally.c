#include "tally.h"

#include <string.h>

#include "misstop/alloc.h"

/* Many short turns, so that a change of clock speed or of the neighbours' work touches all groups alike. */
enum { ROUNDS = 16, BATCH_LOADS = 20000 };

#define PROBE_NS (20 * NS_PER_MS) /* several of the kernel's turns, should another user's groups be there too */
#define WARM_UP_NS (100 * NS_PER_MS)

static counters *open_group(const struct bench *bench, const struct plan *plan, int index)
{
    const struct group *group = &plan->kinds[bench->cpu->kind].groups[index];
    struct open_failure ignored;
    return bench_open(bench, plan->catalog->profiles[bench->cpu->kind], group->events, group->event_count, &ignored);
}

static bool take_turn(const struct bench *bench, counters *group, uint32_t loads)
{
    struct source *source = bench->source;
    if (source->ops->start(source, group) != 0)
        return false;
    bench->workload->run(bench->workload, loads);
    return source->ops->stop(source, group) == 0;
}

static bool group_runs(const struct bench *bench, const struct plan *plan, int index)
{
    struct source *source = bench->source;
    struct clock *clock = bench->workload->clock;
    counters *group = open_group(bench, plan, index);
    if (!group)
        return false;
    struct totals totals = {0};
    int64_t deadline_ns = clock->now_ns(clock) + PROBE_NS;
    while (take_turn(bench, group, BATCH_LOADS) && source->ops->read(source, group, &totals) == 0)
        if (totals.running_ns > 0 || clock->now_ns(clock) >= deadline_ns)
            break;
    source->ops->close(source, group);
    return totals.running_ns > 0;
}

static bool all_groups_run(const struct bench *bench, const struct plan *plan)
{
    for (int i = 0; i < plan->kinds[bench->cpu->kind].group_count; i++)
        if (!group_runs(bench, plan, i))
            return false;
    return true;
}

/* Why a thread cannot count the event, to be freed; or NULL. */
static char *refusal(const struct bench *bench, const struct profile *profile, int event)
{
    if (owner_is_shared(profile->events[event].owner))
        return xstrdup("it belongs to a whole cache, not to a thread");
    if (profile->events[event].absent || profile->events[event].software)
        return NULL;
    struct open_failure failure = {0};
    counters *group = bench_open(bench, profile, &event, 1, &failure);
    if (!group)
        return xformat("%s does not open: %s", profile->events[event].name, strerror(failure.error));
    bench->source->ops->close(bench->source, group);
    return NULL;
}

static struct plan *plan_within(const struct bench *bench, struct catalog *catalog, struct bits wanted,
                                struct capacity *capacity)
{
    int kind = bench->cpu->kind;
    struct method method = {.mux = MUX_SAMPLER, .mode = bench->source->mode, .origin = bench->source->origin};
    struct plan *plan = plan_new(bench->source->machine, catalog, &method, wanted);
    for (int event = 0; event < capacity->profile->event_count; event++)
        plan->kinds[kind].refusals[event] = refusal(bench, capacity->profile, event);
    plan_pack(plan, kind, capacity_fits, capacity);
    plan_bind(plan);
    return plan;
}

/* The fixed counter of cycles goes first, as that is the one that the NMI watchdog takes. */
static bool shrink(struct capacity *capacity)
{
    int cycles = profile_plain_event(capacity->profile, "cycles");
    int fixed = cycles < 0 ? NO_FIXED : capacity->profile->events[cycles].fixed;
    if (fixed != NO_FIXED && !(capacity->fixed_taken >> fixed & 1))
        capacity->fixed_taken |= UINT32_C(1) << fixed;
    else if (capacity->general > 1)
        capacity->general--;
    else
        return false;
    return true;
}

struct plan *tally_plan(const struct bench *bench, struct catalog *catalog, struct bits wanted)
{
    struct capacity capacity = capacity_of(catalog->profiles[bench->cpu->kind]);
    for (;;) {
        struct plan *plan = plan_within(bench, catalog, wanted, &capacity);
        if (all_groups_run(bench, plan) || !shrink(&capacity))
            return plan;
        plan_release(plan);
    }
}

/* Warms the caches too. */
static uint32_t loads_per_turn(struct workload *workload, int64_t turn_ns)
{
    struct clock *clock = workload->clock;
    int64_t start_ns = clock->now_ns(clock);
    int64_t elapsed_ns = 0;
    double loads = 0;
    while (elapsed_ns < WARM_UP_NS) {
        workload->run(workload, BATCH_LOADS);
        loads += BATCH_LOADS;
        elapsed_ns = clock->now_ns(clock) - start_ns;
    }
    loads *= (double)turn_ns / (double)elapsed_ns;
    return loads < BATCH_LOADS ? BATCH_LOADS : (uint32_t)loads;
}

static void close_group(const struct bench *bench, counters **group)
{
    if (*group)
        bench->source->ops->close(bench->source, *group);
    *group = NULL;
}

/* Returns the time for which the group was started, or 0 if it failed. */
static uint64_t read_group(const struct bench *bench, counters *open, const struct group *group,
                           struct reading *reading, uint64_t *counts)
{
    struct totals totals = {0};
    reading->status = STATUS_FAILED;
    if (!open || bench->source->ops->read(bench->source, open, &totals) != 0)
        return 0;
    reading->status = STATUS_OK;
    reading->running_ns = totals.running_ns;
    memcpy(counts + group->counts_offset, totals.counts, (size_t)group->event_count * sizeof *counts);
    return totals.enabled_ns;
}

struct frame *tally_count(const struct bench *bench, struct plan *plan, int64_t duration_ns, double *loads_per_s)
{
    const struct kind_plan *kind = &plan->kinds[bench->cpu->kind];
    uint32_t loads = loads_per_turn(bench->workload, duration_ns / ROUNDS / (kind->group_count + 1));
    counters *groups[MAX_GROUPS] = {0};
    for (int i = 0; i < kind->group_count; i++)
        groups[i] = open_group(bench, plan, i);
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < kind->group_count; i++)
            if (groups[i] && !take_turn(bench, groups[i], loads))
                close_group(bench, &groups[i]);

    struct frame *frame = frame_new(plan, 1);
    struct row *row = frame_add_row(frame, OWNER_CPU, bench->cpu->id, bench->cpu->kind);
    uint64_t window_ns = 0;
    double all_loads = 0;
    for (int i = 0; i < kind->group_count; i++) {
        uint64_t started_ns = read_group(bench, groups[i], &kind->groups[i], &row->readings[i], row->counts);
        window_ns += started_ns;
        all_loads += started_ns ? (double)loads * ROUNDS : 0;
        close_group(bench, &groups[i]);
    }
    for (int i = 0; i < kind->group_count; i++)
        row->readings[i].window_ns = window_ns;
    frame->tick_ns = frame->duration_ns = window_ns ? (int64_t)window_ns : duration_ns;
    frame_finish(frame);
    *loads_per_s = all_loads * (double)NS_PER_S / (double)frame->duration_ns;
    return frame;
}
