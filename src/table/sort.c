#include <stdlib.h>

#include "misstop/alloc.h"
#include "misstop/table.h"

enum standing { JUDGED, TOO_FEW, NO_VALUE, OFFLINE };

struct ranked_row {
    enum standing standing;
    double key; /* lowest first */
    struct table_row row;
};

static int compare_ranks(const void *left, const void *right)
{
    const struct ranked_row *a = left, *b = right;
    if (a->standing != b->standing)
        return a->standing < b->standing ? -1 : 1;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->row.id > b->row.id) - (a->row.id < b->row.id);
}

static struct ranked_row rank(const struct table_row *row, int column, bool inverted)
{
    if (column == NO_COLUMN)
        return (struct ranked_row){JUDGED, inverted ? -(double)row->id : row->id, *row};
    const struct cell *cell = &row->cells[column];
    if (cell->status != STATUS_OK)
        return (struct ranked_row){cell->status == STATUS_OFFLINE ? OFFLINE : NO_VALUE, 0, *row};
    return (struct ranked_row){cell->marks & MARK_FEW ? TOO_FEW : JUDGED, inverted ? cell->value : -cell->value, *row};
}

void table_sort(struct table *table, int column, bool inverted)
{
    struct ranked_row *ranks = xcalloc((size_t)table->row_count, sizeof *ranks);
    for (int i = 0; i < table->row_count; i++)
        ranks[i] = rank(&table->rows[i], column, inverted);
    qsort(ranks, (size_t)table->row_count, sizeof *ranks, compare_ranks);
    for (int i = 0; i < table->row_count; i++)
        table->rows[i] = ranks[i].row;
    free(ranks);
}
