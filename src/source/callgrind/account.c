#include "account.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/partial.h"
#include "misstop/text.h"

/* Threads that start and end between two answers get invented ids, above any real one (PID_MAX_LIMIT). */
enum { FIRST_SPARE_TID = 5000001 };

/* A dump's summary and totals differ by about a hundred. */
enum { SLACK_INSTRUCTIONS = 10000 };

/* Writing a dump and answering take CPU time without simulated instructions, so less than this is not late work. */
#define LATE_FROM_NS (50 * NS_PER_MS)

static const char unseen_fork[] =
    "a fork could not be seen, as in a stripped static program, so the child's first work is left out";
static const char unseen_exec[] =
    "an exec could not be seen, as in a stripped static program, so the work just before it is left out";
static const char lost_dump[] = "some of callgrind's output was overwritten or could not be read";
static const char threads_at_exec[] = "a process with threads ran another program, so their last work is left out";
static const char threads_after_fork[] =
    "a process with threads forked, so the first work of the child's own threads is left out";
static const char zeroed[] = "a program told callgrind to forget its counts";
static const char forked_in_handler[] = "a signal handler forked, after which callgrind counts some work twice";
static const char reported_late[] = PARTIAL_MOVED "Valgrind reported it late, as it does when a process sleeps";
static const char slot_reused[] = PARTIAL_MOVED "a new thread has the last work of the one whose place it took";

static struct account_slot *slot_at(struct process_account *account, int index)
{
    for (; account->slot_count <= index; account->slot_count++)
        account->slots = xgrow(account->slots, account->slot_count, sizeof *account->slots);
    return &account->slots[index];
}

static struct target_spec thread_of(const struct process_account *account, int tid)
{
    struct target_spec thread = {.owner = OWNER_TASK, .pid = account->pid, .tid = tid};
    text_copy(thread.name, sizeof thread.name, account->name);
    return thread;
}

static void mark_thread(const struct process_account *account, int tid, const char *reason)
{
    struct target_spec thread = thread_of(account, tid);
    thread_totals_mark(account->thread_totals, &thread, reason);
}

void account_mark(const struct process_account *account, const char *reason)
{
    mark_thread(account, account->pid, reason);
}

/* Callgrind's own costs only fall when a program asks it to start again. */
static void notice_restart(struct process_account *account, struct account_slot *slot, const uint64_t costs[COSTS])
{
    if (costs[COST_IR] >= slot->reported[COST_IR])
        return;
    account_mark(account, zeroed);
    memset(slot->reported, 0, sizeof slot->reported);
}

/* With `copied`, the costs are taken to be the parent's. */
static void add_costs(struct account_slot *slot, const uint64_t costs[COSTS], bool copied)
{
    for (int i = 0; i < COSTS; i++) {
        slot->due[i] += copied || costs[i] < slot->reported[i] ? 0 : costs[i] - slot->reported[i];
        slot->reported[i] = costs[i];
    }
    slot->known = true;
}

void account_begin_query(struct process_account *account)
{
    for (int i = 0; i < account->slot_count; i++)
        account->slots[i].dumped = account->slots[i].dumped_by_query = false;
}

static bool fork_may_have_copied(const struct process_account *account, int index, bool fork_was_dumped)
{
    return account->forked && (!fork_was_dumped || (account->parent_was_threaded && index != account->main_slot));
}

/* Whether a slot that is reported for the first time may hold the parent's costs. Those that the first answer lacked
 * were made after the fork. */
static bool holds_copy(const struct process_account *account, int index, bool fork_was_dumped)
{
    return !account->answered && !account->slots[index].known && fork_may_have_copied(account, index, fork_was_dumped);
}

/* Whether some fork may have made the child that gave this answer before its first dump. Several parents may be at
 * the same dump number, so *threaded is set if any of them is. */
static bool forks_may_explain(const struct forks *forks, const struct answer *answer, bool *threaded)
{
    bool found = false;
    for (int i = 0; i < forks->count; i++) {
        if (forks->items[i].part == answer->part && forks->items[i].block <= answer->blocks) {
            found = true;
            *threaded |= forks->items[i].threaded;
        }
    }
    return found;
}

void account_add_answer(struct process_account *account, const struct answer *answer, const struct forks *forks)
{
    /* The first dump will tell for certain, and mark the row if this is wrong. */
    bool fork_was_dumped = account->fork_was_dumped;
    if (account->forked && !account->chains && !account->answered)
        fork_was_dumped = forks_may_explain(forks, answer, &account->parent_was_threaded);
    for (int i = 0; i < answer->slots.count; i++)
        if (answer->slots.items[i].tid == account->pid)
            account->main_slot = i;
    for (int i = 0; i < answer->slots.count; i++) {
        struct account_slot *slot = slot_at(account, i);
        if (!slot->dumped || slot->dumped_by_query)
            slot->next_tid = answer->slots.items[i].tid;
        if (slot->dumped)
            continue;
        notice_restart(account, slot, answer->slots.items[i].costs);
        add_costs(slot, answer->slots.items[i].costs, holds_copy(account, i, fork_was_dumped));
    }
    if (account->forked && !account->answered && !account->chains && !fork_was_dumped)
        account_mark(account, unseen_fork);
    account->answered = true;
}

