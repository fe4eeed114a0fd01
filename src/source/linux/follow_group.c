/* A task's event covers one thread and those that it starts later, so one of our groups is a perf group on each
 * thread that exists when it opens. Each has a clock beside it that never stops, since a group's own times stand
 * still while it is switched off. */
#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "follow.h"
#include "misstop/alloc.h"

enum { OPEN_TRIES = 3, KEPT_DESCRIPTORS = 12 };

/* The OS accounts time in steps of up to 10 ms. */
#define UNSEEN_NS (40 * NS_PER_MS)

struct part {
    struct perf_place place;
    struct perf_group group, clock;
};

struct follow_group {
    const struct event *events[MAX_GROUP_EVENTS];
    int event_count, kind;
    struct part *parts;
    int part_count;
    bool awaits_exec;
    int pid, tid;                     /* of a task's row; else 0 */
    uint64_t active_ns, accounted_ns; /* at the last read: by our clocks, and by the OS */
};

static bool open_events(const struct follow *follow, const struct follow_group *group, struct part *part,
                        struct open_failure *failure)
{
    /* A member may be refused if the task starts a thread just after the leader has opened. */
    for (int tries = 1;; tries++) {
        if (perf_group_open(&part->group, &follow->source, group->kind, &part->place, NULL, group->events,
                            group->event_count, failure))
            return true;
        if (failure->fault != FAULT_GROUP || part->place.inherit == INHERIT_NONE || tries == OPEN_TRIES)
            return false;
    }
}

/* How many descriptors a process will need cannot be told beforehand. If its events took the last, /proc would seem
 * to have no threads, and a group on none of them counts 0. Descriptors are given out lowest first. */
static bool leaves_descriptors(const struct part *part, struct open_failure *failure)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) || (rlim_t)part->clock.fds[0] + KEPT_DESCRIPTORS < limit.rlim_cur)
        return true;
    *failure = (struct open_failure){FAULT_DESCRIPTORS, 0, EMFILE};
    return false;
}

static void close_part(struct part *part)
{
    perf_group_close(&part->group);
    perf_group_close(&part->clock);
}

static bool add_part(const struct follow *follow, struct follow_group *group, struct perf_place place,
                     struct open_failure *failure)
{
    struct part part = {.place = place};
    place.on_exec = group->awaits_exec;
    if (!open_events(follow, group, &part, failure) || !perf_clock_open(&part.clock, &place, failure) ||
        !leaves_descriptors(&part, failure)) {
        close_part(&part);
        return failure->error == ESRCH;
    }
    group->parts = xgrow(group->parts, group->part_count, sizeof part);
    group->parts[group->part_count++] = part;
    return true;
}

static struct ids threads_of(const struct follow *follow, const struct target *target)
{
    struct ids pids = {0}, tids = {0};
    struct task_stat stat;
    if (follow->rows == ROWS_OF_THREADS) {
        ids_add(&tids, target->tid);
        return tids;
    }
    for (const struct followed_process *process = follow->processes;
         process < follow->processes + follow->process_count; process++)
        if ((target->type != TARGET_TASK || target->pid == process->pid) && follow_is_alive(process, &stat))
            ids_add(&pids, process->pid);
    if (follow->command && !follow->awaits_exec)
        procfs_add_descendants(&pids);
    for (int i = 0; i < pids.count; i++)
        procfs_add_threads(pids.items[i], &tids);
    free(pids.items);
    return tids;
}

static bool add_parts(const struct follow *follow, struct follow_group *group, const struct target *target,
                      struct open_failure *failure)
{
    if (target->type == TARGET_SELF)
        return add_part(follow, group, (struct perf_place){.pid = 0, .cpu = -1}, failure);
    struct perf_place place = {.pid = follow->cgroup_fd, .cpu = target->type == TARGET_TASK ? -1 : target->cpu};
    place.cgroup = follow->cgroup_fd >= 0;
    if (place.cgroup)
        return add_part(follow, group, place, failure);
    place.inherit = follow->command ? INHERIT_ALL : follow->rows == ROWS_OF_THREADS ? INHERIT_NONE : INHERIT_THREADS;
    struct ids tids = threads_of(follow, target);
    bool ok = true;
    for (int i = 0; ok && i < tids.count; i++) {
        place.pid = tids.items[i];
        ok = add_part(follow, group, place, failure);
    }
    free(tids.items);
    return ok;
}

