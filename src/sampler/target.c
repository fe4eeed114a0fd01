/* Opens, switches and reads the groups of one target. */
#include <errno.h>
#include <stdlib.h>

#include "misstop/alloc.h"
#include "state.h"

/* Far more than any event can count, even one that adds up a queue's length in each cycle. */
static const double MOST_PER_NS = 1000, SLACK = 1e7;

/* Enough for the kernel to give each of many groups a turn. */
#define STARVATION_NS (300 * NS_PER_MS)

static const struct kind_plan *plan_of(const struct sampler *sampler, const struct target *target)
{
    return &sampler->plan->kinds[target->spec.kind];
}

static const struct event *event_of(const struct sampler *sampler, const struct target *target, int group, int member)
{
    return &sampler->catalog->profiles[target->spec.kind]
                ->events[plan_of(sampler, target)->groups[group].events[member]];
}

bool target_counts(const struct target *target, const struct group *group)
{
    /* Software events follow a task onto every kind of core, so only one of its targets may count them. */
    if (target->spec.owner == OWNER_TASK && group->software)
        return target->spec.kind == 0;
    return (target->spec.owner == OWNER_L3) == (owner_is_shared(group->owner));
}

static void complain(struct sampler *sampler, struct target *target, const char *verb, const struct event *event,
                     int error)
{
    enum { MOST_NOTICE_BYTES = 1024 };
    if (!target->complained && sampler->notices.length < MOST_NOTICE_BYTES) {
        describe_failure(&sampler->notices, verb, event->name, &target->spec, error);
        text_add(&sampler->notices, "%s\n", error == EMFILE ? "; raise 'ulimit -Hn', or count less" : "");
    }
    target->complained = true;
}

counters *target_open_group(struct sampler *sampler, const struct target *target, int group,
                            struct open_failure *failure)
{
    const struct event *events[MAX_GROUP_EVENTS] = {0};
    int count = plan_of(sampler, target)->groups[group].event_count;
    for (int i = 0; i < count; i++)
        events[i] = event_of(sampler, target, group, i);
    return sampler->source->ops->open(sampler->source, &target->spec, events, count, failure);
}

static void open_planned_group(struct sampler *sampler, struct target *target, int group)
{
    struct source *source = sampler->source;
    struct open_failure failure;
    struct open_group *opened = &target->groups[group];
    opened->handle = target_open_group(sampler, target, group, &failure);
    if (!opened->handle && failure.fault != FAULT_OFFLINE)
        complain(sampler, target, "open", event_of(sampler, target, group, failure.member), failure.error);
    target->broken |= !opened->handle;
    /* A simulated task's groups open with all that it has ever done, and that is counted only once. */
    if (opened->handle && target->reopened && target->spec.owner == OWNER_TASK)
        source->ops->read(source, opened->handle, &opened->last);
}

void target_open(struct sampler *sampler, struct target *target)
{
    const struct kind_plan *plan = plan_of(sampler, target);
    target->groups = xcalloc((size_t)plan->group_count, sizeof *target->groups);
    target->broken = false;
    for (int i = 0; i < plan->group_count; i++)
        if (target_counts(target, &plan->groups[i]))
            open_planned_group(sampler, target, i);
    spare_open(sampler, target);
    target->reopened = true;
}

void target_close(struct sampler *sampler, struct target *target)
{
    for (int i = 0; target->groups && i < plan_of(sampler, target)->group_count; i++)
        if (target->groups[i].handle)
            sampler->source->ops->close(sampler->source, target->groups[i].handle);
    spare_close(sampler, &target->spare);
    free(target->groups);
    target->groups = NULL;
}

void target_switch(struct sampler *sampler, struct target *target, int group, bool on)
{
    struct open_group *opened = target->groups ? &target->groups[group] : NULL;
    if (!opened || !opened->handle || opened->started == on)
        return;
    int error = (on ? sampler->source->ops->start : sampler->source->ops->stop)(sampler->source, opened->handle);
    opened->started = on && !error;
    opened->interrupted = true;
    /* Without counters it merely gets no running time. */
    if (error && error != EBUSY) {
        opened->failed = target->broken = true;
        if (error != ENODEV)
            complain(sampler, target, on ? "start" : "stop", event_of(sampler, target, group, 0), error);
    }
}

void target_start(struct sampler *sampler, struct target *target)
{
    for (int i = 0; target->groups && i < plan_of(sampler, target)->group_count; i++) {
        struct open_group *opened = &target->groups[i];
        if (!opened->read_ns)
            opened->read_ns = sampler->clock->now_ns(sampler->clock);
        if (rotation_running(sampler, target->spec.kind, i))
            target_switch(sampler, target, i, true);
    }
}

