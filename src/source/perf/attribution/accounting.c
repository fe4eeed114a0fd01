#include "accounting.h"

#include <stdlib.h>

#include "misstop/alloc.h"

/* A group that was off the PMU for longer than this has missed switches. */
enum { GAP_NS = 20000 };

enum { NO_ACCOUNT = -1 };

static const struct task_id unknown = {UNKNOWN_TASK, UNKNOWN_TASK};

struct task_account {
    struct task_id task;
    int cgroup;
    int older;   /* the same thread's account before this one, or NO_ACCOUNT */
    bool closed; /* its contents have moved to another */
    uint64_t active_ns;
};

struct task_counts {
    uint64_t running_ns, counts[MAX_GROUP_EVENTS];
};

static bool is_known(struct task_id task)
{
    return task.tid != UNKNOWN_TASK && task.pid != UNKNOWN_TASK;
}

static int newest_account(const struct accounting *accounting, int tid)
{
    int index = idmap_find(&accounting->index, tid);
    return index < 0 ? NO_ACCOUNT : accounting->newest[index];
}

static int find_account(const struct accounting *accounting, struct task_id task, int cgroup)
{
    for (int i = newest_account(accounting, task.tid); i != NO_ACCOUNT; i = accounting->accounts[i].older)
        if (accounting->accounts[i].cgroup == cgroup && accounting->accounts[i].task.pid == task.pid)
            return i;
    return NO_ACCOUNT;
}

static int add_account(struct accounting *accounting, struct task_id task, int cgroup)
{
    int older = newest_account(accounting, task.tid);
    if (older == NO_ACCOUNT)
        accounting->newest = xgrow(accounting->newest, accounting->index.count, sizeof *accounting->newest);
    accounting->newest[idmap_add(&accounting->index, task.tid)] = accounting->account_count;
    accounting->accounts = xgrow(accounting->accounts, accounting->account_count, sizeof *accounting->accounts);
    accounting->accounts[accounting->account_count] = (struct task_account){task, cgroup, .older = older};
    if (task.tid)
        task_names_look_up(accounting->task_names, task);
    return accounting->account_count++;
}

/* The idle task, unknown tasks and those outside our pid namespace share the account of tid 0, the unattributed row. */
static int account_of(struct accounting *accounting, struct task_id task, int cgroup)
{
    if (!is_known(task) || !task.tid) {
        task = (struct task_id){0, 0};
        cgroup = UNKNOWN_CGROUP;
    }
    int index = find_account(accounting, task, cgroup);
    if (index == NO_ACCOUNT)
        return add_account(accounting, task, cgroup);
    accounting->accounts[index].closed = false;
    return index;
}

static struct task_counts *share_of(struct accounted_group *group, int account)
{
    for (; group->share_count <= account; group->share_count++)
        group->shares = xgrow(group->shares, group->share_count, sizeof *group->shares);
    return &group->shares[account];
}

/* Moves what a task was charged with while its cgroup was unknown. */
static void assign_cgroup(struct accounting *accounting, struct task_id task, int cgroup)
{
    int from = find_account(accounting, task, UNKNOWN_CGROUP);
    if (from == NO_ACCOUNT || accounting->accounts[from].closed || !task.tid || cgroup == UNKNOWN_CGROUP)
        return;
    int to = account_of(accounting, task, cgroup);
    accounting->accounts[to].active_ns += accounting->accounts[from].active_ns;
    accounting->accounts[from].active_ns = 0;
    accounting->accounts[from].closed = true;
    for (struct accounted_group *group = accounting->groups; group; group = group->next) {
        struct task_counts moved = *share_of(group, from), *share = share_of(group, to);
        share->running_ns += moved.running_ns;
        for (int i = 0; i < group->event_count; i++)
            share->counts[i] += moved.counts[i];
        *share_of(group, from) = (struct task_counts){0};
    }
}

static void charge_counts(struct accounting *accounting, struct accounted_group *group, struct task_id task, int cgroup,
                          const struct totals *totals)
{
    const struct totals *charged = &group->charged;
    /* A read and a sample can arrive out of order. The older one adds nothing, since the totals are cumulative. */
    if (totals->running_ns <= charged->running_ns)
        return;
    for (int i = 0; i < group->event_count; i++)
        if (totals->counts[i] < charged->counts[i])
            return;
    uint64_t running_ns = totals->running_ns - charged->running_ns;
    bool gap = totals->enabled_ns - charged->enabled_ns > running_ns + GAP_NS;
    struct task_counts *share =
        share_of(group, account_of(accounting, gap || group->after_loss ? unknown : task, cgroup));
    share->running_ns += running_ns;
    for (int i = 0; i < group->event_count; i++)
        share->counts[i] += totals->counts[i] - charged->counts[i];
    group->unbroken &= !gap && !group->after_loss;
    accounting->lost_work |= group->after_loss;
    group->after_loss = false;
    group->charged = *totals;
}

static void charge_time(struct accounting *accounting, struct task_id task, uint64_t until_ns)
{
    if (until_ns <= accounting->since_ns)
        return;
    int account = account_of(accounting, task, accounting->running_cgroup);
    accounting->lost_work |= accounting->after_loss;
    accounting->accounts[account].active_ns += until_ns - accounting->since_ns;
    accounting->since_ns = until_ns;
}

