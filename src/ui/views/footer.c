/* The foot of the screen: what is out of sight, and the key bar or the prompt. */
#include "code.h"
#include "draw.h"
#include "widgets.h"

void draw_more(const struct screen *screen, const struct box *box)
{
    const struct extent *lines = &screen->layout.lines;
    int hidden = screen->layout.grid.hidden_values;
    bool marks_follow = screen->choices.page == PAGE_HELP && lines->first == 0 && box->width < WIDE_HELP_FROM;
    bool of_functions = screen_shows_code(screen) && code_open_list(screen)->table.ranking == RANK_FUNCTIONS;
    struct pieces pieces = {.count = 0};
    if (hidden > 0)
        pieces_add(&pieces, 2, ROLE_DIM, "%s %d more column%s", screen->scroll.columns ? "←→" : "→", hidden,
                   hidden == 1 ? "" : "s");
    if (lines->shown < lines->count && (screen->choices.detail || screen->choices.page != PAGE_NONE))
        pieces_add(&pieces, 1, ROLE_DIM, "%s for %s", lines->first + lines->shown < lines->count ? "PgDn" : "PgUp",
                   marks_follow ? "marks and verdicts" : "more");
    else if (lines->shown < lines->count)
        pieces_add(&pieces, 1, ROLE_DIM, "%s %d-%d of %d", of_functions ? "functions" : "lines", lines->first + 1,
                   lines->first + lines->shown, lines->count);
    pieces_fit(&pieces, box->width - 2, DOT_GAP);
    pieces_draw(&pieces, 0, pieces.count, box, box->width - 1 - pieces_width(&pieces, 0, pieces.count, DOT_GAP), 0);
}

/* clang-format off */
static const struct hint detail_hints[] = {
    HINT_BACK, HINT_CODE, {"↑↓", "Other row", INPUT_DOWN, 2}, {"[ ]", "History", '[', 3}, {"<>", "Graph", '>', 4},
    HINT_COMMON, HINT_HELP, HINT_QUIT, {0}};
static const struct hint replay_hints[] = {
    HINT_HELP, {"Space", "Play/pause", ' ', 2}, {"[ ]", "Step", ']', 2}, {"{ }", "Seek", '}', 3}, {"j", "Jump", 'j', 5},
    {"p", "Spike", 'p', 3}, {"+-", "Speed", '+', 3}, {"m", "Miss rate", 'm', 6}, {"F6", "Sort", INPUT_F(6), 6},
    {"Tab", "View", INPUT_TAB, 4}, {"C", "Code", 'C', 5}, {"b", "Base", 'b', 7}, HINT_QUIT, {0}};
static const struct hint page_hints[] = {HINT_BACK, {"↑↓", "Scroll", INPUT_PAGE_DOWN, 2}, HINT_QUIT, {0}};
static const struct hint explain_hints[] = {
    HINT_BACK, {"↑↓", "Scroll", INPUT_PAGE_DOWN, 2}, {"<>", "Other column", '>', 2}, HINT_QUIT, {0}};
static const struct hint setup_hints[] = {
    HINT_BACK, {"↑↓", "Move", INPUT_DOWN, 3}, {"Space", "Switch", ' ', 2}, {"←→", "Change", INPUT_RIGHT, 2},
    {"W", "Save", 'W', 2}, HINT_QUIT, {0}};
static const struct hint sort_hints[] = {
    HINT_BACK, {"↑↓", "Move", INPUT_DOWN, 3}, {"Enter", "Sort", INPUT_ENTER, 2}, HINT_QUIT, {0}};
static const struct hint quit_hints[] = {
    {"l", "Leave it running", 'l', 1}, {"s", "Stop it", 's', 1}, {"Esc", "Cancel", INPUT_ESCAPE, 2}, {0}};
/* clang-format on */

static const struct hint *hints_for(const struct screen *screen)
{
    if (screen->choices.prompt == PROMPT_QUIT)
        return quit_hints;
    if (screen->choices.page != PAGE_NONE)
        return screen->choices.page == PAGE_SETUP     ? setup_hints
               : screen->choices.page == PAGE_SORT    ? sort_hints
               : screen->choices.page == PAGE_EXPLAIN ? explain_hints
                                                      : page_hints;
    if (screen_shows_code(screen))
        return code_hints(screen);
    return screen->choices.detail ? detail_hints : screen->player.feed ? replay_hints : screen->choices.view->hints;
}

static void draw_prompt(const struct choices *choices, const struct box *box)
{
    static const char *const questions[][2] = {
        [PROMPT_FILTER] = {"Filter:", "0-3,8, a verdict or a name · Enter keeps, Esc clears"},
        [PROMPT_DELAY] = {"Tick:", "such as 2, 0.5 or 250ms · Enter sets, Esc cancels"},
        [PROMPT_JUMP] = {"Jump to:", "03:15, 03:15:20 or 50% · Enter goes, Esc cancels"},
    };
    static const char *const code_filter[] = {"Filter:", "a function, file or process · Enter keeps, Esc clears"};
    bool of_code = choices->prompt == PROMPT_FILTER && choices->view == &code_view;
    const char *const *question = of_code ? code_filter : questions[choices->prompt];
    int x = box_text(box, 1, 0, ROLE_KEY, question[0]) + 1;
    x = box_outside(box, x, 0, ROLE_TEXT, choices->typed, box->width - x - 1);
    x = box_put(box, x, 0, ROLE_KEY, '_');
    if (x + cells_wide(question[1]) + 2 < box->width)
        box_right(box, box->width - 1, 0, ROLE_DIM, question[1]);
}

void draw_key_bar(const struct screen *screen, const struct box *box)
{
    enum { GAP = 2 };
    if (screen->choices.prompt != PROMPT_NONE && screen->choices.prompt != PROMPT_QUIT) {
        draw_prompt(&screen->choices, box);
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
            box_hotspot(box, (struct rect){x, 0, end - x, 1}, CLICK_HINT, hints[i].key);
        x = end + GAP;
    }
}
