/* Looks up the names in the settings, and works out which columns are counted. */
#include "misstop/clock.h"
#include "misstop/settings.h"

static bool fail_at(const char *origin, struct error *error)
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
    return *sort != NO_COLUMN || fail_at(settings->sort_origin, error);
}

static unsigned column_groups_of(const struct column_list *list, const struct catalog *catalog)
{
    unsigned bits = 0;
    for (int i = 0; i < list->count; i++)
        bits |= COLUMN_GROUP_BIT(catalog->columns[list->ids[i]].column_group);
    return bits & ~COLUMN_GROUP_BIT(COLUMN_GROUP_ALWAYS);
}

bool settings_select(const struct settings *settings, const struct catalog *catalog, struct selection *selection,
                     struct error *error)
{
    *selection = (struct selection){.scope = settings->scope,
                                    .ranking = settings->ranking,
                                    .tick_ns = settings->tick_ns ? settings->tick_ns : NS_PER_S};
    if (settings->columns && !catalog_parse_columns(catalog, settings->columns, &selection->named, error))
        return fail_at(settings->columns_origin, error);
    bool has_custom = catalog->column_count > BUILT_IN_COLUMNS;
    if (settings->has_column_groups)
        selection->column_groups = settings->column_groups;
    else if (!selection->named.count)
        selection->column_groups = DEFAULT_COLUMN_GROUPS | (has_custom ? COLUMN_GROUP_BIT(COLUMN_GROUP_CUSTOM) : 0);
    /* Naming a column switches its column group on, except in a config file that also lists the groups. Such a file
     * keeps the columns of groups that are off, for when they are switched on again. */
    if (!settings->columns_origin || !settings->has_column_groups)
        selection->column_groups |= column_groups_of(&selection->named, catalog);
    return select_sort(settings, catalog, &selection->sort, error);
}

struct bits selection_columns(const struct selection *selection, const struct catalog *catalog)
{
    struct bits columns =
        catalog_main_columns(catalog, selection->column_groups & ~column_groups_of(&selection->named, catalog));
    for (int i = 0; i < selection->named.count; i++)
        if ((selection->column_groups | COLUMN_GROUP_BIT(COLUMN_GROUP_ALWAYS)) &
            COLUMN_GROUP_BIT(catalog->columns[selection->named.ids[i]].column_group))
            columns = bits_with(columns, selection->named.ids[i]);
    return columns;
}
