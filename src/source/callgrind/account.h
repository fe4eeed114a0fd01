/* Turns callgrind's reports on one process, across its execs, into additions to its threads' totals. It does no I/O.
 *
 * Each report gives a thread slot's costs since that slot's last dump. An answer to a query changes nothing, and a dump
 * starts the slot again from zero. A program's dumps form a chain, each starting at the basic block where the one
 * before it ended, which shows whether any is missing. */
#ifndef MISSTOP_SOURCE_CALLGRIND_ACCOUNT_H
#define MISSTOP_SOURCE_CALLGRIND_ACCOUNT_H

#include "thread_totals.h"

/* A child starts with a copy of its parent's costs. If the parent wrote a dump just before the fork, that copy is
 * almost zero, and the child can be counted from its start. */
struct fork {
    int part;       /* the number of the parent's dump, which the child's answers give until it writes its own */
    uint64_t block; /* at which that dump ended, and the child's first starts */
    int slot;       /* of the thread that forked, which is the only one that the dump covers */
    bool threaded;  /* the parent's other slots may hold costs */
};

/* The forks whose children have yet to write a dump, shared by all accounts. Start from {0}, and free the items. */
struct forks {
    struct fork *items;
    int count;
};

struct account_slot {
    uint64_t reported[COSTS]; /* the latest costs since its last dump */
    uint64_t due[COSTS];      /* the costs that have yet to be added to the thread's totals */
    int tid, next_tid;        /* of its thread at the last charge, and now; 0 if it has none, or that is not known */
    bool known;               /* it has been reported, so any costs that a fork copied to it have been left out */
    bool dumped;              /* since the last query began, whose answer may therefore be out of date */
    bool dumped_by_query;     /* and that query asked for the last of those dumps, so its answer does name the thread */
    bool ever_dumped;         /* it has had a dump, so later ones hold none of the costs that a fork copied to it */
};

/* Start with `pid` and `thread_totals` set, and with `forked` unless it is the command itself. */
struct process_account {
    int pid;
    struct thread_totals *thread_totals;
    bool forked;    /* it still runs its parent's program */
    char name[32];  /* outside text */
    int64_t cpu_ns; /* its CPU time when that was last read */

    struct account_slot *slots;
    int slot_count, main_slot;
    int64_t charged_cpu_ns, late_cpu_ns;
    bool late;                             /* its next charge holds work of an earlier tick */
    uint64_t charged[COSTS], named[COSTS]; /* all of its costs so far, and those that were given a function and line */

    int execs, chains;        /* how many programs the logs have shown, and how many the dumps have */
    bool began_with_fork;     /* so it has one more program than `execs` */
    struct dump last;         /* or zeros */
    bool answered;            /* at least once */
    bool fork_was_dumped;     /* its parent wrote a dump before forking it */
    bool parent_was_threaded; /* as far as is known */
    bool starts_threads;      /* in its present program */
    bool exited;              /* its main thread's last dump has come */
};

/* To be called as a query begins, once the dumps so far have been added. */
void account_begin_query(struct process_account *account);

/* Adds the answer, once the dumps so far have been added. */
void account_add_answer(struct process_account *account, const struct answer *answer, const struct forks *forks);

/* Dumps must come in the order in which they were written, for all processes together. */
void account_add_dump(struct process_account *account, const struct dump *dump, struct forks *forks);

/* A log has announced a new program. To be called once the old program's dumps have been added. */
void account_add_exec(struct process_account *account, const char *name);

/* Adds the costs that are due to the threads' totals. */
void account_charge(struct process_account *account);

/* Call this when a tick ends without an answer. If the process has run meanwhile, its rows are marked as late. */
void account_miss_answer(struct process_account *account);

/* Marks the row of its main thread as partial. The reason is a static text. */
void account_mark(const struct process_account *account, const char *reason);

/* Charges what is due, ends its threads, and frees what it holds. */
void account_close(struct process_account *account);

#endif
