#include "heat_layout.h"

#include <stdlib.h>

#include "grid.h"
#include "misstop/alloc.h"

enum { MARGIN = 2, BLOCK_GAP = 2, WIDE_BLOCK_GAP = 5, TITLE_WIDTH = 12, EDGES_FROM = 30 };
enum { NUMBER_AND_SIGN = 3 }; /* the least width of a numbered tile, without the digits */

enum decoration { FLAT = 0, SOCKET_TITLES = 1, L3_TITLES = 2, BLANK_LINES = 4, FULL = 7, NUMBERED = 8, EDGES = 16 };

/* The first that fits is taken, and its tiles then widen for as long as that takes no more lines. */
static const struct density {
    int tile_width, widest, tile_height;
    unsigned decorations;
} densities[] = {
    {18, 28, 4, FULL},
    {HEAT_LABELLED_WIDTH, 17, 3, FULL},
    {HEAT_LABELLED_WIDTH, 24, 1, FULL},
    {NUMBER_AND_SIGN, HEAT_LABELLED_WIDTH - 1, 1, FULL | NUMBERED},
    {NUMBER_AND_SIGN, HEAT_LABELLED_WIDTH - 1, 1, SOCKET_TITLES | L3_TITLES | NUMBERED},
    {2, 6, 1, FULL | EDGES},
    {2, 6, 1, SOCKET_TITLES | L3_TITLES | EDGES},
    {1, 6, 1, FULL | EDGES},
    {1, 6, 1, SOCKET_TITLES | L3_TITLES | EDGES},
    {1, 6, 1, SOCKET_TITLES | EDGES},
    {1, 1, 1, FLAT | EDGES},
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
            layout->tiles[i].starts_line = column == 0 || i - core.first >= threads;
            layout->tiles[i].ends_line = column == across - 1 || core.end == block.end;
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
    /* Between two blocks, a number could be taken for that of either. */
    layout->right_edge = blocks > 1 ? 0 : layout->right_edge;
    int edges = layout->left_edge + layout->right_edge, across = evenly(cores, (room - edges) / layout->tile_width);
    int block_width = greater(across * layout->tile_width + edges, titled ? TITLE_WIDTH : 0);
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
        bottom = greater(
            bottom, place_block(layout, block, x + layout->left_edge, y + titled, across, decorations & BLANK_LINES));
    }
    return bottom;
}

static void place_all(struct heat_layout *layout, const struct density *density, int tile_width, int width)
{
    struct tile_range all = {0, layout->tile_count};
    layout->tile_width = tile_width;
    layout->left_edge = layout->right_edge =
        density->decorations & EDGES && width >= EDGES_FROM ? layout->digits + 1 : 0;
    layout->tile_height = density->tile_height;
    layout->title_count = layout->height = 0;
    if (!(density->decorations & SOCKET_TITLES)) {
        layout->right_edge = 0;
        layout->height = place_block(layout, all, layout->left_edge, 0, greater(width - layout->left_edge, 1), false);
        return;
    }
    for (struct tile_range socket = {0}; next_part(layout, all, SCOPE_SOCKET, &socket);) {
        bool blank = socket.first > 0 && (density->decorations & BLANK_LINES) && density->tile_height == 1;
        layout->height = place_socket(layout, socket, layout->height + blank, width, density->decorations);
    }
    /* Tall tiles end in a blank line, which the last ones can do without. */
    layout->height -= density->tile_height > 1 && layout->height > 0;
}

/* False if not even one tile fits the width, or the tiles take more lines than `height`. */
static bool fits(struct heat_layout *layout, const struct density *density, int tile_width, int width, int height)
{
    if ((density->decorations & SOCKET_TITLES) && width < 2 * MARGIN + greater(tile_width, TITLE_WIDTH))
        return false;
    place_all(layout, density, tile_width, width);
    return layout->height <= height;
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
    layout->digits = cpu_digits(machine);
    for (const struct density *density = densities; density < densities + COUNT_OF(densities); density++) {
        int tile_width = density->tile_width + (density->decorations & NUMBERED ? layout->digits : 0);
        if (!fits(layout, density, tile_width, width, height))
            continue;
        for (int lines = layout->height; tile_width < density->widest; tile_width++) {
            if (!fits(layout, density, tile_width + 1, width, lines))
                break;
        }
        place_all(layout, density, tile_width, width);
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
