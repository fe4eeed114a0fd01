/* From settings to the columns that are counted. */
#include "misstop/clock.h"
#include "misstop/settings.h"

static bool blame(const char *origin, struct error *error)
{
    if (origin)
        error_prefix(error, "%s: ", origin);
    return false;
}

static bool select_sort(const struct settings *settings, const struct catalog *catalog, int *sort, struct error *error)
{
    *sort = NO_COLUMN;
    if (!settings->sort || !*settings->sort || text_same(settings->sort, "cpu") || text_same(settings->sort, "id"))
        return true;
    *sort = catalog_find_column(catalog, settings->sort, error);
    return *sort != NO_COLUMN || blame(settings->sort_origin, error);
}

static unsigned topics_of(const struct column_list *list, const struct catalog *catalog)
{
    unsigned bits = 0;
    for (int i = 0; i < list->count; i++)
        bits |= TOPIC_BIT(catalog->columns[list->ids[i]].topic);
    return bits & ~TOPIC_BIT(TOPIC_ALWAYS);
}

bool settings_select(const struct settings *settings, const struct catalog *catalog, struct selection *selection,
                     struct error *error)
{
    *selection =
        (struct selection){.scope = settings->scope, .tick_ns = settings->tick_ns ? settings->tick_ns : NS_PER_S};
    if (settings->columns && !catalog_parse_columns(catalog, settings->columns, &selection->named, error))
        return blame(settings->columns_origin, error);
    bool has_custom = catalog->column_count > BUILT_IN_COLUMNS;
    if (settings->has_topics)
        selection->topics = settings->topics;
    else if (!selection->named.count)
        selection->topics = DEFAULT_TOPICS | (has_custom ? TOPIC_BIT(TOPIC_CUSTOM) : 0);
    /* A file keeps the columns of groups that are off, for when they are switched on. */
    if (!settings->columns_origin || !settings->has_topics)
        selection->topics |= topics_of(&selection->named, catalog);
    return select_sort(settings, catalog, &selection->sort, error);
}

struct bits selection_columns(const struct selection *selection, const struct catalog *catalog)
{
    struct bits columns = catalog_main_columns(catalog, selection->topics & ~topics_of(&selection->named, catalog));
    for (int i = 0; i < selection->named.count; i++)
        if (selection->topics & TOPIC_BIT(catalog->columns[selection->named.ids[i]].topic))
            columns = bits_with(columns, selection->named.ids[i]);
    return columns;
}
