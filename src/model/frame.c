#include "misstop/frame.h"

#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"

enum { LEAST_BLOCK_BYTES = 256 };

/* Blocks that never move, so that rows can point into them. */
struct arena {
    struct arena *previous;
    size_t used, room; /* in words */
    uint64_t words[];
};

static size_t words_for(size_t bytes)
{
    return (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}

static void add_block(struct frame *frame, size_t words)
{
    struct arena *block = xcalloc(1, sizeof *block + words * sizeof(uint64_t));
    block->previous = frame->arena;
    block->room = words;
    frame->arena = block;
}

static void *take(struct frame *frame, size_t bytes)
{
    size_t words = words_for(bytes);
    if (frame->arena->used + words > frame->arena->room)
        add_block(frame, words + frame->arena->room / 2 + words_for(LEAST_BLOCK_BYTES));
    void *memory = frame->arena->words + frame->arena->used;
    frame->arena->used += words;
    return memory;
}

static size_t words_per_row(const struct kind_plan *kind)
{
    return words_for((size_t)kind->group_count * sizeof(struct reading)) + (size_t)kind->counts_per_row;
}

struct frame *frame_new(struct plan *plan, int expected_rows)
{
    struct frame *frame = xcalloc(1, sizeof *frame);
    atomic_init(&frame->references, 1);
    frame->plan = plan_hold(plan);
    frame->row_room = expected_rows > 0 ? expected_rows : 1;
    frame->rows = xcalloc((size_t)frame->row_room, sizeof *frame->rows);
    size_t most = 0;
    for (int kind = 0; kind < plan->catalog->kind_count; kind++)
        most = words_per_row(&plan->kinds[kind]) > most ? words_per_row(&plan->kinds[kind]) : most;
    add_block(frame, most * (size_t)frame->row_room);
    return frame;
}

struct row *frame_add_row(struct frame *frame, enum owner owner, int id, int kind)
{
    if (frame->row_count == frame->row_room) {
        frame->row_room += frame->row_room / 2 + 1;
        frame->rows = xrealloc(frame->rows, (size_t)frame->row_room, sizeof *frame->rows);
    }
    struct row *row = &frame->rows[frame->row_count++];
    *row = (struct row){.owner = owner, .id = id, .kind = kind, .cpu = NOWHERE};
    if (kind == NOWHERE)
        return row;
    const struct kind_plan *plan = &frame->plan->kinds[kind];
    row->readings = take(frame, (size_t)plan->group_count * sizeof *row->readings);
    row->counts = take(frame, (size_t)plan->counts_per_row * sizeof *row->counts);
    for (int i = 0; i < plan->group_count; i++)
        row->readings[i].status = STATUS_OFF;
    return row;
}

const char *frame_keep(struct frame *frame, const char *text)
{
    size_t bytes = text ? strlen(text) + 1 : 0;
    return text ? memcpy(take(frame, bytes), text, bytes) : NULL;
}

static int compare_ints(int a, int b)
{
    return (a > b) - (a < b);
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    return a->owner != b->owner ? compare_ints((int)a->owner, (int)b->owner)
           : a->id != b->id     ? compare_ints(a->id, b->id)
           : a->cpu != b->cpu   ? compare_ints(a->cpu, b->cpu)
                                : compare_ints(a->kind, b->kind);
}

void frame_finish(struct frame *frame)
{
    bool ordered = true;
    for (int i = 1; i < frame->row_count; i++)
        ordered &= compare_rows(&frame->rows[i - 1], &frame->rows[i]) <= 0;
    if (!ordered)
        qsort(frame->rows, (size_t)frame->row_count, sizeof *frame->rows, compare_rows);
    for (struct row *row = frame->rows; row < frame->rows + frame->row_count; row++)
        if (row->kind != NOWHERE)
            row_scale(row, &frame->plan->kinds[row->kind], frame->duration_ns);
}

struct frame *frame_hold(struct frame *frame)
{
    atomic_fetch_add(&frame->references, 1);
    return frame;
}

void frame_release(struct frame *frame)
{
    if (!frame || atomic_fetch_sub(&frame->references, 1) > 1)
        return;
    while (frame->arena) {
        struct arena *block = frame->arena;
        frame->arena = block->previous;
        free(block);
    }
    code_free(frame->code);
    plan_release(frame->plan);
    free(frame->rows);
    free(frame);
}

size_t frame_bytes(const struct frame *frame)
{
    size_t bytes = sizeof *frame + (size_t)frame->row_room * sizeof *frame->rows;
    for (const struct arena *block = frame->arena; block; block = block->previous)
        bytes += sizeof *block + block->room * sizeof(uint64_t);
    return bytes + (frame->code ? frame->code->bytes : 0);
}

const struct row *frame_find(const struct frame *frame, enum owner owner, int id)
{
    int low = 0;
    for (int high = frame->row_count; low < high;) {
        const struct row *middle = &frame->rows[(low + high) / 2];
        if (middle->owner < owner || (middle->owner == owner && middle->id < id))
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    }
    return low < frame->row_count && frame->rows[low].owner == owner && frame->rows[low].id == id ? &frame->rows[low]
                                                                                                  : NULL;
}
