/* The simulated threads and their totals. The watcher writes, and the sampler reads; it has its own lock. */
#ifndef MISSTOP_SOURCE_CALLGRIND_THREAD_TOTALS_H
#define MISSTOP_SOURCE_CALLGRIND_THREAD_TOTALS_H

#include "callgrind.h"
#include "misstop/source.h"

struct usage {
    uint64_t active_ns;
    uint64_t costs[COSTS];
};

struct ledger;

struct ledger *ledger_new(void);
void ledger_free(struct ledger *ledger);

/* Adds to a thread's totals, and enters the thread if it is new. */
void ledger_charge(struct ledger *ledger, const struct target *thread, const struct usage *usage);

/* Makes the thread's row partial in the next tick, and enters the thread if it is new. The reason is a static text. */
void ledger_mark(struct ledger *ledger, const struct target *thread, const char *reason);
void ledger_end(struct ledger *ledger, int tid);

/* Fixes the totals that reads will give, and lists the threads. One that has ended is listed once. */
int ledger_publish(struct ledger *ledger, const struct target **threads);

/* The published totals. False if the thread is not listed. */
bool ledger_read(struct ledger *ledger, int tid, struct usage *usage);

/* What the latest read gave, or zeros: counters that start from here lose nothing and count nothing twice. */
bool ledger_last_read(struct ledger *ledger, int tid, struct usage *usage);

#endif
