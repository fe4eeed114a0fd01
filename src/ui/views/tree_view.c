/* The tree view: the topology from sockets down to CPUs, with parts that fold. */
#include <uchar.h>

#include "grid.h"
#include "widgets.h"

enum { INDENT = 2 };

static void draw_label(const struct screen *screen, const struct box *line, int index, unsigned style)
{
    const struct listed_row *listed = &screen->rows.listed[index];
    int x = 1;
    for (int depth = 1; depth <= listed->depth; depth++, x += INDENT) {
        bool more = listed->guides >> depth & 1;
        box_put(line, x, 0, ROLE_RULE, depth == listed->depth ? (more ? U'├' : U'└') : more ? U'│' : ' ');
    }
    int end = draw_row_name(line, x, 0, style, listed, 0);
    if (listed->table->scope == SCOPE_CPU)
        return;
    if (listed->folded)
        box_put(line, end + 1, 0, ROLE_KEY, U'▸');
    box_hotspot(line, (struct rect){x, 0, end + 2 - x, 1}, CLICK_FOLD, index);
}

static int lay_out(struct screen *screen, const struct box *box)
{
    int depth = 0;
    for (int i = 0; i < screen->rows.count; i++)
        depth = greater(depth, screen->rows.listed[i].depth);
    int width = depth * INDENT + cells_wide("core ") + cpu_digits(screen_plan(screen)->machine);
    return grid_prepare(screen, box,
                        (struct grid_label){.draw = draw_label,
                                            .heading = "topology",
                                            .name_width = greater(width, cells_wide(" socket 0 ▸"))});
}

/* Right unfolds a folded row. Left folds a row, or else goes to its parent, unless it has columns to scroll back. */
static void move(struct screen *screen, int key)
{
    const struct listed_row *rows = screen->rows.listed;
    int index = screen->scroll.cursor.index, depth = rows[index].depth;
    bool left = key == INPUT_LEFT && screen->scroll.columns == 0, unfolds = key == INPUT_RIGHT && rows[index].folded;
    if (screen->choices.detail || !(left || unfolds)) {
        grid_move(screen, key);
        return;
    }
    if (unfolds || (rows[index].table->scope != SCOPE_CPU && !rows[index].folded)) {
        tree_toggle_fold(&screen->choices, listed_key(&rows[index]));
    } else if (depth > 0) {
        while (rows[index].depth >= depth)
            index--;
    }
    screen_select(screen, index);
}

/* clang-format off */
static const struct hint hints[] = {
    HINT_HELP, {"←→", "Fold", INPUT_LEFT, 2}, HINT_RANKINGS, {"F6", "Sort", INPUT_F(6), 3},
    HINT_VIEW, HINT_CODE, HINT_COMMON, HINT_QUIT, {0}};
/* clang-format on */

const struct view tree_view = {
    .name = "Tree",
    .hints = hints,
    .lists_wider_scopes = true,
    .scope = always_cpus,
    .list = rows_list_tree,
    .lay_out = lay_out,
    .draw = grid_draw,
    .move = move,
};