/* Finds and removes the fork whose child's first dump this is. */
static void begin_forked_chain(struct process_account *account, const struct dump *dump, struct forks *forks)
{
    account->began_with_fork = true;
    for (int i = 0; i < forks->count; i++) {
        if (forks->items[i].block == dump->first_block) {
            account->fork_was_dumped = true;
            account->main_slot = forks->items[i].slot;
            account->parent_was_threaded |= forks->items[i].threaded;
            forks->items[i] = forks->items[--forks->count];
            return;
        }
    }
    account_mark(account, unseen_fork);
}

/* The dump before an exec covers only the thread that called it. */
static void end_chain(struct process_account *account)
{
    if (account->last.trigger != TRIGGER_EXEC)
        account_mark(account, unseen_exec);
    else if (account->starts_threads)
        account_mark(account, threads_at_exec);
}

static void forget_program(struct process_account *account)
{
    account->began_with_fork |= account->forked;
    account->forked = account->parent_was_threaded = account->starts_threads = false;
    account->main_slot = 0;
    for (int i = 0; i < account->slot_count; i++) {
        memset(account->slots[i].reported, 0, sizeof account->slots[i].reported);
        account->slots[i].next_tid = i == 0 ? account->pid : 0;
    }
}

static int program_count(const struct process_account *account)
{
    return account->execs + (account->forked || account->began_with_fork);
}

static void follow_chain(struct process_account *account, const struct dump *dump, struct forks *forks)
{
    const struct dump *last = &account->last;
    bool same_part = dump->last_block == last->last_block && last->trigger != TRIGGER_EXEC;
    if (same_part || (dump->first_block != 0 && dump->first_block == last->last_block))
        return;
    if (account->forked && !account->chains) {
        begin_forked_chain(account, dump, forks);
    } else if (dump->first_block != 0) {
        account_mark(account, lost_dump);
        return;
    } else if (account->chains >= program_count(account)) { /* this program's log has yet to be seen */
        if (account->chains)
            end_chain(account);
        account_charge(account);
        forget_program(account);
    }
    account->chains++;
}

/* The id of the thread in a slot. It needs a row even if no answer has given its id, so it may get an invented one. */
static int tid_for(const struct process_account *account, int index)
{
    static atomic_int spare_tid = FIRST_SPARE_TID;
    const struct account_slot *slot = &account->slots[index];
    if (slot->next_tid || slot->tid)
        return slot->next_tid ? slot->next_tid : slot->tid;
    return index == account->main_slot ? account->pid : spare_tid++;
}

static bool is_well_above(uint64_t instructions, uint64_t others)
{
    return (double)instructions > 1.001 * (double)others + SLACK_INSTRUCTIONS;
}

static void add_dumped_costs(struct process_account *account, const struct dump *dump)
{
    struct account_slot *slot = &account->slots[dump->slot];
    notice_restart(account, slot, dump->summary);
    /* After a dump within a signal handler, callgrind's answers hold the thread's earlier costs once more. */
    if (is_well_above(slot->reported[COST_IR], dump->totals[COST_IR]))
        account_mark(account, forked_in_handler);
    account->late |= slot->reported[COST_IR] && is_well_above(dump->totals[COST_IR], dump->summary[COST_IR]);
    /* A slot that only holds the parent's copied costs must cancel against the answer, and only the summary does so. */
    bool may_be_copy = account->parent_was_threaded && dump->slot != account->main_slot;
    add_costs(slot, may_be_copy ? dump->summary : dump->totals,
              holds_copy(account, dump->slot, account->fork_was_dumped));
    memset(slot->reported, 0, sizeof slot->reported);
}

static void add_lines(struct process_account *account, const struct code *lines)
{
    struct target_spec thread = thread_of(account, account->pid);
    thread_totals_add_lines(account->thread_totals, &thread, lines);
    for (int row = 0; row < lines->row_count; row++)
        for (int i = 0; i < COSTS; i++)
            account->named[i] += code_counts(lines, row)[i];
}

/* In a slot's first dump after a fork, the parent's lines cannot be told from the child's. */
static void add_dumped_lines(struct process_account *account, const struct dump *dump)
{
    struct account_slot *slot = &account->slots[dump->slot];
    if (dump->lines && (slot->ever_dumped || !fork_may_have_copied(account, dump->slot, account->fork_was_dumped)))
        add_lines(account, dump->lines);
    slot->ever_dumped = true;
}

