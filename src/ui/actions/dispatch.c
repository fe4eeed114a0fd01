/* Passes each key and click to the prompt, the page or the action that takes it. */
#include "actions.h"
#include "misstop/alloc.h"

static void act_quit(struct screen *screen, int unused)
{
    (void)unused;
    if (screen->settings->command && !screen->history.ended)
        screen->choices.prompt = PROMPT_QUIT;
    else
        screen->quit = true;
}

/* Only 's' stops the command, so that a key pressed twice or by habit does no harm. */
static void answer_quit(struct screen *screen, int key)
{
    screen->stop_command = key == 's';
    screen->quit = key == 's' || key == 'l' || key == 'q' || key == INPUT_ENTER || key == INPUT_F(10);
    if (screen->quit || key == INPUT_ESCAPE)
        screen->choices.prompt = PROMPT_NONE;
}

static void act_redraw(struct screen *screen, int unused)
{
    (void)unused;
    screen->redraw = true;
}

static action act_key;

static action *const actions[] = {
    [DO_TOGGLE_COLUMN_GROUP] = act_toggle_column_group,
    [DO_SORT_BY] = act_sort_by,
    [DO_SORT_STEP] = act_sort_step,
    [DO_SORT_NEXT] = act_sort_next,
    [DO_INVERT] = act_invert,
    [DO_ONLY] = act_only,
    [DO_MOVE] = act_move,
    [DO_VIEW] = act_view,
    [DO_VIEW_STEP] = act_view_step,
    [DO_PAGE] = act_page,
    [DO_TREE] = act_tree,
    [DO_NEXT_SCOPE] = act_next_scope,
    [DO_OPEN] = act_open,
    [DO_BACK] = act_back,
    [DO_HIDE_IDLE] = act_hide_idle,
    [DO_PAUSE] = act_pause,
    [DO_STEP] = act_step,
    [DO_LEAP] = act_leap,
    [DO_TICK_STEP] = act_tick_step,
    [DO_NEXT_SPIKE] = act_next_spike,
    [DO_BASELINE] = act_baseline,
    [DO_GIVEN_BASELINE] = act_given_baseline,
    [DO_PROMPT] = act_prompt,
    [DO_THEME_STEP] = act_theme_step,
    [DO_SAVE] = act_save,
    [DO_REDRAW] = act_redraw,
    [DO_QUIT] = act_quit,
    [DO_KEY] = act_key,
    [DO_CLICK_HEADING] = act_click_heading,
    [DO_CLICK_ROW] = act_click_row,
    [DO_CLICK_FOLD] = act_click_fold,
    [DO_CLICK_SETUP] = act_click_setup,
    [DO_SEEK_PART] = act_seek_part,
};

/* The help and the notes cover the rows, so a key that would change those unseen only closes the page. */
static bool only_closes_page(enum page page, enum command command)
{
    return (page == PAGE_HELP || page == PAGE_NOTES) && command != DO_MOVE && command != DO_PAGE &&
           command != DO_QUIT && command != DO_REDRAW && command != DO_THEME_STEP;
}

static void act_key(struct screen *screen, int key)
{
    const struct binding *binding = find_binding(key);
    if (screen->choices.prompt == PROMPT_QUIT)
        answer_quit(screen, key);
    else if (screen->choices.prompt != PROMPT_NONE)
        prompt_key(screen, key);
    else if (screen->choices.page == PAGE_SETUP && setup_key(screen, key))
        return;
    else if (key == INPUT_WHEEL_UP || key == INPUT_WHEEL_DOWN)
        act_move(screen, key);
    else if (only_closes_page(screen->choices.page, binding ? binding->command : DO_NOTHING))
        screen->choices.page = PAGE_NONE;
    else if (binding)
        actions[binding->command](screen, binding->argument);
}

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
        actions[hotspot->command](screen, hotspot->argument);
}
