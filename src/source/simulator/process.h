/* One program under callgrind, from its exec or fork to its exit or next exec: turns its totals into charges. */
#ifndef MISSTOP_SIMULATED_PROCESS_H
#define MISSTOP_SIMULATED_PROCESS_H

#include "ledger.h"
#include "valgrind.h"

struct process {
    struct process *next;
    int pid;
    char *log_path;
    struct run_log log;
    struct query query;
    struct slots charged; /* the totals that the ledger has had, and the thread that had each slot's last */
    int64_t awaited_until_ns, awaited_cpu_ns;
    int64_t charged_at_ns;
    int64_t cpu_ns, charged_cpu_ns;
};

/* Takes over the log that has appeared under its number, so that the next to appear there means an exec. */
struct process *process_new(const struct valgrind *valgrind, int pid);
void process_free(struct process *process);

/* Notes its CPU time, while that can be had, and reads its log afresh: into `text` too, unless that is NULL. */
void process_observe(struct process *process, struct text *text);

/* Charges the threads with what has been added to these totals. A slot with no tid means that its thread has ended. */
void process_charge(struct process *process, struct slots *totals, struct ledger *ledger);

/* Charges what the output files hold, and removes them. False if they cannot be read. */
bool process_charge_output(struct process *process, const struct valgrind *valgrind, struct ledger *ledger);

/* Ends the threads in the slots from `first` on. */
void process_end_threads(const struct process *process, int first, struct ledger *ledger);

#endif
