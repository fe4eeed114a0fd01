#include "keys.h"

#include "misstop/alloc.h"
#include "ui/state/choices.h"

/* clang-format off */
#define COLUMN_GROUP(number) {'0' + (number), DO_TOGGLE_COLUMN_GROUP, number}
#define MOVE(key) {key, DO_MOVE, key}
#define PAGE(key, page) {key, DO_PAGE, page}

const struct key_row key_rows[] = {
    {"Sort", "by miss rate", "by miss rate: L3, L2, L1D in turn", {{'m', DO_SORT_NEXT, BY_MISS_RATE}}},
    {NULL, "by misses per second", "by misses per second, likewise", {{'M', DO_SORT_NEXT, BY_MISSES}}},
    {NULL, "by stalls", "by stalls: any load, then each level", {{'s', DO_SORT_NEXT, BY_STALLS}}},
    {NULL, "by CPU number", NULL, {{'c', DO_SORT_BY, NO_COLUMN}}},
    {NULL, "by another column", "by the previous or the next column",
        {{'<', DO_SORT_STEP, -1}, {'>', DO_SORT_STEP, 1}, {INPUT_F(6), DO_SORT_STEP, 1}}},
    {NULL, "invert the order", NULL, {{'I', DO_INVERT, 0}, {'r', DO_INVERT, 0}, {'R', DO_INVERT, 0}}},

    {"Count", "switch a group on or off", NULL,
        {COLUMN_GROUP(1), COLUMN_GROUP(2), COLUMN_GROUP(3), COLUMN_GROUP(4), COLUMN_GROUP(5),
         COLUMN_GROUP(6), COLUMN_GROUP(7), COLUMN_GROUP(8), COLUMN_GROUP(9)}},
    {NULL, "only the sorted column", "count only the sorted column; again to undo", {{'o', DO_ONLY, 0}}},
    {NULL, "type the length of a tick", NULL, {{'d', DO_PROMPT, PROMPT_DELAY}}},
    {NULL, "tick length; replay speed", "longer or shorter tick; replay faster or slower",
        {{'+', DO_TICK_STEP, 1}, {'-', DO_TICK_STEP, -1}}},
    {NULL, "explain the sorted column", "explain the sorted column and the verdicts", {PAGE('e', PAGE_EXPLAIN)}},

    {"Time", "pause", "pause, or go on; sampling never stops", {{' ', DO_PAUSE, 0}, {'Z', DO_PAUSE, 0}}},
    {NULL, "step through history", "step back or forward by a tick", {{'[', DO_STEP, -1}, {']', DO_STEP, 1}}},
    {NULL, "leap through history", "leap by 30 ticks, or a twentieth of a replay",
        {{'{', DO_LEAP, -1}, {'}', DO_LEAP, 1}}},
    {NULL, "replay: jump to a time", NULL, {{'j', DO_PROMPT, PROMPT_JUMP}}},
    {NULL, "replay: next spike", "replay: go to the next spike", {{'p', DO_NEXT_SPIKE, 0}}},
    {NULL, "set or clear a baseline", "set a baseline from the last ticks, or clear it", {{'b', DO_BASELINE, 0}}},
    {NULL, "the recorded baseline", "go back to the baseline of --baseline", {{'B', DO_GIVEN_BASELINE, 0}}},

    {"Look", "next, previous view", "next or previous view: grid, heat, tree, tasks",
        {{INPUT_TAB, DO_VIEW_STEP, 1}, {INPUT_BACK_TAB, DO_VIEW_STEP, -1}}},
    {NULL, "next kind of row", "next kind of row, as with --by", {{'g', DO_NEXT_SCOPE, 0}}},
    {NULL, "topology tree", NULL, {{'t', DO_TREE, 0}, {INPUT_F(5), DO_TREE, 0}}},
    {NULL, "move", NULL, {MOVE(INPUT_UP), MOVE(INPUT_DOWN)}},
    {NULL, "scroll columns; fold", "scroll the columns; in the tree, fold", {MOVE(INPUT_LEFT), MOVE(INPUT_RIGHT)}},
    {NULL, "move by a page", NULL, {MOVE(INPUT_PAGE_UP), MOVE(INPUT_PAGE_DOWN)}},
    {NULL, "first, last row", "go to the first or the last row", {MOVE(INPUT_HOME), MOVE(INPUT_END)}},
    {NULL, "open the row, go back", NULL, {{INPUT_ENTER, DO_OPEN, 0}, {INPUT_ESCAPE, DO_BACK, 0}}},
    {NULL, "filter", "filter by number, verdict, kind or name",
        {{'/', DO_PROMPT, PROMPT_FILTER}, {INPUT_F(4), DO_PROMPT, PROMPT_FILTER}}},
    {NULL, "hide idle rows", NULL, {{'i', DO_HIDE_IDLE, 0}}},

    {"Other", "next theme", NULL, {{'T', DO_THEME_STEP, 1}}},
    {NULL, "set-up", "set-up: columns, groups, tick, theme, mouse",
        {PAGE(INPUT_F(2), PAGE_SETUP), PAGE('S', PAGE_SETUP)}},
    {NULL, "save the set-up", NULL, {{'W', DO_SAVE, 0}}},
    {NULL, "notes on this run", NULL, {PAGE('n', PAGE_NOTES)}},
    {NULL, "draw the screen anew", NULL, {{INPUT_REDRAW, DO_REDRAW, 0}}},
    {NULL, "help", NULL, {PAGE('h', PAGE_HELP), PAGE('?', PAGE_HELP), PAGE(INPUT_F(1), PAGE_HELP)}},
    {NULL, "quit", "quit; with a command, ask whether to leave it running or to stop it",
        {{'q', DO_QUIT, 0}, {INPUT_F(10), DO_QUIT, 0}}},
};
/* clang-format on */

