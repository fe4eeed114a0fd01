/* The topology as a list of entries: each part above its members, and siblings in sorted order. */
#include <limits.h>
#include <stdlib.h>

#include "misstop/alloc.h"
#include "screen.h"

enum { MAX_LEVELS = 5, UNPLACED = INT_MAX };

struct tree_levels {
    const struct table *tables[MAX_LEVELS]; /* from the widest down to CPUs */
    int count;
};

/* A CPU, by the places of its ancestors and itself in their sorted tables. */
struct tree_path {
    int places[MAX_LEVELS];
};

static struct tree_levels find_levels(struct screen *screen)
{
    static const enum scope scopes[MAX_LEVELS] = {SCOPE_SOCKET, SCOPE_NODE, SCOPE_L3, SCOPE_CORE, SCOPE_CPU};
    struct tree_levels levels = {0};
    int cpus = screen_table(screen, SCOPE_CPU)->row_count;
    for (int i = 0; i < MAX_LEVELS; i++) {
        const struct table *table = screen_table(screen, scopes[i]);
        if (table->row_count == 0 || (table->row_count == 1 && table->rows[0].id == NOWHERE) ||
            (scopes[i] == SCOPE_CORE && table->row_count == cpus))
            continue;
        /* A node may span sockets, and an L3 nodes: the level with fewer parts goes above. */
        int at = levels.count++;
        for (; at > 0 && levels.tables[at - 1]->row_count > table->row_count; at--)
            levels.tables[at] = levels.tables[at - 1];
        levels.tables[at] = table;
    }
    return levels;
}

static int by_path(const void *a, const void *b)
{
    const struct tree_path *left = a, *right = b;
    for (int level = 0; level < MAX_LEVELS; level++) {
        if (left->places[level] != right->places[level])
            return left->places[level] < right->places[level] ? -1 : 1;
    }
    return 0;
}

static int find_paths(struct screen *screen, const struct tree_levels *levels, struct tree_path *paths)
{
    const struct table *cpus = screen_table(screen, SCOPE_CPU);
    int count = 0;
    for (int i = 0; i < cpus->row_count; i++) {
        const struct cpu *cpu = machine_cpu(screen_plan(screen)->machine, cpus->rows[i].id);
        if (!cpu || !screen_lists(screen, cpus, &cpus->rows[i]))
            continue;
        for (int level = 0; level < levels->count; level++) {
            const struct table *table = levels->tables[level];
            const struct table_row *row =
                table == cpus ? &cpus->rows[i] : table_find(table, scope_id(table->scope, cpu));
            paths[count].places[level] = row ? (int)(row - table->rows) : UNPLACED;
        }
        count++;
    }
    qsort(paths, (size_t)count, sizeof *paths, by_path);
    return count;
}

static int find_folded(const struct screen *screen, struct row_key key)
{
    for (int i = 0; i < screen->folded_count; i++) {
        if (row_key_equal(screen->folded[i], key))
            return i;
    }
    return -1;
}

/* Lists the part of a path that the one before did not, down to the first fold. */
static void list_path(struct screen *screen, const struct tree_levels *levels, const struct tree_path *path,
                      const struct tree_path *before)
{
    bool shared = before != NULL;
    for (int level = 0, depth = 0; level < levels->count; level++) {
        shared = shared && before->places[level] == path->places[level];
        if (path->places[level] == UNPLACED)
            continue;
        const struct table *table = levels->tables[level];
        const struct table_row *row = &table->rows[path->places[level]];
        bool folded = table->scope != SCOPE_CPU && find_folded(screen, (struct row_key){table->scope, row->id}) >= 0;
        if (!shared) {
            struct listed_row *listed = screen_add_entry(screen, table, row);
            listed->depth = depth;
            listed->folded = folded;
        }
        if (folded)
            return;
        depth++;
    }
}

void tree_list(struct screen *screen)
{
    struct tree_levels levels = find_levels(screen);
    struct tree_path *paths = xcalloc((size_t)screen_table(screen, SCOPE_CPU)->row_count + 1, sizeof *paths);
    int count = find_paths(screen, &levels, paths);
    for (int i = 0; i < count; i++)
        list_path(screen, &levels, &paths[i], i > 0 ? &paths[i - 1] : NULL);
    free(paths);

    unsigned following = 0;
    for (int i = screen->entry_count - 1; i >= 0; i--) {
        struct listed_row *listed = &screen->entries[i];
        unsigned own = 1U << listed->depth;
        listed->guides = following & (own | (own - 1));
        following = listed->guides | own;
    }
}

void tree_fold(struct screen *screen, struct row_key key, bool folded)
{
    int at = find_folded(screen, key);
    if (folded && at < 0) {
        screen->folded = xrealloc(screen->folded, (size_t)screen->folded_count + 1, sizeof *screen->folded);
        screen->folded[screen->folded_count++] = key;
    } else if (!folded && at >= 0) {
        screen->folded[at] = screen->folded[--screen->folded_count];
    }
    screen_stale(screen, STALE_LIST);
}
