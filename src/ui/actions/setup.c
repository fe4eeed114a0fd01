/* Changes the items of the set-up page, switches themes, and saves the choices in the config file. */
#include <stdio.h>
#include <stdlib.h>

#include "actions.h"
#include "misstop/alloc.h"
#include "misstop/clock.h"
#include "misstop/save.h"
#include "ui/views/draw.h"

void act_theme_step(struct screen *screen, int direction)
{
    struct names names = theme_names();
    const char *given = screen->settings->theme;
    if (given && theme_is_path(given))
        names_add(&names, given);
    int at = 0;
    for (int i = 0; i < names.count; i++) {
        if (text_same(names.items[i], screen->choices.theme_name))
            at = i;
    }
    struct error error, broken = {0};
    /* A broken theme is reported and passed over, or it would bar the way to the rest. */
    for (int tries = 0; tries < names.count; tries++) {
        at = (at + direction + names.count) % names.count;
        if (theme_load(&screen->choices.theme, names.items[at], &error))
            break;
        broken = error;
    }
    xreplace(&screen->choices.theme_name, names.items[at]);
    screen->theme_changed = true;
    messages_say(&screen->messages, "Theme: %s%s%s%s", screen->choices.theme_name,
                 screen->colourless ? " (not seen, as NO_COLOR is set or the terminal has no colours)" : "",
                 broken.status ? ". Passed over " : "", broken.text);
    names_free(&names);
}

void change_setup_item(struct screen *screen, int index, int direction)
{
    struct setup_item items[MAX_SETUP_ITEMS];
    if (index >= setup_items(screen_plan(screen), items))
        return;
    struct setup_item item = items[index];
    if (item.kind == SETUP_TICK && !screen->takes_requests)
        refuse_tick(&screen->messages);
    else if (item.kind == SETUP_TICK)
        act_tick_step(screen, direction);
    else if (item.kind == SETUP_THEME)
        act_theme_step(screen, direction);
    else if (item.kind == SETUP_MOUSE)
        screen->choices.mouse = !screen->choices.mouse;
    else if (item.kind == SETUP_COLUMN)
        act_toggle_column(screen, item.subject);
    else if (item.subject != COLUMN_GROUP_ALWAYS)
        act_toggle_column_group(screen, item.subject);
}

/* A column from --event or a profile is not saved, since the next run may not know its name. */
static bool is_built_in(int column)
{
    return column >= 0 && column < BUILT_IN_COLUMNS;
}

static void spell_lists(const struct selection *selection, struct text *groups, struct text *columns)
{
    for (enum column_group column_group = COLUMN_GROUP_L1D; column_group < COLUMN_GROUP_COUNT; column_group++) {
        /* The custom group is never saved alone: a run without --event would have nothing to count. */
        if (column_group_is_on(selection, column_group) && (column_group != COLUMN_GROUP_CUSTOM || groups->length))
            text_add(groups, "%s%s", groups->length ? "," : "", column_groups[column_group].name);
    }
    const struct column_list *named = &selection->named;
    for (int i = 0; i < named->count; i++) {
        if (is_built_in(named->ids[i]))
            text_add(columns, "%s%s", columns->length ? "," : "", built_in_columns[named->ids[i]].name);
    }
}

static bool saves_only_appearance(const struct screen *screen)
{
    return screen->history.replayed || screen_plan(screen)->method.origin == ORIGIN_SIMULATED;
}

static bool save(const struct screen *screen, const char *path, struct error *error)
{
    struct text groups = {0}, columns = {0};
    spell_lists(&screen->choices.selection, &groups, &columns);
    char delay[32],
        *theme_path = theme_is_path(screen->choices.theme_name) ? realpath(screen->choices.theme_name, NULL) : NULL;
    long tick_ms = (long)(screen->choices.selection.tick_ns / NS_PER_MS);
    snprintf(delay, sizeof delay, tick_ms % 1000 ? "%ldms" : "%ld", tick_ms % 1000 ? tick_ms : tick_ms / 1000);
    int sort = screen->choices.selection.sort;
    enum scope scope =
        scope_of_tasks(screen_scope(screen)) ? screen->choices.task_scope : screen->choices.selection.scope;

    /* A recording or a simulator may have what this machine cannot count, and a command has no rows of CPUs. */
    enum { APPEARANCE = 2, COUNTING = 6, ROWS = 7 };
    const struct saved_value values[ROWS] = {
        {"theme", theme_path ? theme_path : screen->choices.theme_name},
        {"mouse", screen->choices.mouse ? "yes" : "no"},
        {"groups", groups.length ? groups.data : "none"},
        {"columns", columns.length ? columns.data : NULL},
        {"sort", is_built_in(sort) ? built_in_columns[sort].name : "cpu"},
        {"delay", delay},
        {"by", scope_names[scope]},
    };
    int count = saves_only_appearance(screen)                 ? APPEARANCE
                : frame_has_only_tasks(screen->history.shown) ? COUNTING
                                                              : ROWS;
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
        messages_say(&screen->messages, "Not saved: there is no config file; set HOME, or name one with --config.");
    else if (save(screen, path, &error))
        messages_say(&screen->messages, "Saved %sto %s", saves_only_appearance(screen) ? "the theme and mouse " : "",
                     path);
    else
        messages_say(&screen->messages, "Not saved: %s", error.text);
}
