/* Chooses the columns that a run shows, from the settings and the user's own events. */
#include <stdlib.h>

#include "misstop/alloc.h"
#include "run.h"

static bool is_users_event(const struct options *options, const char *column)
{
    for (int i = 0; i < options->events.count; i++) {
        char *name = xstrndup(options->events.items[i], strcspn(options->events.items[i], "="));
        bool same = text_same(name, column) || text_same(options->events.items[i], column);
        free(name);
        if (same)
            return true;
    }
    return false;
}

static void add_users_events(struct run *run, const struct catalog *catalog)
{
    struct selection *selection = &run->selection;
    if (run->options->events.count)
        selection->column_groups |= COLUMN_GROUP_BIT(COLUMN_GROUP_CUSTOM);
    if (!selection->named.count)
        return;
    for (int column = BUILT_IN_COLUMNS; column < catalog->column_count; column++)
        if (is_users_event(run->options, catalog->columns[column].name))
            column_list_add(&selection->named, column);
}

static bool rows_can_show(const struct run *run, enum owner owner)
{
    enum scope scope = run->selection.scope;
    if (!owner_is_shared(owner))
        return true;
    /* An exporter gives each L3 or socket a series of its own, whatever the rows are. */
    return !scope_of_tasks(scope) && (scope >= scope_of_owner(owner) || run->options->format->exporter);
}

static void choose_printed(struct run *run, const struct catalog *catalog)
{
    const struct selection *selection = &run->selection;
    run->printed = selection->named;
    if (selection->named.count)
        return;
    BITS_EACH (column, catalog_main_columns(catalog, selection->column_groups))
        if (rows_can_show(run, catalog->columns[column].owner) &&
            !(scope_of_tasks(selection->scope) && column == COL_STEAL_PCT))
            column_list_add(&run->printed, column);
}

bool run_select(struct run *run, const struct catalog *catalog, struct error *error)
{
    struct settings *settings = &run->options->settings;
    settings_drop_unknown_columns(settings, catalog);
    report_lines(text_string(&settings->warnings));
    if (!settings_select(settings, catalog, &run->selection, error))
        return false;
    add_users_events(run, catalog);
    choose_printed(run, catalog);
    /* IPC is added to every column group, so being able to count IPC does not satisfy a request for a group. */
    run->asked = column_list_bits(&run->printed);
    if (!run->selection.named.count && settings->has_column_groups && run->selection.column_groups)
        run->asked = bits_minus(run->asked, bits_of(COL_IPC));
    return true;
}