const int key_row_count = COUNT_OF(key_rows);

static void add_key_name(int key, struct text *out)
{
    static const struct {
        int key;
        const char *name;
    } names[] = {
        {' ', "Space"},          {INPUT_TAB, "Tab"},        {INPUT_BACK_TAB, "S-Tab"}, {INPUT_ENTER, "Enter"},
        {INPUT_ESCAPE, "Esc"},   {INPUT_REDRAW, "Ctrl-L"},  {INPUT_UP, "Up"},          {INPUT_DOWN, "Down"},
        {INPUT_LEFT, "Left"},    {INPUT_RIGHT, "Right"},    {INPUT_HOME, "Home"},      {INPUT_END, "End"},
        {INPUT_PAGE_UP, "PgUp"}, {INPUT_PAGE_DOWN, "PgDn"},
    };
    for (int i = 0; i < COUNT_OF(names); i++) {
        if (names[i].key == key) {
            text_add(out, "%s", names[i].name);
            return;
        }
    }
    if (key > INPUT_F0)
        text_add(out, "F%d", key - INPUT_F0);
    else
        text_add(out, "%c", key);
}

void key_row_names(const struct key_row *row, struct text *out)
{
    const struct binding *last = &row->bindings[MAX_BINDINGS - 1];
    if (last->command) {
        text_add(out, "%c-%c", row->bindings[0].key, last->key);
        return;
    }
    for (const struct binding *binding = row->bindings; binding->command; binding++) {
        text_add(out, "%s", binding == row->bindings ? "" : " ");
        add_key_name(binding->key, out);
    }
}

const struct binding *find_binding(int key)
{
    for (const struct key_row *row = key_rows; row < key_rows + key_row_count; row++) {
        for (int i = 0; i < MAX_BINDINGS; i++) {
            if (row->bindings[i].command && row->bindings[i].key == key)
                return &row->bindings[i];
        }
    }
    return NULL;
}
