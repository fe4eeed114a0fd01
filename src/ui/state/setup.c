/* The set-up page's items, themes, and saving what was chosen. */
#include <stdio.h>
#include <stdlib.h>

#include "misstop/alloc.h"
#include "misstop/clock.h"
#include "misstop/save.h"
#include "ui/actions/actions.h"
#include "ui/terminal/input.h"

int setup_items(const struct screen *screen, struct setup_item items[MAX_SETUP_ITEMS])
{
    int count = 0;
    for (enum setup_kind kind = 0; kind < SETUP_COLUMN_GROUP; kind++)
        items[count++] = (struct setup_item){kind, 0};
    for (enum column_group column_group = 0; column_group < COLUMN_GROUP_COUNT; column_group++) {
        if (screen_lacks_column_group(screen, column_group))
            continue;
        items[count++] = (struct setup_item){SETUP_COLUMN_GROUP, column_group};
        for (int column = 0; column < screen->catalog->column_count; column++) {
            if (screen->catalog->columns[column].column_group == column_group && screen_can_have(screen, column))
                items[count++] = (struct setup_item){SETUP_COLUMN, column};
        }
    }
    return count;
}

void act_theme_step(struct screen *screen, int direction)
{
    struct names names = theme_names();
    const char *given = screen->settings->theme;
    if (given && theme_is_path(given))
        names_add(&names, given);
    int at = 0;
    for (int i = 0; i < names.count; i++) {
        if (text_same(names.items[i], screen->theme_name))
            at = i;
    }
    struct error error, broken = {0};
    /* A broken theme is reported and passed over, or it would bar the way to the rest. */
    for (int tries = 0; tries < names.count; tries++) {
        at = (at + direction + names.count) % names.count;
        if (theme_load(&screen->theme, names.items[at], &error))
            break;
        broken = error;
    }
    xreplace(&screen->theme_name, names.items[at]);
    screen->theme_changed = true;
    screen_say(screen, "Theme: %s%s%s%s", screen->theme_name,
               screen->colourless ? " (not seen, as NO_COLOR is set or the terminal has no colours)" : "",
               broken.status ? ". Passed over " : "", broken.text);
    names_free(&names);
}

static void change_item(struct screen *screen, struct setup_item item, int direction)
{
    if (item.kind == SETUP_TICK && !screen->takes_requests)
        screen_refuse_tick(screen);
    else if (item.kind == SETUP_TICK)
        act_tick_step(screen, direction);
    else if (item.kind == SETUP_THEME)
        act_theme_step(screen, direction);
    else if (item.kind == SETUP_MOUSE)
        screen->mouse = !screen->mouse;
    else if (item.kind == SETUP_COLUMN)
        act_toggle_column(screen, item.subject);
    else if (item.subject != COLUMN_GROUP_ALWAYS)
        act_toggle_column_group(screen, item.subject);
}

bool setup_key(struct screen *screen, int key)
{
    struct setup_item items[MAX_SETUP_ITEMS];
    int count = setup_items(screen, items);
    screen->setup_index = moved_to(key, screen->setup_index, screen->lines.shown, count);
    bool changes = key == ' ' || key == INPUT_ENTER || key == INPUT_LEFT || key == INPUT_RIGHT;
    if (changes)
        change_item(screen, items[screen->setup_index], key == INPUT_LEFT ? -1 : 1);
    return changes || (key >= INPUT_UP && key <= INPUT_END) || key == INPUT_WHEEL_UP || key == INPUT_WHEEL_DOWN;
}

void act_click_setup(struct screen *screen, int index)
{
    screen->setup_index = index;
    setup_key(screen, ' ');
}

/* Those of --event would be unknown names to the next run. */
static bool lasts(int column)
{
    return column >= 0 && column < BUILT_IN_COLUMNS;
}

static void spell_lists(const struct screen *screen, struct text *groups, struct text *columns)
{
    for (enum column_group column_group = COLUMN_GROUP_L1D; column_group < COLUMN_GROUP_COUNT; column_group++) {
        /* The next run may have no events of the user's, and would then have nothing to count. */
        if (screen_column_group_on(screen, column_group) && (column_group != COLUMN_GROUP_CUSTOM || groups->length))
            text_add(groups, "%s%s", groups->length ? "," : "", column_groups[column_group].name);
    }
    const struct column_list *named = &screen->selection.named;
    for (int i = 0; i < named->count; i++) {
        if (lasts(named->ids[i]))
            text_add(columns, "%s%s", columns->length ? "," : "", built_in_columns[named->ids[i]].name);
    }
}

static bool saves_only_looks(const struct screen *screen)
{
    return screen->replayed || screen_plan(screen)->method.origin == ORIGIN_SIMULATED;
}

static bool save(const struct screen *screen, const char *path, struct error *error)
{
    struct text groups = {0}, columns = {0};
    spell_lists(screen, &groups, &columns);
    char delay[32], *theme_path = theme_is_path(screen->theme_name) ? realpath(screen->theme_name, NULL) : NULL;
    long tick_ms = (long)(screen->selection.tick_ns / NS_PER_MS);
    snprintf(delay, sizeof delay, tick_ms % 1000 ? "%ldms" : "%ld", tick_ms % 1000 ? tick_ms : tick_ms / 1000);
    int sort = screen->selection.sort;
    enum scope scope = screen->view == VIEW_TASKS ? screen->task_scope : screen->selection.scope;

    /* A recording or a simulator may have what this machine cannot count, and a command has no rows of CPUs. */
    enum { LOOKS = 2, COUNTING = 6, ROWS = 7 };
    const struct saved_value values[ROWS] = {
        {"theme", theme_path ? theme_path : screen->theme_name},
        {"mouse", screen->mouse ? "yes" : "no"},
        {"groups", groups.length ? groups.data : "none"},
        {"columns", columns.length ? columns.data : NULL},
        {"sort", lasts(sort) ? built_in_columns[sort].name : "cpu"},
        {"delay", delay},
        {"by", scope_names[scope]},
    };
    int count = saves_only_looks(screen) ? LOOKS : screen_has_only_tasks(screen) ? COUNTING : ROWS;
    bool saved = settings_save(path, values, count, error);
    free(theme_path);
    text_free(&groups);
    text_free(&columns);
    return saved;
}

void act_save(struct screen *screen, int unused)
{
    (void)unused;
    const char *path = screen->settings->config_path;
    struct error error;
    if (!path)
        screen_say(screen, "Not saved: there is no config file; set HOME, or name one with --config.");
    else if (save(screen, path, &error))
        screen_say(screen, "Saved %sto %s", saves_only_looks(screen) ? "the theme and mouse " : "", path);
    else
        screen_say(screen, "Not saved: %s", error.text);
}
