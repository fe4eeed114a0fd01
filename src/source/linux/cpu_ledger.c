#include "cpu_ledger.h"

#include <stdlib.h>

#include "misstop/alloc.h"

/* A group that was off the PMU for longer than this has missed switches. */
enum { GAP_NS = 20000 };

static const struct task_id unknown = {UNKNOWN_TASK, UNKNOWN_TASK};

struct account {
    struct task_id task;
    uint64_t active_ns;
};

struct share {
    uint64_t running_ns, counts[MAX_GROUP_EVENTS];
};

static bool is_known(struct task_id task)
{
    return task.tid != UNKNOWN_TASK && task.pid != UNKNOWN_TASK;
}

/* The idle task, and those outside our pid namespace, have the id of the unattributed. */
static int account_of(struct cpu_ledger *ledger, struct task_id task)
{
    if (!is_known(task) || !task.tid)
        task = (struct task_id){0, 0};
    int index = idmap_find(&ledger->index, task.tid);
    if (index >= 0)
        return index;
    ledger->accounts = xgrow(ledger->accounts, ledger->index.count, sizeof *ledger->accounts);
    index = idmap_add(&ledger->index, task.tid);
    ledger->accounts[index].task = task;
    if (task.tid)
        roster_meet(ledger->roster, task);
    return index;
}

static struct share *share_of(struct ledger_group *group, int account)
{
    for (; group->share_count <= account; group->share_count++)
        group->shares = xgrow(group->shares, group->share_count, sizeof *group->shares);
    return &group->shares[account];
}

static void charge_counts(struct cpu_ledger *ledger, struct ledger_group *group, struct task_id task,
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
    struct share *share = share_of(group, account_of(ledger, gap || group->tainted ? unknown : task));
    share->running_ns += running_ns;
    for (int i = 0; i < group->event_count; i++)
        share->counts[i] += totals->counts[i] - settled->counts[i];
    group->whole &= !gap && !group->tainted;
    group->tainted = false;
    group->settled = *totals;
}

static void charge_time(struct cpu_ledger *ledger, struct task_id task, uint64_t until_ns)
{
    if (until_ns <= ledger->since_ns)
        return;
    int account = account_of(ledger, task);
    ledger->accounts[account].active_ns += until_ns - ledger->since_ns;
    ledger->since_ns = until_ns;
}

void cpu_ledger_sample(struct cpu_ledger *ledger, struct ledger_group *group, struct task_id leaving,
                       const struct totals *totals)
{
    charge_counts(ledger, group, is_known(leaving) ? leaving : ledger->running, totals);
    group->awaits_owner = true;
}

void cpu_ledger_switch(struct cpu_ledger *ledger, struct task_id leaving, struct task_id coming, uint64_t time_ns)
{
    charge_time(ledger, is_known(leaving) && !ledger->tainted ? leaving : ledger->running, time_ns);
    ledger->tainted = false;
    ledger->running = coming;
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
    ledger->tainted = true;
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
    charge_counts(ledger, group, is_known(group->owner) ? group->owner : ledger->running, totals);
}

static void visit_account(struct cpu_ledger *ledger, int cpu, int index, charge_visitor *visit, void *context)
{
    const struct account *account = &ledger->accounts[index];
    struct charge charge = {cpu, account->task.tid, account->task.pid, .active_ns = account->active_ns};
    if (charge.tid)
        roster_name(ledger->roster, &charge);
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
    account_of(ledger, unknown);
    for (int i = 0; i < ledger->index.count; i++)
        visit_account(ledger, cpu, i, visit, context);
    idmap_free(&ledger->index);
    ledger->turned = false;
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
}
