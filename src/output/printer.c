#include "printer.h"

const char *printer_row_name(const struct table *table, const struct table_row *row)
{
    if (row->id == UNATTRIBUTED)
        return UNATTRIBUTED_NAME;
    return table->scope == SCOPE_CGROUP ? row->cgroup : row->command;
}

const char *printer_mark_name(enum mark mark)
{
    static const char *const names[] = {[MARK_ESTIMATE] = "estimate",     [MARK_PROXY] = "proxy",
                                        [MARK_IMPOSSIBLE] = "impossible", [MARK_FEW] = "few",
                                        [MARK_UNSTEADY] = "unsteady",     [MARK_PARTIAL] = "partial",
                                        [MARK_PREFETCHES] = "prefetches", [MARK_LOWER_BOUND] = "lower_bound"};
    return names[mark];
}

bool printer_row_lacks_cpus(const struct table_row *row)
{
    return row->unwatched > 0 && row->unwatched < row->members;
}

static struct change change_between(struct cell now, struct cell before, enum unit unit)
{
    struct change change = {0};
    change.present = baseline_change(&now, &before, unit, &change.value);
    change.marks = change.present ? now.marks | before.marks : 0;
    return change;
}

struct change printer_change(const struct baseline *baseline, const struct table *table, const struct table_row *row,
                             int column)
{
    return change_between(row->cells[column], baseline_cell(baseline, table, row, column),
                          table->frame->plan->catalog->columns[column].unit);
}

struct change printer_code_change(const struct baseline *baseline, const struct code_table *table,
                                  const struct code_entry *entry, int column)
{
    return change_between(code_table_cell(table, entry, column), baseline_code_cell(baseline, table, entry, column),
                          table->plan->catalog->columns[column].unit);
}

const char *printer_scope_name(const struct printer *printer)
{
    const struct output_settings *settings = printer->settings;
    return settings->ranking ? code_ranking_names[settings->ranking] : scope_names[settings->scope];
}

char *printer_code_name(enum code_ranking ranking, const struct code_entry *entry)
{
    struct text name = {0};
    code_add_name(&name, ranking, &entry->site);
    return name.data;
}

void printer_add_quoted(struct text *out, const char *outside, char escape)
{
    struct text clean = {0};
    text_add_clean(&clean, outside, -1, false);
    text_add_bytes(out, "\"", 1);
    for (const char *at = text_string(&clean); *at; at++) {
        if (*at == '"' || *at == escape)
            text_add_bytes(out, &escape, 1);
        text_add_bytes(out, at, 1);
    }
    text_add_bytes(out, "\"", 1);
    text_free(&clean);
}

bool printer_check_names(const struct printer *printer, const char *const *fields, int count, struct error *error)
{
    const struct output_settings *settings = printer->settings;
    for (int i = 0; i < settings->columns.count; i++)
        for (int field = 0; field < count; field++)
            if (text_same(printer->catalog->columns[settings->columns.ids[i]].name, fields[field]))
                return FAIL(error, EXIT_USAGE, "%s output has a field '%s' of its own; give your column another name",
                            settings->format->name, fields[field]);
    return true;
}

const char *printer_row_kind(const struct table *table, const struct table_row *row)
{
    const struct catalog *catalog = table->frame->plan->catalog;
    if (catalog->kind_count < 2 || row->kind == NOWHERE || scope_of_tasks(table->scope))
        return NULL;
    const struct profile *profile = catalog->profiles[row->kind];
    return profile->label ? profile->label : profile->name;
}
