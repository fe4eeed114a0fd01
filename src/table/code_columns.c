/* Works out columns from the counts of code rows, and chooses the column to rank by. */
#include <math.h>

#include "code_sum.h"
#include "misstop/alloc.h"

enum { NO_MEASURE = -1 };

/* A quantity is either counted as such, or is a formula over events that are all counted. */
struct code_term {
    bool known;
    int measure;
    const struct quantity *quantity; /* if there is no measure */
};

struct code_terms {
    int events[MAX_CODE_MEASURES]; /* the profile's index of each measure, or -1 */
    int measure_count;
    struct code_term numerators[MAX_COLUMNS], denominators[MAX_COLUMNS];
};

static int find_measure(const struct code_method *method, const char *name)
{
    for (int i = 0; i < method->measure_count; i++)
        if (text_same(method->measures[i], name))
            return i;
    return NO_MEASURE;
}

/* Only the simulator counts events, and it has one kind of core. */
static struct code_term find_term(const struct catalog *catalog, const struct code_method *method, const char *name)
{
    if (!name)
        return (struct code_term){0};
    if (find_measure(method, name) != NO_MEASURE)
        return (struct code_term){true, find_measure(method, name), NULL};
    const struct profile *profile = catalog->profiles[0];
    const struct quantity *quantity = profile_find_quantity(profile, name);
    if (method->sampled_event || !quantity || quantity->absent)
        return (struct code_term){0};
    struct bits events = formula_events(&quantity->formula);
    bool known = true;
    BITS_EACH (event, events)
        known &= find_measure(method, profile->events[event].name) != NO_MEASURE;
    return (struct code_term){known, NO_MEASURE, quantity};
}

struct code_terms *code_terms_new(const struct catalog *catalog, const struct code_method *method)
{
    struct code_terms *terms = xcalloc(1, sizeof *terms);
    terms->measure_count = method->measure_count;
    for (int i = 0; i < method->measure_count; i++)
        terms->events[i] = profile_find_event(catalog->profiles[0], method->measures[i]);
    for (int column = 0; column < catalog->column_count; column++) {
        terms->numerators[column] = find_term(catalog, method, catalog->columns[column].numerator);
        terms->denominators[column] = find_term(catalog, method, catalog->columns[column].denominator);
    }
    return terms;
}

static const char *why_lacking(const struct catalog *catalog, const struct code_method *method, int column)
{
    if (!catalog->columns[column].numerator)
        return "it is no count of events, so functions and lines have none";
    if (method->sampled_event)
        return "only the event of the sorted column is sampled";
    const char *reason = catalog_lacks(catalog, 0, column);
    return reason ? reason : "its events were not counted by function and line";
}

bool code_lacks(const struct catalog *catalog, const struct code_method *method, int column, struct text *reason)
{
    if (find_term(catalog, method, catalog->columns[column].numerator).known)
        return false;
    text_add(reason, "code cannot be ranked by %s: ", catalog->columns[column].name);
    if (method->sampled_event && method->measure_count)
        text_add(reason, "the samples are of %s, so sort by that", method->measures[0]);
    else
        text_add(reason, "%s; sort by another column", why_lacking(catalog, method, column));
    return true;
}

static double term_value(const struct code_terms *terms, const struct code_term *term, const uint64_t *counts)
{
    if (!term->quantity)
        return (double)counts[term->measure];
    double by_event[MAX_EVENTS] = {0};
    for (int i = 0; i < terms->measure_count; i++)
        if (terms->events[i] >= 0)
            by_event[terms->events[i]] = (double)counts[i];
    return formula_value(&term->quantity->formula, by_event);
}

double code_terms_count(const struct code_terms *terms, int column, const uint64_t *counts)
{
    double count = term_value(terms, &terms->numerators[column], counts);
    return count > 0 && isfinite(count) ? count : 0;
}

unsigned code_table_marks(const struct code_table *table)
{
    const struct code_method *method = &table->method;
    return method->marks | (method->sampled_event ? MARK_ESTIMATE : 0) | (method->partial ? MARK_PARTIAL : 0);
}

static unsigned marks_of(const struct code_term *term)
{
    return term->quantity ? term->quantity->marks : 0;
}

struct cell code_table_cell(const struct code_table *table, const struct code_entry *entry, int column)
{
    if (table->method.absent)
        return (struct cell){.status = STATUS_OFF, .reason = table->method.absent};
    const struct catalog *catalog = table->plan->catalog;
    const struct code_term *numerator = &table->terms->numerators[column];
    const struct code_term *denominator = &table->terms->denominators[column];
    bool is_ratio = catalog->columns[column].denominator;
    if (!numerator->known || (is_ratio && !denominator->known))
        return (struct cell){.status = table->method.sampled_event ? STATUS_OFF : STATUS_UNSUPPORTED,
                             .reason = why_lacking(catalog, &table->method, column)};
    struct cell cell = {.marks = code_table_marks(table) | marks_of(numerator) | marks_of(denominator),
                        .numerator = term_value(table->terms, numerator, entry->counts) / table->seconds,
                        .reason = table->method.partial};
    cell.denominator =
        is_ratio ? term_value(table->terms, denominator, entry->counts) / table->seconds : cell.numerator;
    cell_settle(&cell, &catalog->columns[column], table->seconds);
    return cell;
}

int code_rate_column(const struct catalog *catalog, int column)
{
    const char *quantity = catalog->columns[column].numerator;
    for (int rate = 0; quantity && rate < catalog->column_count; rate++) {
        const struct column *other = &catalog->columns[rate];
        if (other->numerator && !other->denominator && text_same(other->numerator, quantity))
            return catalog->columns[column].denominator ? rate : column;
    }
    return column;
}

static bool can_rank(const struct catalog *catalog, int column)
{
    bool countable = false;
    for (int kind = 0; kind < catalog->kind_count; kind++)
        countable |= !catalog_lacks(catalog, kind, column);
    return countable && catalog->columns[column].numerator && !owner_is_shared(catalog->columns[column].owner);
}

/* Lower is better. The simulator's L1D is like a real one, while its last level often holds a whole program. */
static int preference(const struct catalog *catalog, enum origin origin, int column)
{
    static const int best[] = {COL_L3_MISS, COL_L2_MISS, COL_L1D_MISS, COL_L3_ALL_MISS, COL_PAGE_FAULTS};
    if (origin == ORIGIN_SIMULATED && column == COL_L1D_MISS)
        return -1;
    for (int i = 0; i < COUNT_OF(best); i++)
        if (column == best[i])
            return i;
    return COUNT_OF(best) + (catalog->columns[column].column_group == COLUMN_GROUP_ALWAYS);
}

int code_default_column(const struct catalog *catalog, enum origin origin, const struct column_list *columns)
{
    int best = NO_COLUMN;
    for (int i = 0; i < columns->count; i++) {
        int column = code_rate_column(catalog, columns->ids[i]);
        if (can_rank(catalog, column) &&
            (best == NO_COLUMN || preference(catalog, origin, column) < preference(catalog, origin, best)))
            best = column;
    }
    return best;
}
