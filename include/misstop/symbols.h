/* Names the code and the data at the addresses of processes and of the kernel. One thread at a time may call these.
 * A lookup can read files, and so can take long. */
#ifndef MISSTOP_SYMBOLS_H
#define MISSTOP_SYMBOLS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "misstop/code.h"
#include "misstop/error.h"

/* What PERF_RECORD_MMAP2, or a line of /proc/PID/maps, says about a range of addresses. */
struct mapping_record {
    uint64_t start, end, offset;
    dev_t device;
    uint64_t inode;
    int protection;   /* PROT_ bits */
    const char *path; /* or the kernel's name for it, such as "[heap]" */
    int64_t time_ns;  /* by CLOCK_MONOTONIC, when it was known to be mapped */
};

struct symbols;

/* Loads elfutils. */
struct symbols *symbols_new(struct error *error);
void symbols_free(struct symbols *symbols);

/* Give these in the order of their times. What they leave out is read from /proc while the process lives. */
void symbols_map(struct symbols *symbols, int pid, const struct mapping_record *record);
void symbols_fork(struct symbols *symbols, int parent, int parent_tid, int child);
void symbols_forget(struct symbols *symbols, int pid); /* it has called exec, or has ended */

/* Records up to this time may be missing. Older mappings then give way to /proc, but still serve if the process has
 * gone. */
void symbols_note_gap(struct symbols *symbols, int64_t until_ns);

/* /proc shows the present. So call the first for a pid whose exec or creation is still to be given, and then the second
 * for each process that is about to be looked up: it reads the mappings now, if they are not known in full. */
void symbols_expect_new_program(struct symbols *symbols, int pid);
void symbols_prepare(struct symbols *symbols, int pid, int tid);

/* Frees what has not been used for some time. Call it about once a second. */
void symbols_trim(struct symbols *symbols);

/* These set the names of the code, which last until the next call of any function here. The object is a path,
 * a name such as "[kernel]", "[vdso]" or "[jit]", or NULL if nothing is known to be mapped there. */
struct code_site symbols_code(struct symbols *symbols, int pid, int tid, uint64_t address);
struct code_site symbols_kernel_code(struct symbols *symbols, uint64_t address);

/* "NAME (OBJECT)" for a global, the name of a mapped file, "[heap]", "[heap/anon]" or "[stack]"; or NULL. */
const char *symbols_data(struct symbols *symbols, int pid, int tid, uint64_t address);

#endif
