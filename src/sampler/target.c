/* Opens, switches and reads the groups of one target. */
#include <errno.h>
#include <stdlib.h>

#include "misstop/alloc.h"
#include "state.h"

/* Far more than any event can count, even one that adds up a queue's length in each cycle. */
static const double MOST_PER_NS = 1000, SLACK = 1e7;

/* Enough for the kernel to give each of many groups a turn. */
#define STARVATION_NS (300 * NS_PER_MS)

static const struct kind_plan *plan_of(const struct sampler *sampler, const struct station *station)
{
    return &sampler->plan->kinds[station->target.kind];
}

static const struct event *event_of(const struct sampler *sampler, const struct station *station, int group, int member)
{
    return &sampler->catalog->profiles[station->target.kind]
                ->events[plan_of(sampler, station)->groups[group].events[member]];
}

bool station_counts(const struct station *station, const struct group *group)
{
    /* Software events follow a task onto every kind of core, so only one of its stations may count them. */
    if (station->target.type == TARGET_TASK && group->domain == DOMAIN_SOFTWARE)
        return station->target.kind == 0;
    return (station->target.type == TARGET_CACHE) == (group->domain == DOMAIN_SHARED);
}

static void complain(struct sampler *sampler, struct station *station, const char *verb, const struct event *event,
                     int error)
{
    enum { MOST_NOTICE_BYTES = 1024 };
    if (!station->complained && sampler->notices.length < MOST_NOTICE_BYTES) {
        describe_failure(&sampler->notices, verb, event->name, &station->target, error);
        text_add(&sampler->notices, "%s\n", error == EMFILE ? "; raise 'ulimit -Hn', or count less" : "");
    }
    station->complained = true;
}

counters *station_open_group(struct sampler *sampler, const struct station *station, int group,
                             struct open_failure *failure)
{
    const struct event *events[MAX_GROUP_EVENTS] = {0};
    int count = plan_of(sampler, station)->groups[group].event_count;
    for (int i = 0; i < count; i++)
        events[i] = event_of(sampler, station, group, i);
    return sampler->source->ops->open(sampler->source, &station->target, events, count, failure);
}

static void open_slot(struct sampler *sampler, struct station *station, int group)
{
    struct source *source = sampler->source;
    struct open_failure failure;
    struct slot *slot = &station->slots[group];
    slot->handle = station_open_group(sampler, station, group, &failure);
    if (!slot->handle && failure.fault != FAULT_OFFLINE)
        complain(sampler, station, "open", event_of(sampler, station, group, failure.member), failure.error);
    station->broken |= !slot->handle;
    /* A simulated task's groups open with all that it has ever done, and that is counted only once. */
    if (slot->handle && station->reopened && station->target.type == TARGET_TASK)
        source->ops->read(source, slot->handle, &slot->last);
}

void station_open(struct sampler *sampler, struct station *station)
{
    const struct kind_plan *plan = plan_of(sampler, station);
    station->slots = xcalloc((size_t)plan->group_count, sizeof *station->slots);
    station->broken = false;
    for (int i = 0; i < plan->group_count; i++)
        if (station_counts(station, &plan->groups[i]))
            open_slot(sampler, station, i);
    spare_open(sampler, station);
    station->reopened = true;
}

void station_close(struct sampler *sampler, struct station *station)
{
    for (int i = 0; station->slots && i < plan_of(sampler, station)->group_count; i++)
        if (station->slots[i].handle)
            sampler->source->ops->close(sampler->source, station->slots[i].handle);
    spare_close(sampler, &station->spare);
    free(station->slots);
    station->slots = NULL;
}

void station_switch(struct sampler *sampler, struct station *station, int group, bool on)
{
    struct slot *slot = station->slots ? &station->slots[group] : NULL;
    if (!slot || !slot->handle || slot->started == on)
        return;
    int error = (on ? sampler->source->ops->start : sampler->source->ops->stop)(sampler->source, slot->handle);
    slot->started = on && !error;
    slot->interrupted = true;
    /* Without counters it merely gets no running time. */
    if (error && error != EBUSY) {
        slot->failed = station->broken = true;
        if (error != ENODEV)
            complain(sampler, station, on ? "start" : "stop", event_of(sampler, station, group, 0), error);
    }
}

void station_start(struct sampler *sampler, struct station *station)
{
    for (int i = 0; station->slots && i < plan_of(sampler, station)->group_count; i++) {
        struct slot *slot = &station->slots[i];
        if (!slot->read_ns)
            slot->read_ns = sampler->clock->now_ns(sampler->clock);
        if (turns_running(sampler, station->target.kind, i))
            station_switch(sampler, station, i, true);
    }
}

void station_stop(struct sampler *sampler, struct station *station)
{
    for (int i = 0; station->slots && i < plan_of(sampler, station)->group_count; i++)
        station_switch(sampler, station, i, false);
    spare_switch(sampler, &station->spare, false);
}

