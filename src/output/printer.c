#include "printer.h"

#include "misstop/alloc.h"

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

struct cell printer_cell(const struct printer *printer, const struct table_row *row, int column)
{
    struct run_totals *totals = printer->settings->totals;
    return printer->settings->counts
               ? run_totals_count(totals, row->cells[column], column, run_totals_facts(totals)->seconds)
               : row->cells[column];
}

double printer_code_seconds(const struct printer *printer, const struct code_table *table)
{
    struct run_totals *totals = printer->settings->totals;
    return table->seconds / (totals ? run_totals_facts(totals)->runs : 1);
}

static struct cell code_count(const struct printer *printer, const struct code_table *table,
                              const struct code_entry *entry, int column)
{
    return run_totals_count(printer->settings->totals, code_table_cell(table, entry, column), column,
                            printer_code_seconds(printer, table));
}

struct cell printer_code_cell(const struct printer *printer, const struct code_table *table,
                              const struct code_entry *entry, int column)
{
    return printer->settings->counts ? code_count(printer, table, entry, column)
                                     : code_table_cell(table, entry, column);
}

double printer_spread(const struct printer *printer, const struct table *table, const struct table_row *row, int column)
{
    struct total total = run_totals_value(printer->settings->totals, row_choice_of(table, row, false), column);
    return spread_of_mean(&total.variation);
}

struct row_choice printer_compared_rows(const struct output_settings *settings, const struct table *table,
                                        const struct table_row *row)
{
    bool is_whole_command = table->row_count == 1 && scope_of_tasks(table->scope) &&
                            baseline_compares_counts(settings->baseline, settings->totals);
    return is_whole_command ? ALL_ROWS : row_choice_of(table, row, true);
}

struct change printer_change(const struct printer *printer, const struct table *table, const struct table_row *row,
                             int column)
{
    const struct output_settings *settings = printer->settings;
    struct total now = {.cell = row->cells[column]}, before = {0};
    if (settings->totals) {
        struct row_choice choice = printer_compared_rows(settings, table, row);
        now = run_totals_value(settings->totals, choice, column);
        before = baseline_total(settings->baseline, settings->totals, choice, column);
    } else {
        before.cell = baseline_cell(settings->baseline, table, row, column);
    }
    return baseline_compare(&now, &before, printer->catalog->columns[column].unit);
}

struct change printer_code_change(const struct printer *printer, const struct code_table *table,
                                  const struct code_entry *entry, int column)
{
    const struct output_settings *settings = printer->settings;
    struct total now = {.cell = code_table_cell(table, entry, column)}, before = {0};
    if (settings->totals) {
        now.cell = code_count(printer, table, entry, column);
        before.cell = baseline_code_total(settings->baseline, settings->totals, table, entry, column);
    } else {
        before.cell = baseline_code_cell(settings->baseline, table, entry, column);
    }
    return baseline_compare(&now, &before, printer->catalog->columns[column].unit);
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

bool printer_check_total_names(const struct printer *printer, struct error *error)
{
    static const char *const fields[] = {"elapsed_s", "runs", "spread", "change_spread"};
    return !printer->settings->counts || printer_check_names(printer, fields, COUNT_OF(fields), error);
}
