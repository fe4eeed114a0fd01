/* The menu of the columns to sort by, each with a line of help. */
#include "draw.h"
#include "widgets.h"

enum { HELP_AT = 21, TITLE_LINES = 1, FOOT_LINES = 3, FOOT_FROM_HEIGHT = 10 };

int sort_menu_items(const struct screen *screen, int items[MAX_SORT_ITEMS])
{
    struct column_list list = screen->columns.list;
    int count = 0;
    if (!screen_shows_code(screen)) {
        items[count++] = NO_COLUMN;
        /* Those that are off come last. A shared PMU's columns are on offer only where the view lists them. */
        for (int column = 0; column < screen->catalog->column_count; column++) {
            if (column_is_available(screen_plan(screen), column) &&
                !owner_is_shared(screen->catalog->columns[column].owner))
                column_list_add(&list, column);
        }
    }
    for (int i = 0; i < list.count; i++)
        items[count++] = list.ids[i];
    return count;
}

static int foot_lines(const struct box *box)
{
    return box->height >= FOOT_FROM_HEIGHT ? FOOT_LINES : 0;
}

void lay_out_sort_menu(struct screen *screen, const struct box *box)
{
    int items[MAX_SORT_ITEMS];
    lay_out_menu(screen, box->height - TITLE_LINES - foot_lines(box), sort_menu_items(screen, items));
}

/* A column is named as in the grid, by its group's title and its heading. */
static void draw_item(const struct screen *screen, const struct box *line, int column)
{
    if (column == screen->columns.sort)
        box_text(line, 1, 0, ROLE_KEY, screen->choices.inverted ? "▲" : "▼");
    if (column == NO_COLUMN) {
        box_text(line, 2, 0, ROLE_TEXT, "number");
        box_text(line, HELP_AT + 2, 0, ROLE_DIM, "the number of the CPU or the task");
        return;
    }
    const struct column *about = &screen->catalog->columns[column];
    const char *title = column_groups[about->column_group].title;
    bool proxy = column_is_proxy(screen_plan(screen), column);
    int x = box_text(line, 2, 0, column_group_role(about->column_group, ROLE_HEADING), title) + (*title != '\0');
    x = box_outside(line, x, 0, ROLE_TEXT, about->heading, HELP_AT + 1 - proxy - x);
    box_text(line, x, 0, ROLE_TEXT, proxy ? "*" : "");
    box_outside(line, HELP_AT + 2, 0, ROLE_DIM, about->help, line->width - HELP_AT - 3);
}

/* The lines of the list may cut the help, so the selected column has all of it here, under the name that --sort takes.
 */
static void draw_foot(const struct column *about, const struct box *box)
{
    struct box text = box_part(box, 1, 1, box->width - 2, box->height - 1);
    draw_rule(box, 0);
    box_put(box, box_outside(box, box_put(box, 2, 0, ROLE_TEXT, ' '), 0, ROLE_HEADING, about->name, box->width - 6), 0,
            ROLE_TEXT, ' ');
    box_wrapped(&text, 0, ROLE_TEXT, about->help ? about->help : "");
}

void draw_sort_menu(const struct screen *screen, const struct box *box)
{
    int items[MAX_SORT_ITEMS], count = sort_menu_items(screen, items), selected = screen->scroll.menu_index;
    draw_rule_title(box, 0, "Sort by");
    for (int i = 0; i < screen->layout.lines.shown; i++) {
        int index = screen->layout.lines.first + i;
        struct box line = box_part(box, 0, TITLE_LINES + i, box->width, 1);
        draw_item(screen, &line, items[index]);
        mark_menu_line(screen, &line, index);
    }
    struct box foot = box_part(box, 0, box->height - foot_lines(box), box->width, foot_lines(box));
    if (count > 0 && items[selected] != NO_COLUMN)
        draw_foot(&screen->catalog->columns[items[selected]], &foot);
}
