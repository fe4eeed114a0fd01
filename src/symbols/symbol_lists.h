/* Reads the symbols that come as lines of text: the kernel's, and those that a JIT compiler writes for perf. */
#ifndef MISSTOP_SYMBOLS_SYMBOL_LISTS_H
#define MISSTOP_SYMBOLS_SYMBOL_LISTS_H

#include "symbol_table.h"

/* Start from {0}. */
struct jit_map {
    struct symbol_table symbols;
    long read_bytes;
};

/* Adds none where /proc/kallsyms hides the addresses. */
void read_kernel_symbols(struct symbol_table *table);

/* Adds what has been written to the process's /tmp/perf-PID.map since the last call. */
void read_jit_map(struct jit_map *map, int tid);

#endif
