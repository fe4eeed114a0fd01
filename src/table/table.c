#include "misstop/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "gather.h"
#include "misstop/alloc.h"
#include "misstop/verdict.h"

const char *const scope_names[SCOPE_COUNT] = {"cpu", "core",    "l3",     "node",  "socket",
                                              "all", "process", "thread", "cgroup"};

void table_make_room(struct table *table, int row_count)
{
    int column_count = table->frame->plan->catalog->column_count;
    size_t cells = (size_t)(row_count + 1) * (size_t)column_count;
    if (cells > table->cell_room) {
        table->cells = xrealloc(table->cells, cells, sizeof *table->cells);
        table->cell_room = cells;
    }
    table->rows = xrealloc(table->rows, (size_t)row_count, sizeof *table->rows);
    table->row_count = row_count;
    for (int i = 0; i < row_count; i++)
        table->rows[i] = (struct table_row){.cells = table->cells + (size_t)(i + 1) * (size_t)column_count};
    table->total = (struct table_row){.cells = table->cells};
}

static int count_threads(const struct gathering *gathering, int first, int end)
{
    int threads = 0;
    for (int i = first; i < end; i++)
        threads += i == first || gathering->rows[i]->id != gathering->rows[i - 1]->id;
    return threads;
}

static void name_tasks(struct table_row *row, const struct gathering *gathering, int first, int end)
{
    const struct row *task = gathering->rows[first];
    row->members = count_threads(gathering, first, end);
    row->cgroup = task->names.cgroup;
    if (gathering->scope == SCOPE_CGROUP)
        return;
    row->pid = task->pid;
    const char *own = gathering->scope == SCOPE_THREAD ? task->names.thread : task->names.process;
    row->command = own ? own : task->names.thread ? task->names.thread : task->names.process;
}

static void judge(const struct table *table, struct table_row *row, enum scope scope)
{
    if (bits_has(table->columns, COL_VERDICT))
        row->cells[COL_VERDICT] = verdict_cell(row, scope);
}

static void build_total(struct table *table, struct bits columns, int cpu)
{
    if (cpu != NOWHERE) {
        const struct row *row = frame_find(table->frame, OWNER_CPU, cpu);
        evaluate_row(table->frame, &(struct members){.rows = &row, .count = row != NULL}, columns, &table->total);
        judge(table, &table->total, SCOPE_CPU);
        return;
    }
    struct gathering everything;
    gathering_start(&everything, table->frame, SCOPE_ALL, NOWHERE);
    struct members members = gathering_members(&everything, 0, everything.count);
    evaluate_row(table->frame, &members, columns, &table->total);
    judge(table, &table->total, members.count && members.rows[0]->owner == OWNER_TASK ? SCOPE_PROCESS : SCOPE_ALL);
    gathering_free(&everything);
}

static void build_rows(struct table *table, struct frame *frame, enum scope scope, struct bits columns, int cpu)
{
    frame_hold(frame);
    frame_release(table->frame);
    table->frame = frame;
    table->scope = scope;
    table->columns = columns;
    struct gathering gathering;
    gathering_start(&gathering, frame, scope, cpu);
    int row_count = 0;
    for (int first = 0; first < gathering.count; first = gathering_run_end(&gathering, first))
        row_count++;
    table_make_room(table, row_count);
    for (int i = 0, first = 0, end; i < row_count; i++, first = end) {
        end = gathering_run_end(&gathering, first);
        struct members members = gathering_members(&gathering, first, end);
        table->rows[i].id = gathering.ids[first];
        evaluate_row(frame, &members, columns, &table->rows[i]);
        if (scope_of_tasks(scope))
            name_tasks(&table->rows[i], &gathering, first, end);
        judge(table, &table->rows[i], scope);
    }
    gathering_free(&gathering);
}

void table_build_on_cpu(struct table *table, struct frame *frame, enum scope scope, struct bits columns, int cpu)
{
    build_rows(table, frame, scope, columns, cpu);
    build_total(table, columns, cpu);
}

void table_build_beside(struct table *table, const struct table *other, enum scope scope)
{
    struct table_row total = other->total;
    build_rows(table, other->frame, scope, other->columns, NOWHERE);
    /* The total's cells come first in the memory, so where the two tables are one they have stayed in place. */
    memmove(table->cells, other->cells, (size_t)other->frame->plan->catalog->column_count * sizeof *table->cells);
    table->total = total;
    table->total.cells = table->cells;
}

void table_build(struct table *table, struct frame *frame, enum scope scope, struct bits columns)
{
    table_build_on_cpu(table, frame, scope, columns, NOWHERE);
}

void table_free(struct table *table)
{
    frame_release(table->frame);
    free(table->rows);
    free(table->cells);
    *table = (struct table){0};
}

const struct table_row *table_find(const struct table *table, int id)
{
    for (int i = 0; i < table->row_count; i++)
        if (table->rows[i].id == id)
            return &table->rows[i];
    return NULL;
}

double table_highest(const struct table *table, int column)
{
    double highest = NAN;
    for (int i = 0; i < table->row_count; i++) {
        const struct cell *cell = &table->rows[i].cells[column];
        if (cell->status == STATUS_OK && !(cell->marks & MARK_FEW))
            highest = fmax(highest, cell->value);
    }
    return highest;
}

const struct cell *table_marked_cell(const struct table_row *row, struct bits columns, enum mark mark)
{
    BITS_EACH (column, columns)
        if (row->cells[column].status == STATUS_OK && (row->cells[column].marks & mark))
            return &row->cells[column];
    return NULL;
}

const char *table_partial_reason(const struct table_row *row, struct bits columns)
{
    const struct cell *cell = table_marked_cell(row, columns, MARK_PARTIAL);
    return cell ? cell->reason : NULL;
}

struct cell table_cell(struct frame *frame, enum scope scope, int id, int column)
{
    if (scope == SCOPE_CPU) {
        const struct row *row = frame_find(frame, OWNER_CPU, id);
        return evaluate_cell(frame, &(struct members){.rows = &row, .count = row != NULL}, column);
    }
    struct gathering gathering;
    gathering_start(&gathering, frame, scope, NOWHERE);
    int first = 0;
    while (first < gathering.count && gathering.ids[first] != id)
        first++;
    struct members members = gathering_members(&gathering, first, gathering_run_end(&gathering, first));
    struct cell cell = evaluate_cell(frame, &members, column);
    gathering_free(&gathering);
    return cell;
}
