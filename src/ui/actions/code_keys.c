/* The keys and clicks within the Code view. */
#include "actions.h"
#include "ui/views/code.h"

static struct code_cursor *open_cursor(struct screen *screen)
{
    return screen->choices.code.function ? &screen->scroll.code_line : &screen->scroll.code;
}

static void open_function(struct screen *screen)
{
    const struct code_list *list = &screen->code.ranking;
    struct code_cursor *cursor = &screen->scroll.code;
    if (list->count == 0)
        return;
    code_cursor_select(cursor, list, cursor->index);
    code_keep_site(&screen->choices.code.function, &cursor->pinned->rows->site);
    if (list->table.ranking == RANK_LINES)
        code_cursor_select(&screen->scroll.code_line, list, cursor->index);
}

void act_click_code(struct screen *screen, int index)
{
    struct code_cursor *cursor = open_cursor(screen);
    bool again = cursor->pinned && cursor->index == index;
    code_cursor_select(cursor, code_open_list(screen), index);
    if (again && !screen->choices.code.function)
        open_function(screen);
}

static void go_back(struct screen *screen)
{
    struct code_choices *code = &screen->choices.code;
    if (code->function) {
        close_code_function(screen);
    } else if (screen->choices.filter[0]) {
        screen->choices.filter[0] = '\0';
    } else if (code->came_from) {
        screen_set_view(screen, code->came_from);
        screen->choices.detail = code->came_from_detail;
    } else if (code->scope != SCOPE_ALL) {
        act_all_code(screen, 0);
    } else {
        code_cursor_reset(&screen->scroll.code);
    }
}

static void move(struct screen *screen, int key)
{
    struct code_cursor *cursor = open_cursor(screen);
    struct extent lines = screen->layout.lines;
    bool wheel = key == INPUT_WHEEL_UP || key == INPUT_WHEEL_DOWN;
    if (wheel && lines.count > lines.shown) {
        cursor->top = scrolled_to(key, lines);
        cursor->follows = false;
    } else if (lines.count > 0) {
        key = !wheel ? key : key == INPUT_WHEEL_UP ? INPUT_UP : INPUT_DOWN;
        code_cursor_select(cursor, code_open_list(screen), moved_to(key, cursor->index, lines.shown, lines.count));
    }
}

static void switch_ranking(struct screen *screen)
{
    struct code_choices *code = &screen->choices.code;
    code->ranking = code->ranking == RANK_LINES ? RANK_FUNCTIONS : RANK_LINES;
    close_code_function(screen);
    code_cursor_reset(&screen->scroll.code);
}

bool code_key(struct screen *screen, int key, action *act)
{
    bool opened = screen->choices.code.function;
    if (key == INPUT_LEFT || (opened && (act == act_open || (act == act_prompt && (key == '/' || key > INPUT_F0)))))
        close_code_function(screen);
    else if (act == act_open || (key == INPUT_RIGHT && !opened))
        open_function(screen);
    else if (act == act_back)
        go_back(screen);
    else if (act == act_next_scope)
        switch_ranking(screen);
    else if (act == act_invert || act == act_hide_idle)
        messages_say(&screen->messages, "Code is always listed from the most events down, without what has none.");
    else if (act == act_move)
        move(screen, key);
    else
        return false;
    return act != act_prompt;
}
