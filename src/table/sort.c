/* Orders the rows of a table by a column. */
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/table.h"

enum standing { JUDGED, TOO_FEW, NO_VALUE, OFFLINE };

struct ranked_row {
    enum standing standing;
    double key;       /* lowest first */
    const char *path; /* a cgroup's, whose id is only a hash; else "" */
    int direction;    /* of ties: 1 or -1 */
    struct table_row row;
};

static int compare_ranks(const void *left, const void *right)
{
    const struct ranked_row *a = left, *b = right;
    if (a->standing != b->standing)
        return a->standing < b->standing ? -1 : 1;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    int order = strcmp(a->path, b->path);
    return a->direction * (order ? order : (a->row.id > b->row.id) - (a->row.id < b->row.id));
}

static enum standing standing_of(const struct cell *cell)
{
    if (cell->status != STATUS_OK)
        return cell->status == STATUS_OFFLINE ? OFFLINE : NO_VALUE;
    return cell->marks & MARK_FEW ? TOO_FEW : JUDGED;
}

static struct ranked_row rank(const struct table_row *row, enum scope scope, int column, bool inverted)
{
    const char *path = scope == SCOPE_CGROUP && row->cgroup ? row->cgroup : "";
    if (column == NO_COLUMN)
        return (struct ranked_row){JUDGED, 0, path, inverted ? -1 : 1, *row};
    const struct cell *cell = &row->cells[column];
    double value = cell->status == STATUS_OK ? cell->value : 0;
    return (struct ranked_row){standing_of(cell), inverted ? value : -value, path, 1, *row};
}

void table_sort(struct table *table, int column, bool inverted)
{
    struct ranked_row *ranks = xcalloc((size_t)table->row_count, sizeof *ranks);
    for (int i = 0; i < table->row_count; i++)
        ranks[i] = rank(&table->rows[i], table->scope, column, inverted);
    qsort(ranks, (size_t)table->row_count, sizeof *ranks, compare_ranks);
    for (int i = 0; i < table->row_count; i++)
        table->rows[i] = ranks[i].row;
    free(ranks);
}
