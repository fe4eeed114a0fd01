/* The processes whose addresses are being named. */
#ifndef MISSTOP_SYMBOLS_PROCESSES_H
#define MISSTOP_SYMBOLS_PROCESSES_H

#include "address_space.h"
#include "misstop/idmap.h"
#include "symbol_lists.h"

struct process {
    int pid, parent;
    struct address_space space;
    struct jit_map jit;
    int64_t used_ns;
    int64_t next_maps_read_ns; /* 0 while the mappings may not be known in full */
    int64_t next_jit_read_ns;
};

struct symbols {
    struct process *processes;
    struct idmap pids;
    size_t process_bytes;
    int64_t gap_end_ns; /* records before this may be missing */
    struct objects objects;
    struct symbol_table kernel;
    bool kernel_read;
    struct text data_name;
};

/* The pointers that these return last until the next call. */
struct process *processes_get(struct symbols *symbols, int pid);
struct mapping *process_find_mapping(struct symbols *symbols, struct process *process, int tid, uint64_t address);
const char *process_find_jit_symbol(struct symbols *symbols, struct process *process, int tid, uint64_t address);

#endif
