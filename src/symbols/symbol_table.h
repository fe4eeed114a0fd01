/* Named ranges of addresses, sorted for a binary search. libdwfl's own lookup is linear, and takes milliseconds in a
 * large library. */
#ifndef MISSTOP_SYMBOLS_SYMBOL_TABLE_H
#define MISSTOP_SYMBOLS_SYMBOL_TABLE_H

#include "misstop/text.h"

enum { MOST_NAME_BYTES = 1024 };

struct symbol {
    uint64_t start;
    uint32_t size;
    int rank;       /* of the symbols that start at one address, the highest is used */
    uint32_t name;  /* an offset into `names` */
    bool demangled; /* `name` is now as it is shown */
};

/* Start from {0}. */
struct symbol_table {
    struct symbol *items;
    int count;
    struct text names;
};

/* Long names are cut. A table that is full takes no more. */
void symbol_table_add(struct symbol_table *table, uint64_t start, uint64_t size, int rank, const char *name);
void symbol_table_sort(struct symbol_table *table);

/* The demangled name, which lasts until the next call; or NULL. */
const char *symbol_table_find(struct symbol_table *table, uint64_t address);
struct symbol *symbol_table_at(const struct symbol_table *table, uint64_t address); /* or NULL */
size_t symbol_table_bytes(const struct symbol_table *table);
void symbol_table_free(struct symbol_table *table);

/* How many items start at or before the address. Each item's first member is its start, as a uint64_t. */
int count_starting_by(const void *items, int count, size_t size, uint64_t address);

/* demangle.c: returns false for a name that is neither C++ nor Rust. */
bool demangle(const char *name, char shown[MOST_NAME_BYTES]);

#endif
