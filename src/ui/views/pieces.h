/* Texts along a line, of which the least important give way when it is short. */
#ifndef MISSTOP_UI_VIEWS_PIECES_H
#define MISSTOP_UI_VIEWS_PIECES_H

#include "ui/terminal/canvas.h"

enum { MAX_PIECES = 32, DOT_GAP = 3 };

struct pieces {
    struct piece {
        char text[128];
        unsigned style;
        int priority; /* the highest number goes first */
        bool dropped;
    } items[MAX_PIECES];
    int count;
};

void pieces_add(struct pieces *pieces, int priority, unsigned style, const char *format, ...) PRINTF_LIKE(4, 5);
/* Drops those that do not fit, with `gap` cells between each two. */
void pieces_fit(struct pieces *pieces, int width, int gap);
/* These take the pieces from `first` up to `end` that were not dropped. They are drawn DOT_GAP apart, around a dot. */
int pieces_width(const struct pieces *pieces, int first, int end, int gap);
int pieces_draw(const struct pieces *pieces, int first, int end, const struct box *box, int x, int y);

#endif
