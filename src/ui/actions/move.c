/* Moving within a view and between views. */
#include <limits.h>
#include <stdlib.h>

#include "actions.h"
#include "misstop/alloc.h"
#include "ui/terminal/input.h"

enum { WHEEL_LINES = 3 };

int moved_to(int key, int line, int page, int count)
{
    page = greater(page, 1);
    const int steps[][2] = {
        {INPUT_UP, -1},       {INPUT_DOWN, 1},    {INPUT_PAGE_UP, -page},         {INPUT_PAGE_DOWN, page},
        {INPUT_HOME, -count}, {INPUT_END, count}, {INPUT_WHEEL_UP, -WHEEL_LINES}, {INPUT_WHEEL_DOWN, WHEEL_LINES}};
    for (int i = 0; i < COUNT_OF(steps); i++) {
        if (steps[i][0] == key)
            line += steps[i][1];
    }
    return clamped(line, 0, count - 1);
}

static int scrolled_to(const struct screen *screen, int key, int first)
{
    return moved_to(key, first, screen->lines.shown - 1, screen->lines.count - screen->lines.shown + 1);
}

static void select_cpu(struct screen *screen, int cpu)
{
    screen_list(screen);
    for (int i = 0; i < screen->entry_count; i++) {
        if (screen->entries[i].row->id == cpu)
            screen_select(screen, i);
    }
}

/* How far a tile is from another for a key that moves that way; -1 if it lies another way. */
static long heat_distance(const struct heat_tile *from, const struct heat_tile *to, int key)
{
    enum { LINE = 1 << 13 };
    long across = to->x - from->x, down = to->y - from->y, reading = down * LINE + across;
    switch (key) {
    case INPUT_LEFT:
    case INPUT_RIGHT:
        return greater(-1, (int)(key == INPUT_RIGHT ? reading : -reading) - 1);
    case INPUT_UP:
    case INPUT_WHEEL_UP:
        return down < 0 ? -down * LINE + labs(across) : -1;
    case INPUT_DOWN:
    case INPUT_WHEEL_DOWN:
        return down > 0 ? down * LINE + labs(across) : -1;
    case INPUT_PAGE_UP:
    case INPUT_PAGE_DOWN: {
        bool next = key == INPUT_PAGE_DOWN;
        bool beyond = next ? to->cpu.socket > from->cpu.socket : to->cpu.socket < from->cpu.socket;
        return beyond ? labs(down) * LINE + labs(across) : -1;
    }
    default:
        return key == INPUT_HOME ? (long)to->y * LINE + to->x : INT_MAX - ((long)to->y * LINE + to->x);
    }
}

static void move_in_heat(struct screen *screen, const struct listed_row *selected, int key)
{
    const struct heat_tile *tiles = screen->heat.tiles, *from = NULL, *nearest = NULL;
    struct cpulist listed = {{0}};
    for (int i = 0; i < screen->entry_count; i++)
        cpulist_add(&listed, screen->entries[i].row->id);
    for (int i = 0; i < screen->heat.tile_count; i++) {
        if (tiles[i].cpu.id == selected->row->id)
            from = &tiles[i];
    }
    for (int i = 0; from && i < screen->heat.tile_count; i++) {
        long distance = heat_distance(from, &tiles[i], key);
        if (distance >= 0 && cpulist_has(&listed, tiles[i].cpu.id) &&
            (!nearest || distance < heat_distance(from, nearest, key)))
            nearest = &tiles[i];
    }
    select_cpu(screen, nearest ? nearest->cpu.id : selected->row->id);
}

/* Right unfolds; left folds, or else goes to the parent. False if the key should scroll the columns instead. */
static bool fold_or_climb(struct screen *screen, const struct listed_row *selected, int key)
{
    int index = screen_cursor(screen)->index;
    if (key == INPUT_RIGHT ? !selected->folded : screen->column_scroll > 0)
        return false;
    if (key == INPUT_RIGHT || (selected->table->scope != SCOPE_CPU && !selected->folded)) {
        act_click_fold(screen, index);
        return true;
    }
    while (selected->depth > 0 && screen->entries[index].depth >= selected->depth)
        index--;
    screen_select(screen, index);
    return true;
}

static void move_in_list(struct screen *screen, const struct listed_row *selected, int key)
{
    struct row_cursor *cursor = screen_cursor(screen);
    bool sideways = key == INPUT_LEFT || key == INPUT_RIGHT, wheel = key == INPUT_WHEEL_UP || key == INPUT_WHEEL_DOWN;
    if (sideways && screen->view == VIEW_TREE && fold_or_climb(screen, selected, key))
        return;
    if (sideways) {
        screen->column_scroll = greater(screen->column_scroll + (key == INPUT_RIGHT ? 1 : -1), 0);
    } else if (wheel && screen->lines.count > screen->lines.shown) {
        cursor->top = scrolled_to(screen, key, cursor->top);
        cursor->follows = false;
    } else {
        key = !wheel ? key : key == INPUT_WHEEL_UP ? INPUT_UP : INPUT_DOWN;
        screen_select(screen, moved_to(key, cursor->index, screen->lines.shown, screen->entry_count));
    }
}

