#include "symbol_table.h"

#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"

enum { MOST_TABLE_BYTES = 128 << 20 };

size_t symbol_table_bytes(const struct symbol_table *table)
{
    return (size_t)table->count * sizeof *table->items + table->names.length;
}

static uint32_t add_name(struct symbol_table *table, const char *name)
{
    uint32_t offset = (uint32_t)table->names.length;
    text_add_bytes(&table->names, name, strnlen(name, MOST_NAME_BYTES - 1));
    text_add_bytes(&table->names, "", 1);
    return offset;
}

void symbol_table_add(struct symbol_table *table, uint64_t start, uint64_t size, int rank, const char *name)
{
    if (symbol_table_bytes(table) > MOST_TABLE_BYTES)
        return;
    table->items = xgrow(table->items, table->count, sizeof *table->items);
    table->items[table->count++] = (struct symbol){.start = start,
                                                   .size = size < UINT32_MAX ? (uint32_t)size : UINT32_MAX,
                                                   .rank = rank,
                                                   .name = add_name(table, name)};
}

static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return a->rank != b->rank ? (a->rank < b->rank ? -1 : 1) : (a->name < b->name) - (a->name > b->name);
}

void symbol_table_sort(struct symbol_table *table)
{
    if (table->count)
        qsort(table->items, (size_t)table->count, sizeof *table->items, compare_symbols);
}

int count_starting_by(const void *items, int count, size_t size, uint64_t address)
{
    int low = 0, high = count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        uint64_t start;
        memcpy(&start, (const char *)items + (size_t)middle * size, sizeof start);
        if (start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct symbol *symbol_table_at(const struct symbol_table *table, uint64_t address)
{
    int before = count_starting_by(table->items, table->count, sizeof *table->items, address);
    struct symbol *symbol = before ? &table->items[before - 1] : NULL;
    return symbol && address - symbol->start < symbol->size ? symbol : NULL;
}

const char *symbol_table_find(struct symbol_table *table, uint64_t address)
{
    struct symbol *symbol = symbol_table_at(table, address);
    if (!symbol)
        return NULL;
    char shown[MOST_NAME_BYTES];
    if (!symbol->demangled && symbol_table_bytes(table) <= MOST_TABLE_BYTES &&
        demangle(table->names.data + symbol->name, shown))
        symbol->name = add_name(table, shown);
    symbol->demangled = true;
    return table->names.data + symbol->name;
}

void symbol_table_free(struct symbol_table *table)
{
    free(table->items);
    text_free(&table->names);
    *table = (struct symbol_table){0};
}
