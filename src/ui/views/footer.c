/* The foot of the screen: what is out of sight, a recording's timeline, and the key bar or the prompt. */
#include <math.h>
#include <uchar.h>

#include "draw.h"
#include "misstop/clock.h"
#include "pieces.h"
#include "ui/actions/actions.h"
#include "ui/actions/keys.h"
#include "widgets.h"

void draw_more(struct screen *screen, const struct box *box)
{
    const struct extent *lines = &screen->lines, *columns = &screen->columns;
    int hidden = columns->count - columns->shown;
    bool marks_follow = screen->page == PAGE_HELP && lines->first == 0 && box->width < WIDE_HELP_FROM;
    struct pieces pieces = {.count = 0};
    if (hidden > 0)
        pieces_add(&pieces, 2, ROLE_DIM, "%s %d more column%s", columns->first ? "←→" : "→", hidden,
                   hidden == 1 ? "" : "s");
    if (lines->shown < lines->count && (screen->detail || screen->page != PAGE_NONE))
        pieces_add(&pieces, 1, ROLE_DIM, "%s for %s", lines->first + lines->shown < lines->count ? "PgDn" : "PgUp",
                   marks_follow ? "marks and verdicts" : "more");
    else if (lines->shown < lines->count)
        pieces_add(&pieces, 1, ROLE_DIM, "lines %d-%d of %d", lines->first + 1, lines->first + lines->shown,
                   lines->count);
    pieces_fit(&pieces, box->width - 2, DOT_GAP);
    pieces_draw(&pieces, 0, pieces.count, box, box->width - 1 - pieces_width(&pieces, 0, pieces.count, DOT_GAP), 0);
}

/* The highest peak under each cell. A frame covers the tick before it, which may be several cells. */
static void gather_peaks(const struct screen *screen, float *values, int width)
{
    const struct player *player = &screen->player;
    for (int x = 0; x < width; x++)
        values[x] = NAN;
    int64_t tick_ms = screen->frame ? screen->frame->tick_ns / NS_PER_MS : 0;
    int reach = player_part(player, player->first_ms + tick_ms + tick_ms / 2, width);
    for (int part = 0; part < TIMELINE_PARTS; part++) {
        int x = part * width / TIMELINE_PARTS;
        values[x] = fmaxf(values[x], (float)player->peaks[part]);
        for (int before = x - 1; before >= greater(x - reach, 0) && isnan(values[before]); before--)
            values[before] = values[x];
    }
}

void draw_timeline(struct screen *screen, const struct box *box)
{
    enum { LEFT = 11, RIGHT = 10 };
    const struct player *player = &screen->player;
    int width = lesser(box->width - LEFT - RIGHT, TIMELINE_PARTS), column = player->peak_column;
    if (width < 1)
        return;
    char text[NUMBER_BYTES];
    if (column != NO_COLUMN) {
        float values[TIMELINE_PARTS];
        gather_peaks(screen, values, width);
        double highest = highest_of(values, width);
        struct box graph = box_part(box, LEFT, 0, width, 1);
        draw_graph(&graph, values, highest > 0 ? highest : 1, column_role(screen, column));
        draw_column_label(screen, box, 1, 0, ROLE_DIM, column, LEFT - 2);
        struct cell peak = {.status = isnan(highest) ? STATUS_OFF : STATUS_OK, .value = highest};
        cell_brief(&peak, screen->catalog->columns[column].unit, text);
        box_print(box, LEFT + width + 1, 0, ROLE_DIM, "↑ %s", player->peaks_done ? text : "…");
    }
    format_wall_time(player->first_ms, false, text);
    box_text(box, 1, 1, ROLE_DIM, text);
    format_wall_time(player->last_ms, false, text);
    box_text(box, LEFT + width + 1, 1, ROLE_DIM, text);
    int at = screen->frame ? player_part(player, screen->frame->wall_ms, width) : 0;
    for (int x = 0; x < width; x++) {
        box_put(box, LEFT + x, 1, x <= at ? ROLE_KEY : ROLE_RULE, x == at ? U'▲' : U'─');
        box_hotspot(box, (struct rect){LEFT + x, 0, 1, 2}, act_seek_part, x * TIMELINE_PARTS / width);
    }
}

struct hint {
    const char *keys, *text;
    int key; /* what a click presses */
    int priority;
};

/* clang-format off */
#define HELP {"h", "Help", 'h', 1}
#define QUIT {"q", "Quit", 'q', 1}
#define BACK {"Esc", "Back", INPUT_ESCAPE, 1}
#define VIEW {"Tab", "View", INPUT_TAB, 2}
#define RANKINGS {"m", "Miss rate", 'm', 2}, {"s", "Stalls", 's', 3}
#define COMMON {"e", "Explain", 'e', 5}, {"b", "Base", 'b', 4}, {"Space", "Pause", ' ', 6}, {"+-", "Tick", '+', 8}, \
               {"F2", "Set-up", INPUT_F(2), 7}