void accounting_sample(struct accounting *accounting, struct accounted_group *group, struct task_id leaving, int cgroup,
                       const struct totals *totals)
{
    struct task_id task = is_known(leaving) ? leaving : accounting->running;
    assign_cgroup(accounting, task, cgroup);
    charge_counts(accounting, group, task, cgroup, totals);
    accounting->running_cgroup = cgroup;
    group->awaits_task = true;
}

void accounting_switch(struct accounting *accounting, struct task_id leaving, struct task_id coming, uint64_t time_ns)
{
    charge_time(accounting, is_known(leaving) && !accounting->after_loss ? leaving : accounting->running, time_ns);
    accounting->after_loss = false;
    accounting->running = coming;
    accounting->running_cgroup = UNKNOWN_CGROUP;
    for (struct accounted_group *group = accounting->groups; group; group = group->next) {
        if (group->awaits_task)
            group->task = coming;
        group->awaits_task = false;
    }
}

void accounting_timer_sample(struct accounting *accounting, struct task_id running, uint64_t time_ns)
{
    if (is_known(accounting->running))
        return;
    if (accounting->after_loss)
        charge_time(accounting, unknown, time_ns);
    accounting->after_loss = false;
    accounting->running = running;
}

void accounting_records_lost(struct accounting *accounting)
{
    accounting->running = unknown;
    accounting->running_cgroup = UNKNOWN_CGROUP;
    accounting->after_loss = accounting->lost_work = true;
    for (struct accounted_group *group = accounting->groups; group; group = group->next) {
        group->after_loss = true;
        group->task = unknown;
    }
}

void accounting_started(struct accounting *accounting, struct accounted_group *group)
{
    group->unbroken |= !accounting->rotated;
    group->task = accounting->running;
    group->on = true;
}

void accounting_stopped(struct accounting *accounting, struct accounted_group *group)
{
    accounting->rotated = true;
    group->on = group->unbroken = false;
}

void accounting_read(struct accounting *accounting, struct accounted_group *group, const struct totals *totals)
{
    charge_counts(accounting, group, is_known(group->task) ? group->task : accounting->running, UNKNOWN_CGROUP, totals);
}

/* The cgroup of a task that has not been sampled since it last ran: its present one, or else its last known one. */
static int unsampled_cgroup(struct accounting *accounting, struct task_id task)
{
    int current = cgroup_paths_current(&accounting->task_names->cgroups, task);
    if (current != UNKNOWN_CGROUP)
        return current;
    for (int i = newest_account(accounting, task.tid); i != NO_ACCOUNT; i = accounting->accounts[i].older)
        if (accounting->accounts[i].cgroup != UNKNOWN_CGROUP)
            return accounting->accounts[i].cgroup;
    return UNKNOWN_CGROUP;
}

static void assign_unsampled(struct accounting *accounting)
{
    for (int i = 0; i < accounting->account_count; i++) {
        struct task_account account = accounting->accounts[i];
        if (account.task.tid && account.cgroup == UNKNOWN_CGROUP && !account.closed)
            assign_cgroup(accounting, account.task, unsampled_cgroup(accounting, account.task));
    }
}

static void visit_account(struct accounting *accounting, int cpu, int index, task_sample_visitor *visit, void *context)
{
    const struct task_account *account = &accounting->accounts[index];
    struct task_sample sample = {cpu, account->task.tid, account->task.pid, .active_ns = account->active_ns};
    sample.lost_records = accounting->lost_work;
    if (sample.tid)
        task_names_fill(accounting->task_names, &sample, account->cgroup);
    for (struct accounted_group *group = accounting->groups; group; group = group->next) {
        const struct task_counts *share = share_of(group, index);
        sample.group = group->handle;
        sample.counts = share->counts;
        /* The group's running time and the switch records' times differ slightly. That must not scale the counts of a
         * group that ran throughout. */
        sample.running_ns = group->unbroken ? account->active_ns : share->running_ns;
        visit(context, &sample);
    }
}

void accounting_collect(struct accounting *accounting, int cpu, uint64_t now_ns, task_sample_visitor *visit,
                        void *context)
{
    charge_time(accounting, accounting->running, now_ns);
    account_of(accounting, unknown, UNKNOWN_CGROUP);
    assign_unsampled(accounting);
    for (int i = 0; i < accounting->account_count; i++)
        if (!accounting->accounts[i].closed)
            visit_account(accounting, cpu, i, visit, context);
    idmap_free(&accounting->index);
    accounting->account_count = 0;
    accounting->rotated = accounting->lost_work = false;
    for (struct accounted_group *group = accounting->groups; group; group = group->next) {
        group->share_count = 0;
        group->unbroken = group->on;
    }
}

void accounting_add(struct accounting *accounting, struct accounted_group *group)
{
    group->task = unknown;
    group->next = accounting->groups;
    accounting->groups = group;
}

void accounting_remove(struct accounting *accounting, struct accounted_group *group)
{
    struct accounted_group **link = &accounting->groups;
    while (*link != group)
        link = &(*link)->next;
    *link = group->next;
    free(group->shares);
}

void accounting_free(struct accounting *accounting)
{
    idmap_free(&accounting->index);
    free(accounting->accounts);
    free(accounting->newest);
}