void act_move(struct screen *screen, int key)
{
    const struct listed_row *selected = screen_selected(screen);
    bool arrow = key >= INPUT_UP && key <= INPUT_LEFT;
    if (screen->page != PAGE_NONE)
        screen->page_scroll = scrolled_to(screen, key, screen->page_scroll);
    else if (screen->detail && !arrow)
        screen->detail_scroll = scrolled_to(screen, key, screen->detail_scroll);
    else if (selected && screen->view == VIEW_HEAT)
        move_in_heat(screen, selected, key);
    else if (selected && screen->detail)
        screen_select(screen, screen_cursor(screen)->index + (key == INPUT_UP || key == INPUT_LEFT ? -1 : 1));
    else if (selected)
        move_in_list(screen, selected, key);
}

void act_click_row(struct screen *screen, int index)
{
    const struct row_cursor *cursor = screen_cursor(screen);
    bool again = cursor->pinned && cursor->index == index;
    screen_select(screen, index);
    if (again)
        act_open(screen, 0);
}

void act_click_fold(struct screen *screen, int index)
{
    screen_select(screen, index);
    const struct listed_row *listed = screen_selected(screen);
    if (listed)
        tree_fold(screen, listed_key(listed), !listed->folded);
}

void act_click_cpu(struct screen *screen, int cpu)
{
    screen_list(screen);
    for (int i = 0; i < screen->entry_count; i++) {
        if (screen->entries[i].row->id == cpu)
            act_click_row(screen, i);
    }
}

/* A selected CPU becomes its core, say, and a core its first CPU. */
static void carry_selection(struct screen *screen)
{
    struct row_cursor *cursor = screen_cursor(screen);
    const struct machine *machine = screen_plan(screen)->machine;
    enum scope scope = screen_scope(screen);
    if (cursor->key.scope == scope || screen->view == VIEW_TREE)
        return;
    for (int i = 0; i < machine->cpu_count && !scope_of_tasks(scope); i++) {
        if (scope_id(cursor->key.scope, &machine->cpus[i]) == cursor->key.id) {
            cursor->key = (struct row_key){scope, scope_id(scope, &machine->cpus[i])};
            return;
        }
    }
    cursor->pinned = false;
}

void act_view(struct screen *screen, int view)
{
    if (view != VIEW_TASKS && screen_has_only_tasks(screen)) {
        screen_say(screen, "Only tasks are counted in this run, so there is no view of CPUs.");
        return;
    }
    screen->view = view;
    screen->page = PAGE_NONE;
    screen->detail = false;
    screen->column_scroll = 0;
    screen->hold_order_until_ns = 0;
    screen_cursor(screen)->top = 0;
    screen_cursor(screen)->follows = true;
    carry_selection(screen);
    screen_stale(screen, STALE_ORDER);
}

void act_view_step(struct screen *screen, int direction)
{
    act_view(screen, ((int)screen->view + direction + VIEW_COUNT) % VIEW_COUNT);
}

void act_tree(struct screen *screen, int unused)
{
    (void)unused;
    act_view(screen, screen->view == VIEW_TREE ? VIEW_GRID : VIEW_TREE);
}

void act_next_scope(struct screen *screen, int unused)
{
    (void)unused;
    if (screen->view == VIEW_TASKS) {
        screen->task_scope = screen->task_scope == SCOPE_CGROUP ? SCOPE_PROCESS : screen->task_scope + 1;
        act_view(screen, VIEW_TASKS);
        return;
    }
    enum scope scope = screen->selection.scope == SCOPE_ALL ? SCOPE_CPU : screen->selection.scope + 1;
    screen->selection.scope = scope == SCOPE_L3 && screen_plan(screen)->machine->l3_count == 0 ? SCOPE_NODE : scope;
    act_view(screen, VIEW_GRID);
}

void act_page(struct screen *screen, int page)
{
    screen->page = screen->page == (enum page)page ? PAGE_NONE : (enum page)page;
    screen->page_scroll = 0;
}

void act_open(struct screen *screen, int unused)
{
    (void)unused;
    if (screen->page != PAGE_NONE || screen->detail) {
        act_back(screen, 0);
    } else if (screen_selected(screen)) {
        screen_select(screen, screen_cursor(screen)->index);
        screen->detail = true;
        screen->detail_scroll = 0;
    }
}

void act_back(struct screen *screen, int unused)
{
    (void)unused;
    if (screen->page != PAGE_NONE)
        screen->page = PAGE_NONE;
    else if (screen->detail)
        screen->detail = false;
    else if (screen->filter[0])
        screen->filter[0] = '\0';
    else
        screen_cursor(screen)->pinned = false;
    screen_stale(screen, STALE_LIST);
}

void act_hide_idle(struct screen *screen, int unused)
{
    (void)unused;
    screen->hide_idle = !screen->hide_idle;
    screen_stale(screen, STALE_LIST);
}
