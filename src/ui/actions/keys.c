#include "keys.h"

#include "actions.h"
#include "misstop/alloc.h"

static void act_quit(struct screen *screen, int unused)
{
    (void)unused;
    if (screen->settings->command && !screen->ended)
        screen->prompt = PROMPT_QUIT;
    else
        screen->quit = true;
}

/* No key that is pressed twice, or by habit, stops the command. */
static void answer_quit(struct screen *screen, int key)
{
    screen->stop_command = key == 's';
    screen->quit = key == 's' || key == 'l' || key == 'q' || key == INPUT_ENTER || key == INPUT_F(10);
    if (screen->quit || key == INPUT_ESCAPE)
        screen->prompt = PROMPT_NONE;
}

static void act_redraw(struct screen *screen, int unused)
{
    (void)unused;
    screen->redraw = true;
}

/* clang-format off */
#define COLUMN_GROUP(number) {'0' + (number), act_toggle_column_group, number}
#define MOVE(key) {key, act_move, key}
#define PAGE(key, page) {key, act_page, page}

const struct key_row key_rows[] = {
    {"Sort", "by miss rate", "by miss rate: L3, L2, L1D in turn", {{'m', act_sort_next, BY_MISS_RATE}}},
    {NULL, "by misses per second", "by misses per second, likewise", {{'M', act_sort_next, BY_MISSES}}},
    {NULL, "by stalls", "by stalls: any load, then each level", {{'s', act_sort_next, BY_STALLS}}},
    {NULL, "by CPU number", NULL, {{'c', act_sort_by, NO_COLUMN}}},
    {NULL, "by another column", "by the previous or the next column",
        {{'<', act_sort_step, -1}, {'>', act_sort_step, 1}, {INPUT_F(6), act_sort_step, 1}}},
    {NULL, "invert the order", NULL, {{'I', act_invert, 0}, {'r', act_invert, 0}, {'R', act_invert, 0}}},

    {"Count", "switch a group on or off", NULL,
        {COLUMN_GROUP(1), COLUMN_GROUP(2), COLUMN_GROUP(3), COLUMN_GROUP(4), COLUMN_GROUP(5), COLUMN_GROUP(6), COLUMN_GROUP(7), COLUMN_GROUP(8), COLUMN_GROUP(9)}},
    {NULL, "only the sorted column", "count only the sorted column; again to undo", {{'o', act_only, 0}}},
    {NULL, "type the length of a tick", NULL, {{'d', act_prompt, PROMPT_DELAY}}},
    {NULL, "tick length; replay speed", "longer or shorter tick; replay faster or slower",
        {{'+', act_tick_step, 1}, {'-', act_tick_step, -1}}},
    {NULL, "explain the sorted column", "explain the sorted column and the verdicts", {PAGE('e', PAGE_EXPLAIN)}},

    {"Time", "pause", "pause, or go on; sampling never stops", {{' ', act_pause, 0}, {'Z', act_pause, 0}}},
    {NULL, "step through history", "step back or forward by a tick", {{'[', act_step, -1}, {']', act_step, 1}}},
    {NULL, "leap through history", "leap by 30 ticks, or a twentieth of a replay",
        {{'{', act_leap, -1}, {'}', act_leap, 1}}},
    {NULL, "replay: jump to a time", NULL, {{'j', act_prompt, PROMPT_JUMP}}},
    {NULL, "replay: next spike", "replay: go to the next spike", {{'p', act_next_spike, 0}}},
    {NULL, "set or clear a baseline", "set a baseline from the last ticks, or clear it", {{'b', act_baseline, 0}}},
    {NULL, "the recorded baseline", "go back to the baseline of --baseline", {{'B', act_given_baseline, 0}}},

    {"Look", "next, previous view", "next or previous view: grid, heat, tree, tasks",
        {{INPUT_TAB, act_view_step, 1}, {INPUT_BACK_TAB, act_view_step, -1}}},
    {NULL, "next kind of row", "next kind of row, as with --by", {{'g', act_next_scope, 0}}},
    {NULL, "topology tree", NULL, {{'t', act_tree, 0}, {INPUT_F(5), act_tree, 0}}},
    {NULL, "move", NULL, {MOVE(INPUT_UP), MOVE(INPUT_DOWN)}},
    {NULL, "scroll columns; fold", "scroll the columns; in the tree, fold", {MOVE(INPUT_LEFT), MOVE(INPUT_RIGHT)}},
    {NULL, "move by a page", NULL, {MOVE(INPUT_PAGE_UP), MOVE(INPUT_PAGE_DOWN)}},
    {NULL, "first, last row", "go to the first or the last row", {MOVE(INPUT_HOME), MOVE(INPUT_END)}},
    {NULL, "open the row, go back", NULL, {{INPUT_ENTER, act_open, 0}, {INPUT_ESCAPE, act_back, 0}}},
    {NULL, "filter", "filter by number, verdict, kind or name",
        {{'/', act_prompt, PROMPT_FILTER}, {INPUT_F(4), act_prompt, PROMPT_FILTER}}},
    {NULL, "hide idle rows", NULL, {{'i', act_hide_idle, 0}}},

    {"Other", "next theme", NULL, {{'T', act_theme_step, 1}}},
    {NULL, "set-up", "set-up: columns, groups, tick, theme, mouse",
        {PAGE(INPUT_F(2), PAGE_SETUP), PAGE('S', PAGE_SETUP)}},
    {NULL, "save the set-up", NULL, {{'W', act_save, 0}}},
    {NULL, "notes on this run", NULL, {PAGE('n', PAGE_NOTES)}},
    {NULL, "draw the screen anew", NULL, {{INPUT_REDRAW, act_redraw, 0}}},
    {NULL, "help", NULL, {PAGE('h', PAGE_HELP), PAGE('?', PAGE_HELP), PAGE(INPUT_F(1), PAGE_HELP)}},
    {NULL, "quit", "quit; with a command, ask whether to leave it running or to stop it", {{'q', act_quit, 0}, {INPUT_F(10), act_quit, 0}}},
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
    if (last->act) {
        text_add(out, "%c-%c", row->bindings[0].key, last->key);
        return;
    }
    for (const struct binding *binding = row->bindings; binding->act; binding++) {
        text_add(out, "%s", binding == row->bindings ? "" : " ");
        add_key_name(binding->key, out);
    }
}

