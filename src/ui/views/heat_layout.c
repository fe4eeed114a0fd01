#include "heat_layout.h"

#include <stdlib.h>

#include "misstop/alloc.h"
#include "ui/terminal/canvas.h"

enum { MARGIN = 2, BLOCK_GAP = 2, WIDE_BLOCK_GAP = 5, TITLE_WIDTH = 12 };

enum decoration { FLAT = 0, SOCKET_TITLES = 1, L3_TITLES = 2, BLANK_LINES = 4, FULL = 7 };

static const struct density {
    int tile_width, tile_height;
    unsigned decorations;
} densities[] = {
    {18, 4, FULL},
    {HEAT_LABELLED_WIDTH, 3, FULL},
    {HEAT_LABELLED_WIDTH, 1, FULL},
    {5, 1, FULL},
    {3, 1, FULL},
    {2, 1, FULL},
    {2, 1, SOCKET_TITLES | L3_TITLES},
    {1, 1, FULL},
    {1, 1, SOCKET_TITLES | L3_TITLES},
    {1, 1, SOCKET_TITLES},
    {1, 1, FLAT},
};

/* A run of tiles. */
struct tile_range {
    int first, end;
};

static int by_place(const void *a, const void *b)
{
    const struct cpu *left = &((const struct heat_tile *)a)->cpu, *right = &((const struct heat_tile *)b)->cpu;
    const int keys[][2] = {
        {left->socket, right->socket}, {left->l3, right->l3}, {left->core, right->core}, {left->id, right->id}};
    for (int i = 0; i < COUNT_OF(keys); i++) {
        if (keys[i][0] != keys[i][1]) /* unsigned, so that NOWHERE comes last */
            return (unsigned)keys[i][0] < (unsigned)keys[i][1] ? -1 : 1;
    }
    return 0;
}

/* Moves `part`, which starts as {0}, on to the next socket, L3 or core of `whole`. A CPU of no known core stands
 * alone. */
static bool next_part(const struct heat_layout *layout, struct tile_range whole, enum scope scope,
                      struct tile_range *part)
{
    part->first = greater(part->end, whole.first);
    if (part->first >= whole.end)
        return false;
    int id = scope_id(scope, &layout->tiles[part->first].cpu);
    part->end = part->first + 1;
    while (part->end < whole.end && scope_id(scope, &layout->tiles[part->end].cpu) == id &&
           (scope != SCOPE_CORE || id != NOWHERE))
        part->end++;
    return true;
}

/* How many go on a line when `count` are spread evenly over as few lines as hold them. */
static int evenly(int count, int most)
{
    most = greater(most, 1);
    int lines = greater((count + most - 1) / most, 1);
    return greater((count + lines - 1) / lines, 1);
}

static int count_cores(const struct heat_layout *layout, struct tile_range block)
{
    int cores = 0;
    for (struct tile_range core = {0}; next_part(layout, block, SCOPE_CORE, &core);)
        cores++;
    return cores;
}

/* Returns the line below the block. */
static int place_block(struct heat_layout *layout, struct tile_range block, int x, int y, int across, bool blank_lines)
{
    int column = 0, threads = 0;
    for (struct tile_range core = {0}; next_part(layout, block, SCOPE_CORE, &core);) {
        if (column == across) {
            y += threads * layout->tile_height + (blank_lines && layout->tile_height == 1 && threads > 1);
            column = threads = 0;
        }
        for (int i = core.first; i < core.end; i++) {
            layout->tiles[i].x = x + column * layout->tile_width;
            layout->tiles[i].y = y + (i - core.first) * layout->tile_height;
        }
        threads = greater(threads, core.end - core.first);
        column++;
    }
    return y + threads * layout->tile_height;
}

static void add_title(struct heat_layout *layout, enum scope scope, int tile, struct rect place)
{
    layout->titles[layout->title_count++] =
        (struct heat_title){scope, scope_id(scope, &layout->tiles[tile].cpu), place.x, place.y, place.width};
}

