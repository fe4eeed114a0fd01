/* Lists the topology as a tree: each socket, node, L3 or core above its members, and siblings in sorted order. */
#include <limits.h>
#include <stdlib.h>

#include "misstop/alloc.h"
#include "rows.h"

enum { MAX_LEVELS = 5, UNPLACED = INT_MAX };

struct tree_levels {
    const struct table *tables[MAX_LEVELS]; /* from the widest down to CPUs */
    int count;
};

/* A CPU, by the places of its ancestors and itself in their sorted tables. */
struct tree_path {
    int places[MAX_LEVELS];
};

static struct tree_levels find_levels(struct rows *rows)
{
    static const enum scope scopes[MAX_LEVELS] = {SCOPE_SOCKET, SCOPE_NODE, SCOPE_L3, SCOPE_CORE, SCOPE_CPU};
    struct tree_levels levels = {0};
    int cpus = rows_build(rows, SCOPE_CPU)->row_count;
    for (int i = 0; i < MAX_LEVELS; i++) {
        const struct table *table = rows_build(rows, scopes[i]);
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

static int find_paths(const struct choices *choices, const struct table *cpus, const struct tree_levels *levels,
                      struct tree_path *paths)
{
    int count = 0;
    for (int i = 0; i < cpus->row_count; i++) {
        const struct cpu *cpu = machine_cpu(cpus->frame->plan->machine, cpus->rows[i].id);
        if (!cpu || !row_is_wanted(choices, cpus, &cpus->rows[i]))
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

static int find_folded(const struct choices *choices, struct row_key key)
{
    for (int i = 0; i < choices->folded_count; i++) {
        if (row_key_equal(choices->folded[i], key))
            return i;
    }
    return -1;
}

/* Lists a CPU and those of its ancestors that the CPU before it does not share. It stops at a folded row. */
static void list_path(struct rows *rows, const struct choices *choices, const struct tree_levels *levels,
                      const struct tree_path *path, const struct tree_path *before)
{
    bool shared = before != NULL;
    for (int level = 0, depth = 0; level < levels->count; level++) {
        shared = shared && before->places[level] == path->places[level];
        if (path->places[level] == UNPLACED)
            continue;
        const struct table *table = levels->tables[level];
        const struct table_row *row = &table->rows[path->places[level]];
        bool folded = table->scope != SCOPE_CPU && find_folded(choices, (struct row_key){table->scope, row->id}) >= 0;
        if (!shared) {
            struct listed_row *listed = rows_add(rows, table, row);
            listed->depth = depth;
            listed->folded = folded;
        }
        if (folded)
            return;
        depth++;
    }
}

void rows_list_tree(struct rows *rows, const struct choices *choices, enum scope leaves)
{
    struct tree_levels levels = find_levels(rows);
    const struct table *cpus = rows_table(rows, leaves);
    struct tree_path *paths = xcalloc((size_t)cpus->row_count + 1, sizeof *paths);
    int count = find_paths(choices, cpus, &levels, paths);
    for (int i = 0; i < count; i++)
        list_path(rows, choices, &levels, &paths[i], i > 0 ? &paths[i - 1] : NULL);
    free(paths);

    unsigned following = 0;
    for (int i = rows->count - 1; i >= 0; i--) {
        struct listed_row *listed = &rows->listed[i];
        unsigned own = 1U << listed->depth;
        listed->guides = following & (own | (own - 1));
        following = listed->guides | own;
    }
}

void tree_toggle_fold(struct choices *choices, struct row_key key)
{
    int at = find_folded(choices, key);
    if (at >= 0) {
        choices->folded[at] = choices->folded[--choices->folded_count];
        return;
    }
    choices->folded = xgrow(choices->folded, choices->folded_count, sizeof *choices->folded);
    choices->folded[choices->folded_count++] = key;
}
