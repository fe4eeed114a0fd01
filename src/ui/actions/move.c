/* Moving within a view and between views, and leaving the screen. */
#include "actions.h"

void act_move(struct screen *screen, int key)
{
    bool arrow = key >= INPUT_UP && key <= INPUT_LEFT;
    if (screen->choices.page != PAGE_NONE)
        screen->scroll.page = scrolled_to(key, screen->layout.lines);
    else if (screen->choices.detail && !arrow)
        screen->scroll.detail = scrolled_to(key, screen->layout.lines);
    else if (screen_selected(screen))
        screen->choices.view->move(screen, key);
}

void act_click_row(struct screen *screen, int index)
{
    const struct row_cursor *cursor = &screen->scroll.cursor;
    bool again = cursor->pinned && cursor->index == index;
    screen_select(screen, index);
    if (again)
        act_open(screen, 0);
}

void act_click_fold(struct screen *screen, int index)
{
    screen_select(screen, index);
    tree_toggle_fold(&screen->choices, screen->scroll.cursor.key);
}

/* Keeps the selection through a change of scope: a selected CPU becomes its core, say, and a core its first CPU. */
static void carry_selection(struct row_cursor *cursor, const struct machine *machine, enum scope scope)
{
    if (cursor->key.scope == scope)
        return;
    for (const struct cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++) {
        if (!scope_of_tasks(scope) && scope_id(cursor->key.scope, cpu) == cursor->key.id) {
            cursor->key = (struct row_key){scope, scope_id(scope, cpu)};
            return;
        }
    }
    cursor->pinned = false;
}

static void open_view(struct screen *screen, const struct view *view)
{
    if (!screen_has_view(screen, view)) {
        messages_say(&screen->messages, "Only tasks are counted in this run, so there is no view of CPUs.");
        return;
    }
    if (view == &code_view && !screen_shows_code(screen))
        choose_code_of(screen, screen->scroll.cursor.pinned ? screen_selected(screen) : NULL);
    screen_set_view(screen, view);
    screen->choices.page = PAGE_NONE;
    screen->choices.detail = false;
    screen->scroll.columns = 0;
    screen->scroll.hold_order_until_ns = 0;
    screen->scroll.cursor.top = 0;
    screen->scroll.cursor.follows = true;
    if (!view->lists_wider_scopes && view != &code_view)
        carry_selection(&screen->scroll.cursor, screen_plan(screen)->machine, screen_scope(screen));
}

void act_view(struct screen *screen, int index)
{
    open_view(screen, views[index]);
}

void act_view_step(struct screen *screen, int direction)
{
    int count = 1, open = 0;
    for (; views[count]; count++) {
        if (views[count] == screen->choices.view)
            open = count;
    }
    do
        open = (open + direction + count) % count;
    while (!screen_has_view(screen, views[open]));
    act_view(screen, open);
}

void act_tree(struct screen *screen, int unused)
{
    (void)unused;
    open_view(screen, screen->choices.view == &tree_view ? &grid_view : &tree_view);
}

void act_next_scope(struct screen *screen, int unused)
{
    (void)unused;
    if (scope_of_tasks(screen_scope(screen))) {
        screen->choices.task_scope =
            screen->choices.task_scope == SCOPE_CGROUP ? SCOPE_PROCESS : screen->choices.task_scope + 1;
        open_view(screen, &task_view);
        return;
    }
    enum scope scope = screen->choices.selection.scope == SCOPE_ALL ? SCOPE_CPU : screen->choices.selection.scope + 1;
    screen->choices.selection.scope =
        scope == SCOPE_L3 && screen_plan(screen)->machine->l3_count == 0 ? SCOPE_NODE : scope;
    open_view(screen, &grid_view);
}

void act_page(struct screen *screen, int page)
{
    screen->choices.page = screen->choices.page == (enum page)page ? PAGE_NONE : (enum page)page;
    screen->scroll.page = screen->scroll.menu_index = 0;
}

void act_open(struct screen *screen, int unused)
{
    (void)unused;
    if (screen->choices.page != PAGE_NONE || screen->choices.detail) {
        act_back(screen, 0);
    } else if (screen_selected(screen)) {
        screen_select(screen, screen->scroll.cursor.index);
        screen->choices.detail = true;
        screen->scroll.detail = 0;
    }
}

void act_open_finding(struct screen *screen, int unused)
{
    (void)unused;
    if (!headline_has_finding(&screen->headline)) {
        messages_say(&screen->messages, "No CPU stands out from the others.");
        return;
    }
    screen->choices.selection.scope = SCOPE_CPU;
    screen->choices.filter[0] = '\0';
    open_view(screen, &grid_view);
    screen->scroll.cursor.key = (struct row_key){SCOPE_CPU, screen->headline.finding.cpu};
    screen->scroll.cursor.pinned = screen->scroll.cursor.follows = screen->choices.detail = true;
    screen->scroll.detail = 0;
}

void act_back(struct screen *screen, int unused)
{
    (void)unused;
    if (screen->choices.page != PAGE_NONE)
        screen->choices.page = PAGE_NONE;
    else if (screen->choices.detail)
        screen->choices.detail = false;
    else if (screen->choices.filter[0])
        screen->choices.filter[0] = '\0';
    else
        screen->scroll.cursor.pinned = false;
}

void act_hide_idle(struct screen *screen, int unused)
{
    (void)unused;
    screen->choices.hide_idle = !screen->choices.hide_idle;
}

void act_redraw(struct screen *screen, int unused)
{
    (void)unused;
    screen->redraw = true;
}

void act_quit(struct screen *screen, int unused)
{
    (void)unused;
    if (screen->settings->command && !screen->history.ended)
        screen->choices.prompt = PROMPT_QUIT;
    else
        screen->quit = true;
}