/* Differences are taken modulo 2^64, so a total may wrap; one that falls or leaps gives a difference too large. */
bool totals_difference(const struct totals *now, const struct totals *last, int count, uint64_t *counts)
{
    if (now->running_ns < last->running_ns || now->enabled_ns < last->enabled_ns || now->active_ns < last->active_ns)
        return false;
    for (int i = 0; i < count; i++)
        if ((double)(now->counts[i] - last->counts[i]) >
            (double)(now->running_ns - last->running_ns) * MOST_PER_NS + SLACK)
            return false;
    for (int i = 0; i < count; i++)
        counts[i] = now->counts[i] - last->counts[i];
    return true;
}

static void watch_starvation(struct sampler *sampler, const struct station *station, struct slot *slot,
                             const struct reading *reading)
{
    slot->starved_ns = reading->running_ns ? 0 : slot->starved_ns + reading->window_ns;
    /* A task's groups for one kind of core rightly stand still while it is on another. */
    if (slot->starved_ns < (uint64_t)STARVATION_NS ||
        (station->target.type == TARGET_TASK && sampler->catalog->kind_count > 1))
        return;
    slot->starved_ns = 0;
    sampler->must_replan = true;
    sampler->starved_on[station->target.kind] = station->target.type == TARGET_TASK ? NOWHERE : station->target.cpu;
    trials_forget(&sampler->trials[station->target.kind]);
}

/* Returns 0 or an errno. */
static int read_slot(struct sampler *sampler, struct station *station, int index, struct row *row)
{
    struct source *source = sampler->source;
    const struct group *group = &plan_of(sampler, station)->groups[index];
    struct slot *slot = &station->slots[index];
    struct totals now, last = slot->last;
    int error = source->ops->read(source, slot->handle, &now);
    if (error)
        return error;
    int64_t now_ns = sampler->clock->now_ns(sampler->clock), elapsed_ns = now_ns - slot->read_ns;
    slot->last = now;
    slot->read_ns = now_ns;
    if (!totals_difference(&now, &last, group->event_count, row->counts + group->first_slot))
        return ERANGE;
    /* The clocks of a group that has lost its CPU stand still, and a lone event shows it in no other way. */
    uint64_t enabled_ns = now.enabled_ns - last.enabled_ns;
    bool steady = slot->started && !slot->interrupted;
    if (!source->follows_tasks && slot->started && !enabled_ns && elapsed_ns > NS_PER_MS && (steady || now.enabled_ns))
        return ENODEV;
    struct reading *reading = &row->readings[index];
    if (now.partial)
        row->partial = now.partial;
    reading->running_ns = now.running_ns - last.running_ns;
    reading->window_ns = source->follows_tasks ? now.active_ns - last.active_ns : (uint64_t)elapsed_ns;
    /* The source's own clock has no gap between the read and ours. */
    if (!source->follows_tasks && sampler->lanes[station->target.kind][group->domain].group_count < 2 && enabled_ns)
        reading->window_ns = enabled_ns;
    watch_starvation(sampler, station, slot, reading);
    return 0;
}

/* The kernel rotates a task's groups only if the task is on a CPU when the timer fires. A task that always runs
 * between two firings keeps the same group for ever, and no delay of the rotation can help it. */
static void watch_rotation(struct sampler *sampler, struct station *station, const struct row *row)
{
    enum { PATIENCE_ROUNDS = 2 };
    const struct kind_plan *plan = plan_of(sampler, station);
    uint64_t running_ns = 0;
    for (int i = 0; i < plan->group_count; i++)
        running_ns += plan->groups[i].domain == DOMAIN_CORE ? row->readings[i].running_ns : 0;
    int64_t round_ns = plan_groups_in(plan, DOMAIN_CORE) * rotation_interval_ns(sampler, row->kind);
    for (int i = 0; i < plan->group_count; i++) {
        struct slot *slot = &station->slots[i];
        if (plan->groups[i].domain != DOMAIN_CORE || row->readings[i].status != STATUS_OK)
            continue;
        slot->passed_over_ns = row->readings[i].running_ns ? 0 : slot->passed_over_ns + running_ns;
        if (slot->passed_over_ns <= (uint64_t)(PATIENCE_ROUNDS * round_ns))
            continue;
        /* It may also be that others have taken the counters which this group needs. */
        trials_forget(&sampler->trials[row->kind]);
        sampler->rotation_stalled = sampler->must_replan = true;
    }
}

void station_read(struct sampler *sampler, struct station *station, struct row *row)
{
    const struct kind_plan *plan = plan_of(sampler, station);
    bool sound = true;
    for (int i = 0; i < plan->group_count; i++) {
        struct slot *slot = &station->slots[i];
        if (!station_counts(station, &plan->groups[i]))
            continue;
        int error = slot->handle ? read_slot(sampler, station, i, row) : ENODEV;
        row->readings[i].status = error || slot->failed ? STATUS_FAILED : STATUS_OK;
        if (error && error != ENODEV)
            complain(sampler, station, "read", event_of(sampler, station, i, 0), error);
        station->broken |= error && error != ERANGE;
        sound &= !error;
        slot->failed = slot->interrupted = false;
    }
    spare_read(sampler, &station->spare, row);
    if (sampler->source->follows_tasks && sampler->method.mux == MUX_KERNEL)
        watch_rotation(sampler, station, row);
    station->complained &= !sound;
}
