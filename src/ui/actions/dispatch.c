/* Passes each key and click to the prompt, the page or the action that takes it. */
#include "actions.h"
#include "misstop/alloc.h"

/* Only 's' stops the command, so that a key pressed twice or by habit does no harm. */
static void answer_quit(struct screen *screen, int key)
{
    screen->stop_command = key == 's';
    screen->quit = key == 's' || key == 'l' || key == 'q' || key == INPUT_ENTER || key == INPUT_F(10);
    if (screen->quit || key == INPUT_ESCAPE)
        screen->choices.prompt = PROMPT_NONE;
}

static const struct binding *find_binding(int key)
{
    for (const struct key_row *row = key_table.rows; row < key_table.rows + key_table.count; row++) {
        for (int i = 0; i < MAX_BINDINGS; i++) {
            if (row->bindings[i].act && row->bindings[i].key == key)
                return &row->bindings[i];
        }
    }
    return NULL;
}

/* The help and the notes cover the rows, so a key that would change those unseen only closes the page. */
static bool only_closes_page(enum page page, action *act)
{
    return (page == PAGE_HELP || page == PAGE_NOTES) && act != act_move && act != act_page && act != act_quit &&
           act != act_redraw && act != act_sort_menu && act != act_theme_step;
}

static void act_key(struct screen *screen, int key)
{
    const struct binding *binding = find_binding(key);
    action *act = key == INPUT_WHEEL_UP || key == INPUT_WHEEL_DOWN ? act_move : binding ? binding->act : NULL;
    enum page page = screen->choices.page;
    if (screen->choices.prompt == PROMPT_QUIT)
        answer_quit(screen, key);
    else if (screen->choices.prompt != PROMPT_NONE)
        prompt_key(screen, key);
    else if (page == PAGE_SETUP || page == PAGE_SORT
                 ? menu_key(screen, key)
                 : page == PAGE_NONE && screen_shows_code(screen) && code_key(screen, key, act))
        return;
    else if (only_closes_page(page, act))
        screen->choices.page = PAGE_NONE;
    else if (act)
        act(screen, binding ? binding->argument : key);
}

static action *const clicks[] = {
    [CLICK_COLUMN_GROUP] = act_toggle_column_group,
    [CLICK_TAB] = act_view,
    [CLICK_HEADING] = act_click_heading,
    [CLICK_ROW] = act_click_row,
    [CLICK_FOLD] = act_click_fold,
    [CLICK_CODE] = act_click_code,
    [CLICK_MEMBER] = act_click_member,
    [CLICK_SELECTION] = act_open,
    [CLICK_MENU_ITEM] = act_click_menu,
    [CLICK_TIMELINE] = act_seek_part,
    [CLICK_HINT] = act_key,
};

void screen_input(struct screen *screen, const struct canvas *canvas, struct input input)
{
    bool from_mouse = input.key >= INPUT_CLICK && input.key <= INPUT_WHEEL_DOWN;
    if (input.key == INPUT_NONE || (from_mouse && !screen->choices.mouse))
        return;
    xreplace(&screen->messages.text, NULL);
    if (input.key != INPUT_CLICK) {
        act_key(screen, input.key);
        return;
    }
    const struct hotspot *hotspot = canvas_hotspot(canvas, input.x, input.y);
    if (hotspot)
        clicks[hotspot->target](screen, hotspot->argument);
}
