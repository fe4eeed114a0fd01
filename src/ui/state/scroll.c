#include "scroll.h"

#include "misstop/alloc.h"
#include "misstop/clock.h"
#include "misstop/integers.h"
#include "ui/terminal/input.h"

enum { HOLD_ORDER_S = 4, WHEEL_LINES = 3 };

void scroll_place_cursor(struct row_cursor *cursor, const struct rows *rows)
{
    cursor->index = cursor->pinned ? clamped(cursor->index, 0, rows->count - 1) : 0;
    if (!cursor->pinned)
        return;
    for (int i = 0; i < rows->count; i++) {
        if (row_key_equal(listed_key(&rows->listed[i]), cursor->key))
            cursor->index = i;
    }
}

void scroll_select(struct scroll *scroll, const struct rows *rows, int index, int64_t now_ns)
{
    struct row_cursor *cursor = &scroll->cursor;
    cursor->index = clamped(index, 0, rows->count - 1);
    cursor->key = listed_key(&rows->listed[cursor->index]);
    cursor->pinned = cursor->follows = true;
    scroll->hold_order_until_ns = now_ns + HOLD_ORDER_S * NS_PER_S;
}

struct extent scroll_fit(int *first, int room, int count)
{
    *first = clamped(*first, 0, count - room);
    return (struct extent){*first, lesser(room, count), count};
}

int moved_to(int key, int line, int page, int count)
{
    page = greater(page, 1);
    const int steps[][2] = {
        {INPUT_UP, -1},       {INPUT_DOWN, 1},    {INPUT_PAGE_UP, -page},         {INPUT_PAGE_DOWN, page},
        {INPUT_HOME, -count}, {INPUT_END, count}, {INPUT_WHEEL_UP, -WHEEL_LINES}, {INPUT_WHEEL_DOWN, WHEEL_LINES}};
    for (int i = 0; i < COUNT_OF(steps); i++) {
        if (steps[i][0] == key)
            line += steps[i][1];
    }
    return clamped(line, 0, count - 1);
}

int scrolled_to(int key, struct extent lines)
{
    return moved_to(key, lines.first, lines.shown - 1, lines.count - lines.shown + 1);
}
