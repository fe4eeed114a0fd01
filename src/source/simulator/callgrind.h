/* What callgrind says, and the caches that it accepts. Pure. */
#ifndef MISSTOP_CALLGRIND_H
#define MISSTOP_CALLGRIND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Numbered as in callgrind.ini. */
enum cost { COST_IR, COST_DR, COST_DW, COST_I1MR, COST_D1MR, COST_D1MW, COST_ILMR, COST_DLMR, COST_DLMW, COSTS };

/* Valgrind keeps each thread in a slot, which it reuses. A slot's costs run on from one thread to the next. */
struct slot {
    uint64_t costs[COSTS];
    int tid; /* the OS's number for the thread that is in it now; 0 if it is empty, or that is not known */
};

/* Start from {0}. Slot 1, the main thread's, is items[0]. */
struct slots {
    struct slot *items;
    int count;
};

struct slot *slots_at(struct slots *slots, int index); /* grows as needed */
void slots_free(struct slots *slots);

/* Reads the answers to "status internal" and "v.info scheduler". False unless both are there and make sense. */
bool callgrind_read_status(const char *answer, struct slots *slots);

/* Adds the slot that the head of one output file describes. */
bool callgrind_read_output(const char *head, struct slots *slots);

/* What the log of one process tells. */
struct run_log {
    char name[32];  /* of the program; outside text */
    bool from_exec; /* so it counts from zero; a forked process starts with a copy of its parent's costs */
    bool finished;  /* the output files are complete */
    bool complains; /* Valgrind has hit a fault of its own */
    bool cannot_read_symbols;
};

/* Lines of other processes go unheeded: once a process has been asked, those that it forks write to its log. */
struct run_log callgrind_read_log(const char *log, int pid);

/* A copy of the log without the greeting and the totals, to be freed. */
char *callgrind_complaint(const char *log);

struct geometry {
    unsigned bytes, ways, line_bytes;
};

/* The nearest cache that callgrind accepts, with from `ways` to twice as many: it demands 2^n sets. */
struct geometry callgrind_geometry(uint64_t bytes, unsigned ways);

#endif