static const struct hint grid_hints[] = {
    HELP, RANKINGS, {"c", "CPU", 'c', 9}, {"<>", "Sort", '>', 3}, {"I", "Invert", 'I', 10}, {"1-9", "Groups", 0, 3},
    {"o", "Only", 'o', 9}, VIEW, {"g", "Roll up", 'g', 6}, COMMON, QUIT, {0}};
static const struct hint heat_hints[] = {
    HELP, {"←↑↓→", "Move", 0, 3}, RANKINGS, {"<>", "Column", '>', 3}, VIEW, COMMON, QUIT, {0}};
static const struct hint tree_hints[] = {
    HELP, {"←→", "Fold", INPUT_LEFT, 2}, RANKINGS, {"<>", "Sort", '>', 3}, VIEW, COMMON, QUIT, {0}};
static const struct hint task_hints[] = {
    HELP, RANKINGS, {"<>", "Sort", '>', 3}, {"g", "Group by", 'g', 2}, {"/", "Filter", '/', 4}, VIEW, COMMON, QUIT, {0}};
static const struct hint detail_hints[] = {
    BACK, {"↑↓", "Other row", INPUT_DOWN, 2}, {"[ ]", "History", '[', 3}, {"<>", "Graph", '>', 4}, COMMON, HELP, QUIT, {0}};
static const struct hint replay_hints[] = {
    HELP, {"Space", "Play/pause", ' ', 2}, {"[ ]", "Step", ']', 2}, {"{ }", "Seek", '}', 3}, {"j", "Jump", 'j', 5},
    {"p", "Spike", 'p', 3}, {"+-", "Speed", '+', 3}, {"m", "Miss rate", 'm', 6}, {"<>", "Sort", '>', 6},
    {"Tab", "View", INPUT_TAB, 4}, {"b", "Base", 'b', 7}, QUIT, {0}};
static const struct hint page_hints[] = {BACK, {"↑↓", "Scroll", INPUT_PAGE_DOWN, 2}, QUIT, {0}};
static const struct hint explain_hints[] = {
    BACK, {"↑↓", "Scroll", INPUT_PAGE_DOWN, 2}, {"<>", "Other column", '>', 2}, QUIT, {0}};
static const struct hint setup_hints[] = {
    BACK, {"↑↓", "Move", INPUT_DOWN, 3}, {"Space", "Switch", ' ', 2}, {"←→", "Change", INPUT_RIGHT, 2},
    {"W", "Save", 'W', 2}, QUIT, {0}};
static const struct hint quit_hints[] = {
    {"l", "Leave it running", 'l', 1}, {"s", "Stop it", 's', 1}, {"Esc", "Cancel", INPUT_ESCAPE, 2}, {0}};
/* clang-format on */

static const struct hint *hints_for(const struct screen *screen)
{
    static const struct hint *const of_views[VIEW_COUNT] = {grid_hints, heat_hints, tree_hints, task_hints};
    if (screen->prompt == PROMPT_QUIT)
        return quit_hints;
    if (screen->page != PAGE_NONE)
        return screen->page == PAGE_SETUP ? setup_hints : screen->page == PAGE_EXPLAIN ? explain_hints : page_hints;
    return screen->detail ? detail_hints : screen->player.feed ? replay_hints : of_views[screen->view];
}

static void draw_prompt(const struct screen *screen, const struct box *box)
{
    static const char *const questions[][2] = {
        [PROMPT_FILTER] = {"Filter:", "0-3,8, a verdict or a name · Enter keeps, Esc clears"},
        [PROMPT_DELAY] = {"Tick:", "such as 2, 0.5 or 250ms · Enter sets, Esc cancels"},
        [PROMPT_JUMP] = {"Jump to:", "03:15, 03:15:20 or 50% · Enter goes, Esc cancels"},
    };
    const char *const *question = questions[screen->prompt];
    int x = box_text(box, 1, 0, ROLE_KEY, question[0]) + 1;
    x = box_outside(box, x, 0, ROLE_TEXT, screen->typed, box->width - x - 1);
    x = box_put(box, x, 0, ROLE_KEY, '_');
    if (x + cells_wide(question[1]) + 2 < box->width)
        box_right(box, box->width - 1, 0, ROLE_DIM, question[1]);
}

void draw_key_bar(struct screen *screen, const struct box *box)
{
    enum { GAP = 2 };
    if (screen->prompt != PROMPT_NONE && screen->prompt != PROMPT_QUIT) {
        draw_prompt(screen, box);
        return;
    }
    const struct hint *hints = hints_for(screen);
    struct pieces pieces = {.count = 0};
    for (const struct hint *hint = hints; hint->keys; hint++)
        pieces_add(&pieces, hint->priority, ROLE_TEXT, "%s %s", hint->keys, hint->text);
    pieces_fit(&pieces, box->width - 2, GAP);
    for (int i = 0, x = 1; i < pieces.count; i++) {
        if (pieces.items[i].dropped)
            continue;
        int end = box_text(box, box_text(box, x, 0, ROLE_KEY, hints[i].keys) + 1, 0, ROLE_TEXT, hints[i].text);
        if (hints[i].key)
            box_hotspot(box, (struct rect){x, 0, end - x, 1}, act_key, hints[i].key);
        x = end + GAP;
    }
}
