/* Parses callgrind's answers, output files and logs, and chooses cache sizes that it accepts. It does no I/O. */
#ifndef MISSTOP_SOURCE_CALLGRIND_CALLGRIND_H
#define MISSTOP_SOURCE_CALLGRIND_CALLGRIND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "misstop/code.h"

/* Numbered as in callgrind.ini. */
enum cost { COST_IR, COST_DR, COST_DW, COST_I1MR, COST_D1MR, COST_D1MW, COST_ILMR, COST_DLMR, COST_DLMW, COSTS };

extern const char *const cost_names[COSTS];

/* Reads up to `count` numbers from a line, and leaves the rest as they are: callgrind leaves out the zeros at the end.
 * False if the line has no newline, as it may then have been cut short. */
bool callgrind_read_numbers(const char *text, uint64_t *numbers, int count);

/* Valgrind keeps each thread in a slot, which it reuses. A slot's costs run on from one thread to the next. */
struct valgrind_slot {
    uint64_t costs[COSTS];
    int tid; /* the OS's number for the thread that is in it now; 0 if it is empty, or that is not known */
};

/* Start from {0}. Slot 1, the main thread's, is items[0]. */
struct slots {
    struct valgrind_slot *items;
    int count;
};

struct valgrind_slot *slots_at(struct slots *slots, int index); /* grows as needed */
void slots_free(struct slots *slots);

/* Start from {0}, and free the slots. */
struct answer {
    struct slots slots; /* their costs are those since each one's last dump */
    int part;           /* the number of the last dump; or 0 */
    uint64_t blocks;    /* the basic blocks run so far, which a fork copies and an exec does not */
};

/* Reads the answers to "status internal" and "v.info scheduler". False unless both are there and make sense. */
bool callgrind_read_answer(const char *text, struct answer *answer);

/* A dump at exit or for a query has a file for every slot. One before a fork or an exec has only that of the calling
 * thread. */
enum trigger { TRIGGER_OTHER, TRIGGER_QUERY, TRIGGER_FORK, TRIGGER_EXEC, TRIGGER_EXIT };

/* The C library's functions before which callgrind is to write a dump, as it matches them. It ends with NULL. */
extern const struct dumped_function {
    const char *pattern;
    enum trigger trigger;
} dumped_functions[];

/* One output file: a slot's costs since its last dump. */
struct dump {
    int pid, part;
    int slot; /* from 0 */
    enum trigger trigger;
    uint64_t first_block, last_block;
    uint64_t summary[COSTS]; /* as an answer would give them, which leaves out signal handlers */
    uint64_t totals[COSTS];  /* added up from all functions; they can differ by the few instructions under way */
    bool starts_threads;     /* pthread_create is among the functions that ran */
    bool complete;
    struct code *lines; /* the totals by function and line; or NULL */
    int64_t written_ns;
    unsigned lines_seen; /* a bit for each line that a complete file must have */
};

/* Takes in a file's next line, with its newline. Start from {0}. */
void callgrind_read_dump_line(const char *line, struct dump *dump);

/* What Valgrind's log says about one process. */
struct run_log {
    char name[32];  /* of the program; outside text */
    bool from_exec; /* and not from a fork */
    bool finished;  /* the output files are complete */
    bool complains; /* Valgrind has hit a fault of its own */
    bool cannot_read_symbols, too_many_threads;
};

/* Ignores the lines of other processes. Once vgdb has queried a process, the children that it forks write to its
 * log. */
struct run_log callgrind_read_log(const char *log, int pid);

/* A copy of the log without the greeting and the totals, to be freed. */
char *callgrind_complaint(const char *log);

struct geometry {
    unsigned bytes, ways, line_bytes;
};

/* The nearest cache with from `ways` to twice as many ways, since callgrind needs a power of two as the number of
 * sets. */
struct geometry callgrind_geometry(uint64_t bytes, unsigned ways);

#endif
