/* Fits texts along a line, and drops the least important ones if it is too short. */
#include <stdarg.h>
#include <stdio.h>

#include "widgets.h"

void pieces_add(struct pieces *pieces, int priority, unsigned style, const char *format, ...)
{
    if (pieces->count == MAX_PIECES)
        return;
    struct piece *piece = &pieces->items[pieces->count++];
    *piece = (struct piece){.style = style, .priority = priority};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(piece->text, sizeof piece->text, format, arguments);
    va_end(arguments);
}

int pieces_width(const struct pieces *pieces, int first, int end, int gap)
{
    int width = 0;
    for (int i = first; i < end; i++)
        width += pieces->items[i].dropped ? 0 : cells_wide(pieces->items[i].text) + gap;
    return greater(width - gap, 0);
}

void pieces_fit(struct pieces *pieces, int width, int gap)
{
    int last_priority = 0;
    for (int i = 0; i < pieces->count; i++) {
        pieces->items[i].dropped = true;
        last_priority = greater(last_priority, pieces->items[i].priority);
    }
    for (int priority = 0, room = width + gap; priority <= last_priority; priority++) {
        for (struct piece *piece = pieces->items; piece < pieces->items + pieces->count; piece++) {
            int needed = piece->priority == priority ? cells_wide(piece->text) + gap : 0;
            if (needed && needed <= room) {
                piece->dropped = false;
                room -= needed;
            }
        }
    }
}

int pieces_draw(const struct pieces *pieces, int first, int end, const struct box *box, int x, int y)
{
    for (int i = first, start = x; i < end; i++) {
        if (pieces->items[i].dropped)
            continue;
        if (x > start)
            x = box_text(box, x, y, ROLE_RULE, " · ");
        x = box_text(box, x, y, pieces->items[i].style, pieces->items[i].text);
    }
    return x;
}