static int place_socket(struct heat_layout *layout, struct tile_range socket, int y, int width, unsigned decorations)
{
    int blocks = 0, cores = 0, room = width - 2 * MARGIN;
    for (struct tile_range block = {0}; next_part(layout, socket, SCOPE_L3, &block);) {
        blocks++;
        cores = greater(cores, count_cores(layout, block));
    }
    bool titled = blocks > 1 && (decorations & L3_TITLES);
    int across = evenly(cores, room / layout->tile_width);
    int block_width = greater(across * layout->tile_width, titled ? TITLE_WIDTH : 0);
    int per_line = evenly(blocks, (room + BLOCK_GAP) / (block_width + BLOCK_GAP));
    int pitch = clamped(room / per_line, block_width + BLOCK_GAP, block_width + WIDE_BLOCK_GAP);
    int title_width = greater(block_width - heat_tile_gap(layout), TITLE_WIDTH);

    add_title(layout, SCOPE_SOCKET, socket.first, (struct rect){0, y++, width, 1});
    int column = 0, bottom = y;
    for (struct tile_range block = {0}; next_part(layout, socket, SCOPE_L3, &block);) {
        if (column == per_line) {
            column = 0;
            y = bottom + ((decorations & BLANK_LINES) && layout->tile_height == 1 && layout->tile_width > 2);
        }
        int x = MARGIN + column++ * pitch;
        if (titled)
            add_title(layout, SCOPE_L3, block.first, (struct rect){x, y, title_width, 1});
        bottom = greater(bottom, place_block(layout, block, x, y + titled, across, decorations & BLANK_LINES));
    }
    return bottom;
}

static void place_all(struct heat_layout *layout, const struct density *density, int width)
{
    struct tile_range all = {0, layout->tile_count};
    layout->tile_width = density->tile_width;
    layout->tile_height = density->tile_height;
    layout->title_count = layout->height = 0;
    if (density->decorations == FLAT) {
        layout->height = place_block(layout, all, 0, 0, greater(width, 1), false);
        return;
    }
    for (struct tile_range socket = {0}; next_part(layout, all, SCOPE_SOCKET, &socket);) {
        bool blank = socket.first > 0 && (density->decorations & BLANK_LINES) && density->tile_height == 1;
        layout->height = place_socket(layout, socket, layout->height + blank, width, density->decorations);
    }
    /* Tall tiles end in a blank line, which the last ones can do without. */
    layout->height -= density->tile_height > 1 && layout->height > 0;
}

void heat_lay_out(struct heat_layout *layout, const struct machine *machine, const struct cpulist *cpus, int width,
                  int height)
{
    size_t room = (size_t)machine->cpu_count + 1;
    layout->tiles = xrealloc(layout->tiles, room, sizeof *layout->tiles);
    layout->titles = xrealloc(layout->titles, 2 * room, sizeof *layout->titles);
    layout->tile_count = 0;
    for (int i = 0; i < machine->cpu_count; i++) {
        if (cpulist_has(cpus, machine->cpus[i].id))
            layout->tiles[layout->tile_count++].cpu = machine->cpus[i];
    }
    qsort(layout->tiles, (size_t)layout->tile_count, sizeof *layout->tiles, by_place);
    for (int i = 0; i < COUNT_OF(densities); i++) {
        if (densities[i].decorations != FLAT && width < 2 * MARGIN + greater(densities[i].tile_width, TITLE_WIDTH))
            continue;
        place_all(layout, &densities[i], width);
        if (layout->height <= height)
            return;
    }
}

int heat_tile_gap(const struct heat_layout *layout)
{
    return layout->tile_width >= HEAT_LABELLED_WIDTH ? 2 : layout->tile_width > 1;
}

void heat_layout_free(struct heat_layout *layout)
{
    free(layout->tiles);
    free(layout->titles);
    *layout = (struct heat_layout){0};
}