void target_stop(struct sampler *sampler, struct target *target)
{
    for (int i = 0; target->groups && i < plan_of(sampler, target)->group_count; i++)
        target_switch(sampler, target, i, false);
    spare_switch(sampler, &target->spare, false);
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

static void watch_starvation(struct sampler *sampler, const struct target *target, struct open_group *opened,
                             const struct reading *reading)
{
    opened->starved_ns = reading->running_ns ? 0 : opened->starved_ns + reading->window_ns;
    /* A task's groups for one kind of core rightly stand still while it is on another. */
    if (opened->starved_ns < (uint64_t)STARVATION_NS ||
        (target->spec.owner == OWNER_TASK && sampler->catalog->kind_count > 1))
        return;
    opened->starved_ns = 0;
    sampler->must_replan = true;
    sampler->starved_on[target->spec.kind] = target->spec.owner == OWNER_TASK ? NOWHERE : target->spec.cpu;
    probes_forget(&sampler->probes[target->spec.kind]);
}

/* Returns 0 or an errno. */
static int read_group(struct sampler *sampler, struct target *target, int index, struct row *row)
{
    struct source *source = sampler->source;
    const struct group *group = &plan_of(sampler, target)->groups[index];
    struct open_group *opened = &target->groups[index];
    struct totals now, last = opened->last;
    int error = source->ops->read(source, opened->handle, &now);
    if (error)
        return error;
    int64_t now_ns = sampler->clock->now_ns(sampler->clock), elapsed_ns = now_ns - opened->read_ns;
    opened->last = now;
    opened->read_ns = now_ns;
    if (!totals_difference(&now, &last, group->event_count, row->counts + group->counts_offset))
        return ERANGE;
    /* The clocks of a group that has lost its CPU stand still, and a lone event shows it in no other way. */
    uint64_t enabled_ns = now.enabled_ns - last.enabled_ns;
    bool steady = opened->started && !opened->interrupted;
    if (!source->per_task && opened->started && !enabled_ns && elapsed_ns > NS_PER_MS && (steady || now.enabled_ns))
        return ENODEV;
    struct reading *reading = &row->readings[index];
    if (now.partial)
        row->partial = now.partial;
    reading->running_ns = now.running_ns - last.running_ns;
    reading->window_ns = source->per_task ? now.active_ns - last.active_ns : (uint64_t)elapsed_ns;
    /* The source's own clock has no gap between the read and ours. */
    if (!source->per_task && (group->software || sampler->rotations[target->spec.kind][group->owner].group_count < 2) &&
        enabled_ns)
        reading->window_ns = enabled_ns;
    watch_starvation(sampler, target, opened, reading);
    return 0;
}

/* The kernel rotates a task's groups only if the task is on a CPU when the timer fires. A task that always runs
 * between two firings keeps the same group for ever, and no delay of the rotation can help it. */
static void watch_rotation(struct sampler *sampler, struct target *target, const struct row *row)
{
    enum { PATIENCE_ROUNDS = 2 };
    const struct kind_plan *plan = plan_of(sampler, target);
    uint64_t running_ns = 0;
    for (int i = 0; i < plan->group_count; i++)
        running_ns += group_on_core(&plan->groups[i]) ? row->readings[i].running_ns : 0;
    int64_t round_ns = plan_hardware_groups(plan, OWNER_CPU) * rotation_interval_ns(sampler, row->kind);
    for (int i = 0; i < plan->group_count; i++) {
        struct open_group *opened = &target->groups[i];
        if (!group_on_core(&plan->groups[i]) || row->readings[i].status != STATUS_OK)
            continue;
        opened->passed_over_ns = row->readings[i].running_ns ? 0 : opened->passed_over_ns + running_ns;
        if (opened->passed_over_ns <= (uint64_t)(PATIENCE_ROUNDS * round_ns))
            continue;
        /* It may also be that others have taken the counters which this group needs. */
        probes_forget(&sampler->probes[row->kind]);
        sampler->rotation_stalled = sampler->must_replan = true;
    }
}

void target_read(struct sampler *sampler, struct target *target, struct row *row)
{
    const struct kind_plan *plan = plan_of(sampler, target);
    bool sound = true;
    for (int i = 0; i < plan->group_count; i++) {
        struct open_group *opened = &target->groups[i];
        if (!target_counts(target, &plan->groups[i]))
            continue;
        int error = opened->handle ? read_group(sampler, target, i, row) : ENODEV;
        row->readings[i].status = error || opened->failed ? STATUS_FAILED : STATUS_OK;
        if (error && error != ENODEV)
            complain(sampler, target, "read", event_of(sampler, target, i, 0), error);
        target->broken |= error && error != ERANGE;
        sound &= !error;
        opened->failed = opened->interrupted = false;
    }
    spare_read(sampler, &target->spare, row);
    if (sampler->source->per_task && sampler->method.mux == MUX_KERNEL)
        watch_rotation(sampler, target, row);
    target->complained &= !sound;
}
