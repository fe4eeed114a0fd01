/* One process under callgrind: its log, its CPU time, and the query that it has been sent. */
#ifndef MISSTOP_SOURCE_CALLGRIND_PROCESS_H
#define MISSTOP_SOURCE_CALLGRIND_PROCESS_H

#include "account.h"
#include "valgrind.h"

struct process {
    struct process *next;
    char *log_path;
    struct run_log log;
    int execs;  /* that its logs have announced */
    bool ended; /* so all of its dumps are there */
    struct query query;
    struct process_account account;
    int64_t awaited_until_ns, awaited_cpu_ns;
    int64_t answered_at_ns;
};

struct process *process_new(const struct valgrind *valgrind, int pid, bool forked, struct thread_totals *thread_totals);
void process_free(struct process *process);

/* Whether a log has appeared under its number, which it does as the process starts and at each exec. */
bool process_has_new_log(const struct process *process, const struct valgrind *valgrind);

/* Moves that log aside, where the next exec will not empty it. */
void process_take_log(struct process *process, const struct valgrind *valgrind);

/* Updates its CPU time if it still exists, and reads its log again. The log is also put in `text`, unless that is
 * NULL. */
void process_observe(struct process *process, struct text *text);

#endif
