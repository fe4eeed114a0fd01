/* Opens, switches and reads the groups of one target. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "state.h"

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
    return group->owner == counters_owner(target->spec.owner);
}

static void report_failure(struct sampler *sampler, struct target *target, const char *verb, const struct event *event,
                           int error)
{
    enum { MOST_NOTICE_BYTES = 1024 };
    if (!target->complained && sampler->notices.length < MOST_NOTICE_BYTES) {
        describe_failure(&sampler->notices, verb, event->name, &target->spec, error);
        text_add(&sampler->notices, "%s\n", error == EMFILE ? "; raise 'ulimit -Hn', or count less" : "");
    }
    target->complained = true;
}

static void open_planned_group(struct sampler *sampler, struct target *target, int group)
{
    struct open_failure failure;
    if (instances_open(&target->groups[group].instances, sampler->source, sampler->plan, target->spec, group, &failure))
        return;
    if (failure.fault != FAULT_OFFLINE)
        report_failure(sampler, target, "open", event_of(sampler, target, group, failure.member), failure.error);
    target->broken = true;
}

void target_open(struct sampler *sampler, struct target *target)
{
    const struct kind_plan *plan = plan_of(sampler, target);
    target->groups = xcalloc((size_t)plan->group_count, sizeof *target->groups);
    target->group_count = plan->group_count;
    target->broken = false;
    for (int i = 0; i < plan->group_count; i++)
        if (target_counts(target, &plan->groups[i]))
            open_planned_group(sampler, target, i);
    spare_open(sampler, target);
}

void target_close(struct sampler *sampler, struct target *target)
{
    for (int i = 0; i < target->group_count; i++)
        instances_close(&target->groups[i].instances);
    spare_close(sampler, &target->spare);
    free(target->groups);
    target->groups = NULL;
    target->group_count = 0;
}

void target_switch(struct sampler *sampler, struct target *target, int group, bool on)
{
    struct open_group *opened = target->groups ? &target->groups[group] : NULL;
    if (!opened || !opened->instances.count || opened->started == on)
        return;
    int error = instances_switch(&opened->instances, on);
    opened->started = on && !error;
    opened->interrupted = true;
    /* EBUSY means that no counter is free; the group then merely gets no running time. */
    if (error && error != EBUSY) {
        opened->failed = target->broken = true;
        if (error != ENODEV)
            report_failure(sampler, target, on ? "start" : "stop", event_of(sampler, target, group, 0), error);
    }
}

void target_stop(struct sampler *sampler, struct target *target)
{
    for (int i = 0; i < target->group_count; i++)
        target_switch(sampler, target, i, false);
    spare_switch(sampler, &target->spare, false);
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
    struct totals growth;
    int error = instances_read(&opened->instances, &growth);
    int64_t now_ns = sampler->clock->now_ns(sampler->clock), elapsed_ns = now_ns - opened->read_ns;
    opened->read_ns = now_ns;
    if (error)
        return error;
    memcpy(row->counts + group->counts_offset, growth.counts, (size_t)group->event_count * sizeof *row->counts);
    /* When its CPU goes offline, a group's time_enabled stands still. A lone event shows that in no other way. */
    bool should_run = opened->started && (!opened->interrupted || opened->instances.items[0].last.enabled_ns);
    if (!source->per_task && should_run && !growth.enabled_ns && elapsed_ns > NS_PER_MS)
        return ENODEV;
    struct reading *reading = &row->readings[index];
    if (growth.partial)
        row->partial = growth.partial;
    reading->running_ns = growth.running_ns;
    reading->window_ns = source->per_task ? growth.active_ns : (uint64_t)elapsed_ns;
    /* For a group that is never stopped, time_enabled is more exact than our clock, which is read a moment later. */
    bool rotated = !group->software && sampler->rotations[target->spec.kind][group->owner].group_count > 1;
    if (!source->per_task && !rotated && growth.enabled_ns)
        reading->window_ns = growth.enabled_ns;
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
        int error = opened->instances.count ? read_group(sampler, target, i, row) : ENODEV;
        row->readings[i].status = error || opened->failed ? STATUS_FAILED : STATUS_OK;
        if (error && error != ENODEV)
            report_failure(sampler, target, "read", event_of(sampler, target, i, 0), error);
        target->broken |= error && error != ERANGE;
        sound &= !error;
        opened->failed = opened->interrupted = false;
    }
    spare_read(sampler, &target->spare, row);
    if (sampler->source->per_task && sampler->method.mux == MUX_KERNEL)
        watch_rotation(sampler, target, row);
    target->complained &= !sound;
}
