/* One process under callgrind: its log, its CPU time, and the query that it has been sent. */
#ifndef MISSTOP_SOURCE_CALLGRIND_PROCESS_H
#define MISSTOP_SOURCE_CALLGRIND_PROCESS_H

#include "account.h"
#include "valgrind.h"

struct process {
    struct process *next;
    char *new_log_path; /* where Valgrind makes a log, as the process starts and at each exec */
    char *log_path;     /* where that is moved to, so that the next exec does not empty it */
    struct text log_text;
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

/* Moves the new log aside, and starts to read that one. */
void process_take_log(struct process *process);

/* False once it has become another user, who cannot open the pipes in our folder. Valgrind would then wait for ever to
 * send its answer. Without Linux's /proc that cannot be known. */
bool process_can_answer(const struct process *process);

/* Updates its CPU time if it still exists, and reads its log again. */
void process_observe(struct process *process);

#endif
