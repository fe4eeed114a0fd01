/* Merges the sites of a sum into functions, lines or data, and ranks them. */
#include <stdlib.h>
#include <string.h>

#include "code_sum.h"
#include "misstop/alloc.h"
#include "misstop/keymap.h"

const char *const code_ranking_names[CODE_RANKINGS] = {"", "function", "line", "data"};

/* What the sites of one entry have in common. Within a sum, equal strings have equal addresses. */
struct entry_key {
    const char *function, *function_file, *object, *file, *data;
    intptr_t line;
};

typedef struct entry_key key_maker(const struct code_site *site);

static struct entry_key function_key(const struct code_site *site)
{
    return (struct entry_key){.function = site->function,
                              .function_file = site->function ? site->function_file : NULL,
                              .object = site->object};
}

static struct entry_key function_and_line_key(const struct code_site *site)
{
    struct entry_key key = function_key(site);
    key.file = site->line ? site->file : NULL;
    key.line = site->line;
    return key;
}

/* A line that was inlined in several functions is one entry. */
static struct entry_key line_key(const struct code_site *site)
{
    return site->line ? (struct entry_key){.object = site->object, .file = site->file, .line = site->line}
                      : function_key(site);
}

static struct entry_key data_key(const struct code_site *site)
{
    return (struct entry_key){.data = site->data};
}

static int compare_names(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) : !a - !b;
}

bool code_same_function(const struct code_site *a, const struct code_site *b)
{
    return !compare_names(a->function, b->function) && !compare_names(a->object, b->object) &&
           (!a->function || !compare_names(a->function_file, b->function_file));
}

bool code_same_file(const struct code_site *a, const struct code_site *b)
{
    return !compare_names(a->file, b->file) && !compare_names(a->object, b->object);
}

static int compare_entries(const void *left, const void *right)
{
    const struct code_entry *a = left, *b = right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    const char *const names[][2] = {{a->site.function, b->site.function},
                                    {a->site.object, b->site.object},
                                    {a->site.file, b->site.file},
                                    {a->site.function_file, b->site.function_file},
                                    {a->site.data, b->site.data}};
    for (int i = 0; i < COUNT_OF(names); i++)
        if (names[i][0] != names[i][1])
            return compare_names(names[i][0], names[i][1]);
    return (a->site.line > b->site.line) - (a->site.line < b->site.line);
}

static void add_entry(struct code_entry *sum, const struct code_entry *entry)
{
    if (sum->site.process != entry->site.process)
        sum->site.process = NULL;
    sum->samples += entry->samples;
    sum->imprecise += entry->imprecise;
    for (int i = 0; i < MAX_CODE_MEASURES; i++)
        sum->counts[i] += entry->counts[i];
}

static void count_entries(struct code_table *table)
{
    for (struct code_entry *entry = table->entries; entry < table->entries + table->entry_count; entry++)
        entry->count = code_terms_count(table->terms, table->column, entry->counts);
}

/* The sum takes the site of the higher of the two. Until it is counted again, its count is that site's. */
static void merge_entry(struct code_entry *sum, const struct code_entry *entry)
{
    add_entry(sum, entry);
    if (compare_entries(entry, sum) >= 0)
        return;
    const char *process = sum->site.process;
    sum->site = entry->site;
    sum->site.process = process;
    sum->count = entry->count;
}

static void merge(struct code_table *table, key_maker *key_of)
{
    struct keymap keys = {0};
    for (int i = 0; i < table->entry_count; i++) {
        struct entry_key key = key_of(&table->entries[i].site);
        int known = keys.count, index = keymap_add(&keys, &key, sizeof key);
        if (index < known)
            merge_entry(&table->entries[index], &table->entries[i]);
        else if (index < i)
            table->entries[index] = table->entries[i];
    }
    table->entry_count = keys.count;
    keymap_free(&keys);
    count_entries(table);
}

static void list_sites(struct code_table *table, const struct code *code, const struct code_site *function)
{
    table->entries = xcalloc((size_t)code->row_count, sizeof *table->entries);
    for (int i = 0; i < code->row_count; i++) {
        const struct code_row *row = &code->rows[i];
        if (function && !code_same_function(function, &row->site))
            continue;
        struct code_entry *entry = &table->entries[table->entry_count++];
        *entry = (struct code_entry){.site = row->site, .samples = row->samples, .imprecise = row->imprecise};
        memcpy(entry->counts, code_counts(code, i), (size_t)code->method.measure_count * sizeof *entry->counts);
        add_entry(&table->total, entry);
    }
}

static void set_share(const struct code_table *table, struct code_entry *entry)
{
    if (table->total.count > 0)
        entry->share = cell_of_share(100 * entry->count / table->total.count, code_table_marks(table));
    else
        entry->share = (struct cell){.status = STATUS_UNDEFINED, .reason = status_reasons[STATUS_UNDEFINED]};
}

static void make_entries(struct code_table *table, const struct code *code, const struct code_site *function)
{
    list_sites(table, code, function);
    merge(table, table->ranking == RANK_DATA ? data_key : function_and_line_key);
    if (table->ranking != RANK_DATA)
        merge(table, table->ranking == RANK_LINES ? line_key : function_key);
    qsort(table->entries, (size_t)table->entry_count, sizeof *table->entries, compare_entries);
    table->entries = xrealloc(table->entries, (size_t)table->entry_count, sizeof *table->entries);
    table->total.count = code_terms_count(table->terms, table->column, table->total.counts);
    set_share(table, &table->total);
    for (int i = 0; i < table->entry_count; i++)
        set_share(table, &table->entries[i]);
}

void code_table_build(struct code_table *table, struct code_sum *sum, enum code_ranking ranking, int column,
                      const struct code_site *function)
{
    const struct code *code = code_sum_read(sum);
    code_table_free(table);
    *table = (struct code_table){.ranking = ranking,
                                 .column = column,
                                 .method = code->method,
                                 .plan = sum->plan,
                                 .wall_ms = sum->wall_ms,
                                 .tick_ns = sum->tick_ns,
                                 .seconds = sum->seconds,
                                 .total.share.status = STATUS_OFF};
    if (code->method.absent)
        return;
    if (code_lacks(sum->plan->catalog, &code->method, column, &table->why_absent)) {
        table->method.absent = table->why_absent.data;
        return;
    }
    table->terms = code_terms_new(sum->plan->catalog, &code->method);
    make_entries(table, code, function);
}

void code_table_free(struct code_table *table)
{
    free(table->entries);
    free(table->terms);
    text_free(&table->why_absent);
    *table = (struct code_table){0};
}
