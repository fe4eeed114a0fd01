#include "accounting.h"

#include <stdlib.h>

#include "misstop/alloc.h"

/* A group that was off the PMU for longer than this has missed switches. */
enum { GAP_NS = 20000 };

enum { NO_ACCOUNT = -1 };

static const struct task_id unknown = {UNKNOWN_TASK, UNKNOWN_TASK};

struct account {
    struct task_id task;
    int cgroup;
    int older;   /* the same thread's account before this one, or NO_ACCOUNT */
    bool closed; /* its contents have moved to another */
    uint64_t active_ns;
};

struct share {
    uint64_t running_ns, counts[MAX_GROUP_EVENTS];
};

static bool is_known(struct task_id task)
{
    return task.tid != UNKNOWN_TASK && task.pid != UNKNOWN_TASK;
}

static int newest_account(const struct cpu_ledger *ledger, int tid)
{
    int index = idmap_find(&ledger->index, tid);
    return index < 0 ? NO_ACCOUNT : ledger->newest[index];
}

static int find_account(const struct cpu_ledger *ledger, struct task_id task, int cgroup)
{
    for (int i = newest_account(ledger, task.tid); i != NO_ACCOUNT; i = ledger->accounts[i].older)
        if (ledger->accounts[i].cgroup == cgroup && ledger->accounts[i].task.pid == task.pid)
            return i;
    return NO_ACCOUNT;
}

static int add_account(struct cpu_ledger *ledger, struct task_id task, int cgroup)
{
    int older = newest_account(ledger, task.tid);
    if (older == NO_ACCOUNT)
        ledger->newest = xgrow(ledger->newest, ledger->index.count, sizeof *ledger->newest);
    ledger->newest[idmap_add(&ledger->index, task.tid)] = ledger->account_count;
    ledger->accounts = xgrow(ledger->accounts, ledger->account_count, sizeof *ledger->accounts);
    ledger->accounts[ledger->account_count] = (struct account){task, cgroup, .older = older};
    if (task.tid)
        roster_meet(ledger->roster, task);
    return ledger->account_count++;
}

/* The idle task, and those outside our pid namespace, have the id of the unattributed. */
static int account_of(struct cpu_ledger *ledger, struct task_id task, int cgroup)
{
    if (!is_known(task) || !task.tid) {
        task = (struct task_id){0, 0};
        cgroup = UNKNOWN_CGROUP;
    }
    int index = find_account(ledger, task, cgroup);
    if (index == NO_ACCOUNT)
        return add_account(ledger, task, cgroup);
    ledger->accounts[index].closed = false;
    return index;
}

static struct share *share_of(struct ledger_group *group, int account)
{
    for (; group->share_count <= account; group->share_count++)
        group->shares = xgrow(group->shares, group->share_count, sizeof *group->shares);
    return &group->shares[account];
}

/* Moves what a task was charged with while its cgroup was unknown. */
static void assign_cgroup(struct cpu_ledger *ledger, struct task_id task, int cgroup)
{
    int from = find_account(ledger, task, UNKNOWN_CGROUP);
    if (from == NO_ACCOUNT || ledger->accounts[from].closed || !task.tid || cgroup == UNKNOWN_CGROUP)
        return;
    int to = account_of(ledger, task, cgroup);
    ledger->accounts[to].active_ns += ledger->accounts[from].active_ns;
    ledger->accounts[from].active_ns = 0;
    ledger->accounts[from].closed = true;
    for (struct ledger_group *group = ledger->groups; group; group = group->next) {
        struct share moved = *share_of(group, from), *share = share_of(group, to);
        share->running_ns += moved.running_ns;
        for (int i = 0; i < group->event_count; i++)
            share->counts[i] += moved.counts[i];
        *share_of(group, from) = (struct share){0};
    }
}

static void charge_counts(struct cpu_ledger *ledger, struct ledger_group *group, struct task_id task, int cgroup,
                          const struct totals *totals)
{
    const struct totals *settled = &group->settled;
    /* A read and a sample may overtake each other; the later one has it all. */
    if (totals->running_ns <= settled->running_ns)
        return;
    for (int i = 0; i < group->event_count; i++)
        if (totals->counts[i] < settled->counts[i])
            return;
    uint64_t running_ns = totals->running_ns - settled->running_ns;
    bool gap = totals->enabled_ns - settled->enabled_ns > running_ns + GAP_NS;
    struct share *share = share_of(group, account_of(ledger, gap || group->tainted ? unknown : task, cgroup));
    share->running_ns += running_ns;
    for (int i = 0; i < group->event_count; i++)
        share->counts[i] += totals->counts[i] - settled->counts[i];
    group->whole &= !gap && !group->tainted;
    ledger->lost_work |= group->tainted;
    group->tainted = false;
    group->settled = *totals;
}

static void charge_time(struct cpu_ledger *ledger, struct task_id task, uint64_t until_ns)
{
    if (until_ns <= ledger->since_ns)
        return;
    int account = account_of(ledger, task, ledger->running_cgroup);
    ledger->lost_work |= ledger->tainted;
    ledger->accounts[account].active_ns += until_ns - ledger->since_ns;
    ledger->since_ns = until_ns;
}