/* The kernel takes a task's events away when it runs a program that gains privileges, and they go on reading as
 * if it slept. Only the OS's own account of its time gives that away. */
static bool has_slipped_away(const struct follow *follow, struct follow_group *group, uint64_t active_ns)
{
    struct task_stat stat;
    if (!group->pid || !(follow->rows == ROWS_OF_THREADS ? procfs_stat(group->pid, group->tid, &stat)
                                                         : procfs_process_stat(group->pid, &stat)))
        return false;
    uint64_t seen_ns = active_ns - group->active_ns;
    /* A task loses its events before it frees its memory, which can take long. */
    bool slipped = !stat.exiting && stat.busy_ns > group->accounted_ns + 2 * seen_ns + UNSEEN_NS;
    group->active_ns = active_ns;
    group->accounted_ns = stat.busy_ns;
    return slipped;
}

counters *follow_open(struct source *source, const struct target *target, const struct event *const *events, int count,
                      struct open_failure *failure)
{
    const struct follow *follow = (struct follow *)source;
    struct follow_group *group = xcalloc(1, sizeof *group);
    group->parts = xcalloc(0, sizeof *group->parts); /* every thread may have gone */
    group->kind = target->kind;
    group->awaits_exec = follow->awaits_exec && target->type != TARGET_SELF;
    for (; group->event_count < count; group->event_count++)
        group->events[group->event_count] = events[group->event_count];
    if (!add_parts(follow, group, target, failure)) {
        follow_close(source, group);
        return NULL;
    }
    if (target->type == TARGET_TASK) {
        group->pid = target->pid;
        group->tid = target->tid;
        has_slipped_away(follow, group, 0);
    }
    return group;
}

/* Only at open can an event be told to start at exec. Until then the command has no children to lose. */
static int reopen_for_exec(const struct follow *follow, const struct follow_group *group, struct part *part, bool on)
{
    struct open_failure failure;
    perf_group_close(&part->group);
    part->place.on_exec = on;
    return open_events(follow, group, part, &failure) ? 0 : failure.error;
}

static int switch_parts(const struct follow *follow, struct follow_group *group, bool on)
{
    int error = 0;
    for (struct part *part = group->parts; !error && part < group->parts + group->part_count; part++)
        error = group->awaits_exec && follow->awaits_exec ? reopen_for_exec(follow, group, part, on)
                                                          : perf_group_switch(&part->group, on);
    return error;
}

int follow_start(struct source *source, counters *group)
{
    return switch_parts((struct follow *)source, group, true);
}

int follow_stop(struct source *source, counters *group)
{
    return switch_parts((struct follow *)source, group, false);
}

int follow_read(struct source *source, counters *handle, struct totals *totals)
{
    struct follow_group *group = handle;
    *totals = (struct totals){0};
    for (const struct part *part = group->parts; part < group->parts + group->part_count; part++) {
        struct totals own, clock;
        /* The clock first, so that a task which wakes in between is not taken for one that got no counters. */
        int error = perf_group_read(&part->clock, &clock);
        if (error || (error = perf_group_read(&part->group, &own)))
            return error;
        totals->active_ns += clock.running_ns;
        totals->enabled_ns += own.enabled_ns;
        totals->running_ns += own.running_ns;
        for (int i = 0; i < group->event_count; i++)
            totals->counts[i] += own.counts[i];
    }
    return has_slipped_away((struct follow *)source, group, totals->active_ns) ? ESTALE : 0;
}

void follow_close(struct source *source, counters *handle)
{
    struct follow_group *group = handle;
    (void)source;
    for (int i = 0; i < group->part_count; i++)
        close_part(&group->parts[i]);
    free(group->parts);
    free(group);
}
