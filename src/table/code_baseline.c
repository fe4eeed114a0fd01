#include "code_baseline.h"

#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/keymap.h"

enum { AMBIGUOUS = -1, NO_ENTRY = -2 };

/* A table whose entries can be found by name. Folders are left out, so that a build in another folder matches. */
struct indexed_table {
    struct code_table table;
    struct keymap keys;
    int *entries; /* by the indices of `keys`; or AMBIGUOUS */
};

struct code_baseline {
    struct run_totals *totals;
    struct indexed_table tables[CODE_RANKINGS];
};

/* How much of a site a key holds. */
enum detail { OBJECT_ONLY, NAME_ONLY, NAME_AND_OBJECT, NAME_OBJECT_AND_FILE, DETAILS };

struct code_baseline *code_baseline_new(struct run_totals *totals)
{
    struct code_baseline *baseline = xcalloc(1, sizeof *baseline);
    baseline->totals = totals;
    return baseline;
}

void code_baseline_free(struct code_baseline *baseline)
{
    for (int i = 0; i < CODE_RANKINGS; i++) {
        code_table_free(&baseline->tables[i].table);
        keymap_free(&baseline->tables[i].keys);
        free(baseline->tables[i].entries);
    }
    free(baseline);
}

static char *key_of(enum code_ranking ranking, const struct code_site *site, enum detail detail)
{
    struct text key = {0};
    text_add(&key, "%d", detail);
    if (detail != OBJECT_ONLY)
        code_add_name(&key, ranking, site);
    if (detail != NAME_ONLY && site->object)
        text_add(&key, "\n%s", code_base_name(site->object));
    if (detail == NAME_OBJECT_AND_FILE && site->function_file)
        text_add(&key, "\n%s", code_base_name(site->function_file));
    return key.data;
}

static void add_key(struct indexed_table *indexed, int entry, enum detail detail)
{
    char *key = key_of(indexed->table.ranking, &indexed->table.entries[entry].site, detail);
    int known = indexed->keys.count, index = keymap_add_string(&indexed->keys, key);
    if (index == known)
        indexed->entries = xgrow(indexed->entries, index, sizeof *indexed->entries);
    indexed->entries[index] = index == known ? entry : AMBIGUOUS;
    free(key);
}

static int look_up(const struct indexed_table *indexed, const struct code_site *site, enum detail detail)
{
    char *key = key_of(indexed->table.ranking, site, detail);
    int index = keymap_find_string(&indexed->keys, key);
    free(key);
    return index < 0 ? NO_ENTRY : indexed->entries[index];
}

/* A program that the baseline did not have is taken to be another build under a new name. */
static int find_entry(const struct indexed_table *indexed, const struct code_site *site)
{
    if (look_up(indexed, site, OBJECT_ONLY) == NO_ENTRY)
        return site->function ? look_up(indexed, site, NAME_ONLY) : NO_ENTRY;
    int entry = look_up(indexed, site, NAME_AND_OBJECT);
    return entry == AMBIGUOUS ? look_up(indexed, site, NAME_OBJECT_AND_FILE) : entry;
}

static const struct indexed_table *table_for(struct code_baseline *baseline, enum code_ranking ranking, int column)
{
    struct indexed_table *indexed = &baseline->tables[ranking];
    if (indexed->table.terms)
        return indexed;
    run_totals_code_table(baseline->totals, ranking, column, &indexed->table);
    for (int entry = 0; entry < indexed->table.entry_count; entry++)
        for (int detail = 0; detail < DETAILS; detail++)
            add_key(indexed, entry, (enum detail)detail);
    return indexed;
}

struct cell code_baseline_cell(struct code_baseline *baseline, const struct code_table *table,
                               const struct code_entry *entry, int column, double *seconds)
{
    const struct indexed_table *indexed = table_for(baseline, table->ranking, column);
    const struct code_table *own = &indexed->table;
    *seconds = own->seconds / run_totals_facts(baseline->totals)->runs;
    if (own->method.absent || entry == &table->total)
        return code_table_cell(own, &own->total, column);
    int found = find_entry(indexed, &entry->site);
    if (found >= 0)
        return code_table_cell(own, &own->entries[found], column);
    return (struct cell){.status = STATUS_UNDEFINED, .reason = "the baseline has no such place, or several"};
}

void code_baseline_add_gone(struct code_baseline *baseline, struct code_table *table, int column)
{
    const struct code_table *own = &table_for(baseline, RANK_FUNCTIONS, column)->table;
    struct keymap names = {0};
    for (int i = 0; i < table->entry_count; i++)
        keymap_add_string(&names, table->entries[i].site.function);
    table->entries =
        xrealloc(table->entries, (size_t)table->entry_count + (size_t)own->entry_count, sizeof *table->entries);
    for (int i = 0; i < own->entry_count; i++) {
        const struct code_site *site = &own->entries[i].site;
        if (site->function && keymap_find_string(&names, site->function) < 0)
            table->entries[table->entry_count++] = (struct code_entry){.site = *site, .share.status = STATUS_OFF};
    }
    keymap_free(&names);
}
