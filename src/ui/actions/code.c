/* Opens the Code view, for one row or for everything. */
#include "actions.h"
#include "misstop/alloc.h"
#include "misstop/verdict.h"

void close_code_function(struct screen *screen)
{
    code_keep_site(&screen->choices.code.function, NULL);
    code_cursor_reset(&screen->scroll.code_line);
}

/* Code rows know their process but not their thread, so a thread stands for its process. */
void choose_code_of(struct screen *screen, const struct listed_row *listed)
{
    struct code_choices *code = &screen->choices.code;
    enum scope scope = listed ? listed->table->scope : SCOPE_ALL;
    if (scope == SCOPE_ALL || (scope_of_tasks(scope) && listed->row->id == UNATTRIBUTED)) {
        code->scope = SCOPE_ALL;
        code->id = 0;
        code->blamed_column = NO_COLUMN;
        xreplace(&code->name, NULL);
    } else {
        code->scope = scope == SCOPE_THREAD ? SCOPE_PROCESS : scope;
        code->id = scope == SCOPE_THREAD ? listed->row->pid : listed->row->id;
        code->blamed_column = verdict_blamed_column(listed->row, scope);
        xreplace(&code->name, scope == SCOPE_CGROUP    ? listed->row->cgroup
                              : scope == SCOPE_PROCESS ? listed->row->command
                                                       : NULL);
    }
    code->came_from = NULL;
    close_code_function(screen);
    code_cursor_reset(&screen->scroll.code);
}

static void open_code_of(struct screen *screen, const struct listed_row *listed)
{
    choose_code_of(screen, listed);
    screen->choices.code.came_from = screen->choices.view;
    screen->choices.code.came_from_detail = screen->choices.detail;
    screen->choices.detail = false;
    screen->choices.page = PAGE_NONE;
    screen_set_view(screen, &code_view);
}

void act_code(struct screen *screen, int unused)
{
    (void)unused;
    if (screen_shows_code(screen))
        return;
    if (screen_selected(screen))
        screen_select(screen, screen->scroll.cursor.index);
    open_code_of(screen, screen_selected(screen));
}

void act_click_member(struct screen *screen, int index)
{
    const struct table *members = screen->rows.members;
    open_code_of(screen, &(struct listed_row){.table = members, .row = &members->rows[index]});
}

/* The event stays the same, so that the part can be compared with the whole. */
void act_all_code(struct screen *screen, int unused)
{
    (void)unused;
    struct code_choices *code = &screen->choices.code;
    if (!screen_shows_code(screen)) {
        open_code_of(screen, NULL);
        return;
    }
    const struct view *came_from = code->came_from;
    int blamed_column = code->blamed_column;
    choose_code_of(screen, NULL);
    code->came_from = came_from;
    code->blamed_column = blamed_column;
    screen->choices.page = PAGE_NONE;
}
