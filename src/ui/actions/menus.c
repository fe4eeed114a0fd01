/* Moves through the two menus, which are the set-up and the columns to sort by. */
#include "actions.h"
#include "ui/views/draw.h"

void act_sort_menu(struct screen *screen, int unused)
{
    (void)unused;
    int items[MAX_SORT_ITEMS], count = sort_menu_items(screen, items);
    act_page(screen, PAGE_SORT);
    for (int i = 0; i < count; i++) {
        if (items[i] == screen->columns.sort)
            screen->scroll.menu_index = i;
    }
}

static void sort_by_item(struct screen *screen, int index)
{
    int items[MAX_SORT_ITEMS];
    if (index < sort_menu_items(screen, items))
        act_sort_by(screen, items[index]);
    screen->choices.page = PAGE_NONE;
}

bool menu_key(struct screen *screen, int key)
{
    int *index = &screen->scroll.menu_index;
    bool chooses = key == ' ' || key == INPUT_ENTER;
    if (screen->choices.page == PAGE_SETUP && (chooses || key == INPUT_LEFT || key == INPUT_RIGHT))
        change_setup_item(screen, *index, key == INPUT_LEFT ? -1 : 1);
    else if (chooses)
        sort_by_item(screen, *index);
    else
        *index = moved_to(key, *index, screen->layout.lines.shown, screen->layout.lines.count);
    return chooses || (key >= INPUT_UP && key <= INPUT_END) || key == INPUT_WHEEL_UP || key == INPUT_WHEEL_DOWN;
}

void act_click_menu(struct screen *screen, int index)
{
    screen->scroll.menu_index = index;
    menu_key(screen, ' ');
}
