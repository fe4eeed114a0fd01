/* Counts the calling thread over a known number of loads, into a frame like the sampler's. */
#include "selftest.h"

#include <string.h>

#include "misstop/alloc.h"
#include "misstop/planner.h"

/* Each group runs many times, so that a change of clock speed or of other programs' work affects all groups alike. */
enum { ROUNDS = 16 };

#define PROBE_NS (20 * NS_PER_MS) /* several rotations, in case the kernel is multiplexing */
#define WARM_UP_NS (100 * NS_PER_MS)

static bool count_loads(const struct pinned_thread *thread, counters *group, uint32_t loads)
{
    struct source *source = thread->source;
    if (source->ops->start(source, group) != 0)
        return false;
    thread->workload->run(&thread->workload->chase, loads);
    return source->ops->stop(source, group) == 0;
}

static bool all_groups_run(const struct pinned_thread *thread, const struct plan *plan)
{
    const struct kind_plan *kind = &plan->kinds[thread->cpu->kind];
    const struct profile *profile = plan->catalog->profiles[thread->cpu->kind];
    for (int i = 0; i < kind->group_count; i++)
        if (!pinned_count(thread, profile, kind->groups[i].events, kind->groups[i].event_count, 1, PROBE_NS).running_ns)
            return false;
    return true;
}

/* Why a thread cannot count the event, to be freed; or NULL. */
static char *why_refused(const struct pinned_thread *thread, const struct profile *profile, int event)
{
    if (owner_is_shared(profile->events[event].owner))
        return xstrdup("it belongs to a whole cache or socket, not to a thread");
    if (profile->events[event].absent || profile->events[event].software)
        return NULL;
    struct open_failure failure = {0};
    counters *group = pinned_open_group(thread, profile, &event, 1, &failure);
    if (!group)
        return xformat("%s does not open: %s", profile->events[event].name, strerror(failure.error));
    thread->source->ops->close(thread->source, group);
    return NULL;
}

static struct plan *plan_within(const struct pinned_thread *thread, struct catalog *catalog, struct bits wanted,
                                struct capacity *capacity)
{
    int kind = thread->cpu->kind;
    struct method method = {.mux = MUX_SAMPLER, .mode = thread->source->mode, .origin = thread->source->origin};
    struct plan *plan = plan_new(thread->source->machine, catalog, &method, wanted);
    for (int event = 0; event < capacity->profile->event_count; event++)
        plan->kinds[kind].refusals[event] = why_refused(thread, capacity->profile, event);
    plan_pack(plan, kind, capacity);
    plan_bind(plan);
    return plan;
}

/* Assumes one counter fewer. The fixed counter for cycles goes first, since the NMI watchdog takes that one. */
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

struct plan *selftest_plan(const struct pinned_thread *thread, struct catalog *catalog, struct bits wanted)
{
    struct capacity capacity = capacity_of(catalog->profiles[thread->cpu->kind]);
    for (;;) {
        struct plan *plan = plan_within(thread, catalog, wanted, &capacity);
        if (all_groups_run(thread, plan) || !shrink(&capacity))
            return plan;
        plan_release(plan);
    }
}

/* Measures how many loads fit in `turn_ns`, which also warms the caches. */
static uint32_t loads_per_turn(struct workload *workload, int64_t turn_ns)
{
    struct clock *clock = workload->clock;
    int64_t start_ns = clock->now_ns(clock);
    int64_t elapsed_ns = 0;
    double loads = 0;
    while (elapsed_ns < WARM_UP_NS) {
        workload->run(&workload->chase, BATCH_LOADS);
        loads += BATCH_LOADS;
        elapsed_ns = clock->now_ns(clock) - start_ns;
    }
    loads *= (double)turn_ns / (double)elapsed_ns;
    return loads < BATCH_LOADS ? BATCH_LOADS : (uint32_t)loads;
}

static void close_group(const struct pinned_thread *thread, counters **group)
{
    if (*group)
        thread->source->ops->close(thread->source, *group);
    *group = NULL;
}

/* Returns the time for which the group was started, or 0 if it failed. */
static uint64_t read_group(const struct pinned_thread *thread, counters *open, const struct group *group,
                           struct reading *reading, uint64_t *counts)
{
    struct totals totals = {0};
    reading->status = STATUS_FAILED;
    if (!open || thread->source->ops->read(thread->source, open, &totals) != 0)
        return 0;
    reading->status = STATUS_OK;
    reading->running_ns = totals.running_ns;
    memcpy(counts + group->counts_offset, totals.counts, (size_t)group->event_count * sizeof *counts);
    return totals.enabled_ns;
}

struct frame *selftest_count(const struct pinned_thread *thread, struct plan *plan, int64_t duration_ns,
                             double *loads_per_s)
{
    const struct kind_plan *kind = &plan->kinds[thread->cpu->kind];
    uint32_t loads = loads_per_turn(thread->workload, duration_ns / ROUNDS / (kind->group_count + 1));
    const struct profile *profile = plan->catalog->profiles[thread->cpu->kind];
    counters *groups[MAX_GROUPS] = {0};
    struct open_failure ignored;
    for (int i = 0; i < kind->group_count; i++)
        groups[i] = pinned_open_group(thread, profile, kind->groups[i].events, kind->groups[i].event_count, &ignored);
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < kind->group_count; i++)
            if (groups[i] && !count_loads(thread, groups[i], loads))
                close_group(thread, &groups[i]);

    struct frame *frame = frame_new(plan, 1);
    struct row *row = frame_add_row(frame, OWNER_CPU, thread->cpu->id, thread->cpu->kind);
    uint64_t window_ns = 0;
    double all_loads = 0;
    for (int i = 0; i < kind->group_count; i++) {
        uint64_t started_ns = read_group(thread, groups[i], &kind->groups[i], &row->readings[i], row->counts);
        window_ns += started_ns;
        all_loads += started_ns ? (double)loads * ROUNDS : 0;
        close_group(thread, &groups[i]);
    }
    for (int i = 0; i < kind->group_count; i++)
        row->readings[i].window_ns = window_ns;
    row->busy_ns = row->total_ns = window_ns; /* the chase never sleeps */
    frame->tick_ns = frame->duration_ns = window_ns ? (int64_t)window_ns : duration_ns;
    frame_finish(frame);
    *loads_per_s = all_loads * (double)NS_PER_S / (double)frame->duration_ns;
    return frame;
}