void cpu_ledger_sample(struct cpu_ledger *ledger, struct ledger_group *group, struct task_id leaving, int cgroup,
                       const struct totals *totals)
{
    struct task_id task = is_known(leaving) ? leaving : ledger->running;
    assign_cgroup(ledger, task, cgroup);
    charge_counts(ledger, group, task, cgroup, totals);
    ledger->running_cgroup = cgroup;
    group->awaits_owner = true;
}

void cpu_ledger_switch(struct cpu_ledger *ledger, struct task_id leaving, struct task_id coming, uint64_t time_ns)
{
    charge_time(ledger, is_known(leaving) && !ledger->tainted ? leaving : ledger->running, time_ns);
    ledger->tainted = false;
    ledger->running = coming;
    ledger->running_cgroup = UNKNOWN_CGROUP;
    for (struct ledger_group *group = ledger->groups; group; group = group->next) {
        if (group->awaits_owner)
            group->owner = coming;
        group->awaits_owner = false;
    }
}

void cpu_ledger_spot(struct cpu_ledger *ledger, struct task_id running, uint64_t time_ns)
{
    if (is_known(ledger->running))
        return;
    if (ledger->tainted)
        charge_time(ledger, unknown, time_ns);
    ledger->tainted = false;
    ledger->running = running;
}

void cpu_ledger_lose(struct cpu_ledger *ledger)
{
    ledger->running = unknown;
    ledger->running_cgroup = UNKNOWN_CGROUP;
    ledger->tainted = ledger->lost_work = true;
    for (struct ledger_group *group = ledger->groups; group; group = group->next) {
        group->tainted = true;
        group->owner = unknown;
    }
}

void cpu_ledger_started(struct cpu_ledger *ledger, struct ledger_group *group)
{
    group->whole |= !ledger->turned;
    group->owner = ledger->running;
    group->on = true;
}

void cpu_ledger_stopped(struct cpu_ledger *ledger, struct ledger_group *group)
{
    ledger->turned = true;
    group->on = group->whole = false;
}

void cpu_ledger_settle(struct cpu_ledger *ledger, struct ledger_group *group, const struct totals *totals)
{
    charge_counts(ledger, group, is_known(group->owner) ? group->owner : ledger->running, UNKNOWN_CGROUP, totals);
}

/* The cgroup of a task that has not been sampled since it last ran: its present one, or else its last known one. */
static int unsampled_cgroup(struct cpu_ledger *ledger, struct task_id task)
{
    int current = cgroup_paths_current(&ledger->roster->cgroups, task);
    if (current != UNKNOWN_CGROUP)
        return current;
    for (int i = newest_account(ledger, task.tid); i != NO_ACCOUNT; i = ledger->accounts[i].older)
        if (ledger->accounts[i].cgroup != UNKNOWN_CGROUP)
            return ledger->accounts[i].cgroup;
    return UNKNOWN_CGROUP;
}

static void assign_unsampled(struct cpu_ledger *ledger)
{
    for (int i = 0; i < ledger->account_count; i++) {
        struct account account = ledger->accounts[i];
        if (account.task.tid && account.cgroup == UNKNOWN_CGROUP && !account.closed)
            assign_cgroup(ledger, account.task, unsampled_cgroup(ledger, account.task));
    }
}

static void visit_account(struct cpu_ledger *ledger, int cpu, int index, charge_visitor *visit, void *context)
{
    const struct account *account = &ledger->accounts[index];
    struct charge charge = {cpu, account->task.tid, account->task.pid, .active_ns = account->active_ns};
    charge.lost_records = ledger->lost_work;
    if (charge.tid)
        roster_name(ledger->roster, &charge, account->cgroup);
    for (struct ledger_group *group = ledger->groups; group; group = group->next) {
        const struct share *share = share_of(group, index);
        charge.group = group->handle;
        charge.counts = share->counts;
        /* The two clocks differ by moments, which must not scale a group that saw everything. */
        charge.running_ns = group->whole ? account->active_ns : share->running_ns;
        visit(context, &charge);
    }
}

void cpu_ledger_collect(struct cpu_ledger *ledger, int cpu, uint64_t now_ns, charge_visitor *visit, void *context)
{
    charge_time(ledger, ledger->running, now_ns);
    account_of(ledger, unknown, UNKNOWN_CGROUP);
    assign_unsampled(ledger);
    for (int i = 0; i < ledger->account_count; i++)
        if (!ledger->accounts[i].closed)
            visit_account(ledger, cpu, i, visit, context);
    idmap_free(&ledger->index);
    ledger->account_count = 0;
    ledger->turned = ledger->lost_work = false;
    for (struct ledger_group *group = ledger->groups; group; group = group->next) {
        group->share_count = 0;
        group->whole = group->on;
    }
}

void cpu_ledger_add(struct cpu_ledger *ledger, struct ledger_group *group)
{
    group->owner = unknown;
    group->next = ledger->groups;
    ledger->groups = group;
}

void cpu_ledger_remove(struct cpu_ledger *ledger, struct ledger_group *group)
{
    struct ledger_group **link = &ledger->groups;
    while (*link != group)
        link = &(*link)->next;
    *link = group->next;
    free(group->shares);
}

void cpu_ledger_free(struct cpu_ledger *ledger)
{
    idmap_free(&ledger->index);
    free(ledger->accounts);
    free(ledger->newest);
}