static const struct binding *find_binding(int key)
{
    for (int row = 0; row < key_row_count; row++) {
        for (int i = 0; i < MAX_BINDINGS && key_rows[row].bindings[i].act; i++) {
            if (key_rows[row].bindings[i].key == key)
                return &key_rows[row].bindings[i];
        }
    }
    return NULL;
}

/* The help and the notes cover the rows, so a key that would change those unseen only closes them. */
static bool only_closes_page(const struct screen *screen, const struct binding *binding)
{
    static action *const passed_on[] = {act_move, act_page, act_quit, act_redraw, act_theme_step};
    for (int i = 0; binding && i < COUNT_OF(passed_on); i++) {
        if (binding->act == passed_on[i])
            return false;
    }
    return screen->page == PAGE_HELP || screen->page == PAGE_NOTES;
}

void act_key(struct screen *screen, int key)
{
    const struct binding *binding = find_binding(key);
    if (screen->prompt == PROMPT_QUIT)
        answer_quit(screen, key);
    else if (screen->prompt != PROMPT_NONE)
        prompt_key(screen, key);
    else if (screen->page == PAGE_SETUP && setup_key(screen, key))
        return;
    else if (key == INPUT_WHEEL_UP || key == INPUT_WHEEL_DOWN)
        act_move(screen, key);
    else if (only_closes_page(screen, binding))
        screen->page = PAGE_NONE;
    else if (binding)
        binding->act(screen, binding->argument);
}

void screen_input(struct screen *screen, const struct canvas *canvas, struct input input)
{
    bool from_mouse = input.key >= INPUT_CLICK && input.key <= INPUT_WHEEL_DOWN;
    if (input.key == INPUT_NONE || (from_mouse && !screen->mouse))
        return;
    xreplace(&screen->message, NULL);
    if (input.key != INPUT_CLICK) {
        act_key(screen, input.key);
        return;
    }
    const struct hotspot *hotspot = canvas_hotspot(canvas, input.x, input.y);
    if (hotspot)
        hotspot->act(screen, hotspot->argument);
}