/* Costs that only answers gave, as for a process that was killed, get a row without names. */
static void add_unnamed_costs(struct process_account *account)
{
    uint64_t costs[COSTS];
    for (int i = 0; i < COSTS; i++)
        costs[i] = excess(account->charged[i], account->named[i]);
    if (costs[COST_IR])
        add_lines(account, &(struct code){.method.measure_count = COSTS,
                                          .rows = &(struct code_row){.site.cpu = NOWHERE},
                                          .row_count = 1,
                                          .counts = costs});
}

/* The first thread is always started by the main one. Other slots of a child may only be copies. */
static bool shows_threads(const struct process_account *account, const struct dump *dump)
{
    if (dump->slot == account->main_slot)
        return dump->starts_threads;
    return dump->trigger == TRIGGER_QUERY ? !account->forked : dump->trigger != TRIGGER_EXIT;
}

void account_add_dump(struct process_account *account, const struct dump *dump, struct forks *forks)
{
    follow_chain(account, dump, forks);
    account->last = *dump;
    account->last.lines = NULL;
    struct account_slot *slot = slot_at(account, dump->slot);
    add_dumped_costs(account, dump);
    add_dumped_lines(account, dump);
    slot->dumped = true;
    slot->dumped_by_query = dump->trigger == TRIGGER_QUERY;
    bool is_main = dump->slot == account->main_slot;
    if (is_main || !slot->dumped_by_query) /* otherwise the slot may be empty, and the query's answer will tell */
        slot->next_tid = dump->trigger == TRIGGER_EXIT ? 0 : tid_for(account, dump->slot);
    account->starts_threads |= shows_threads(account, dump);
    account->exited |= is_main && dump->trigger == TRIGGER_EXIT;
    if (account->parent_was_threaded && account->starts_threads)
        account_mark(account, threads_after_fork);
    if (dump->trigger == TRIGGER_FORK) {
        bool threaded =
            account->starts_threads || account->parent_was_threaded || (account->forked && !account->fork_was_dumped);
        forks->items = xgrow(forks->items, forks->count, sizeof *forks->items);
        forks->items[forks->count++] = (struct fork){dump->part, dump->last_block, dump->slot, threaded};
    }
}

void account_add_exec(struct process_account *account, const char *name)
{
    int programs = program_count(account);
    if (account->chains <= programs) { /* otherwise the new program's first dump has done this */
        if (account->chains < programs)
            account_mark(account, unseen_exec);
        else if (programs)
            end_chain(account);
        account->chains = programs;
        account_charge(account);
        forget_program(account);
    }
    account->execs++;
    text_copy(account->name, sizeof account->name, name);
}

static void charge_slot(struct process_account *account, int index, double ns_per_instruction)
{
    struct account_slot *slot = &account->slots[index];
    if (slot->due[COST_IR] > 0) {
        struct target_spec thread = thread_of(account, tid_for(account, index));
        struct thread_usage usage = {.active_ns = 1 + (uint64_t)((double)slot->due[COST_IR] * ns_per_instruction)};
        memcpy(usage.costs, slot->due, sizeof usage.costs);
        for (int i = 0; i < COSTS; i++)
            account->charged[i] += slot->due[i];
        thread.ended = !slot->next_tid;
        thread_totals_charge(account->thread_totals, &thread, &usage);
        if (account->late)
            mark_thread(account, thread.tid, reported_late);
        if (slot->tid && slot->tid != thread.tid) {
            mark_thread(account, slot->tid, slot_reused);
            mark_thread(account, thread.tid, slot_reused);
        }
    }
    if (slot->tid && slot->tid != slot->next_tid)
        thread_totals_end(account->thread_totals, slot->tid);
    slot->tid = slot->next_tid;
    memset(slot->due, 0, sizeof slot->due);
}

/* Valgrind runs one thread at a time, so they share the process's time by their instructions. */
void account_charge(struct process_account *account)
{
    double instructions = 0;
    for (int i = 0; i < account->slot_count; i++)
        instructions += (double)account->slots[i].due[COST_IR];
    double active_ns = fmax(0, (double)(account->cpu_ns - account->charged_cpu_ns));
    for (int i = 0; i < account->slot_count; i++)
        charge_slot(account, i, instructions > 0 ? active_ns / instructions : 0);
    if (instructions > 0) {
        account->charged_cpu_ns = account->late_cpu_ns = account->cpu_ns;
        account->late = false;
    }
}

void account_miss_answer(struct process_account *account)
{
    if (account->cpu_ns < account->late_cpu_ns + LATE_FROM_NS)
        return;
    account->late_cpu_ns = account->cpu_ns;
    account->late = true;
    account_mark(account, reported_late);
    for (int i = 0; i < account->slot_count; i++)
        if (account->slots[i].tid)
            mark_thread(account, account->slots[i].tid, reported_late);
}

void account_close(struct process_account *account)
{
    account_charge(account);
    add_unnamed_costs(account);
    for (int i = 0; i < account->slot_count; i++)
        thread_totals_end(account->thread_totals, account->slots[i].tid);
    thread_totals_end(account->thread_totals, account->pid);
    free(account->slots);
}
