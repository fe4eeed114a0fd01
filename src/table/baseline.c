#include "misstop/baseline.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "code_baseline.h"
#include "misstop/alloc.h"
#include "misstop/clock.h"
#include "misstop/partial.h"

/* Commands and cgroups come and go without end. Those that appear after this many have no baseline. */
enum { MAX_NAMED_ENTRIES = 4096 };

/* An average is unsteady if such ticks make up this share of its time or of its count. */
static const double UNSTEADY_SHARE = 0.1;

enum key_type { KEY_TOTAL, KEY_NUMBERED, KEY_NAMED };

struct key {
    enum scope scope;
    enum key_type type;
    int id;
    const char *name;
};

/* Integrals over the time for which the cell had sums. */
struct sum {
    double numerator, denominator, seconds;
    double unsteady_numerator, unsteady_seconds; /* the parts of those from ticks that were so marked */
    unsigned marks;
};

struct row_sums {
    struct key key;
    char *name; /* what the key points to */
    struct sum *sums;
};

struct baseline {
    struct plan *plan;        /* the first frame's */
    struct row_sums *entries; /* in order of key */
    int entry_count, named_count;
    double seconds;
    struct table table;
    struct code_baseline *code;
};

struct baseline *baseline_new(void)
{
    struct baseline *baseline = xcalloc(1, sizeof *baseline);
    baseline->code = code_baseline_new();
    baseline->table.keeps_parts = true;
    return baseline;
}

void baseline_free(struct baseline *baseline)
{
    if (!baseline)
        return;
    for (int i = 0; i < baseline->entry_count; i++) {
        free(baseline->entries[i].name);
        free(baseline->entries[i].sums);
    }
    free(baseline->entries);
    table_free(&baseline->table);
    code_baseline_free(baseline->code);
    if (baseline->plan)
        plan_release(baseline->plan);
    free(baseline);
}

double baseline_seconds(const struct baseline *baseline)
{
    return baseline->seconds;
}

/* By what decides the counts. A model's name may be spelt otherwise by another release or kernel. */
static bool same_cpus(const struct machine *a, const struct machine *b)
{
    if (a->kind_count != b->kind_count || a->cpu_count != b->cpu_count)
        return false;
    for (int kind = 0; kind < a->kind_count; kind++) {
        const struct identity *x = &a->kinds[kind].identity, *y = &b->kinds[kind].identity;
        if (strcmp(x->vendor, y->vendor) != 0 || x->family != y->family || x->model != y->model ||
            memcmp(a->kinds[kind].cache_bytes, b->kinds[kind].cache_bytes, sizeof a->kinds[kind].cache_bytes) != 0)
            return false;
    }
    return true;
}

const char *baseline_caveat(const struct baseline *baseline, const struct plan *plan)
{
    const struct plan *before = baseline->plan;
    if (!before)
        return NULL;
    if (before->method.origin != plan->method.origin)
        return "the baseline and this run are not both measured, both demos or both simulated";
    if (before->method.mode != plan->method.mode)
        return "the baseline and this run differ in --user or --kernel";
    if (!same_cpus(before->machine, plan->machine))
        return "the baseline is from a machine with other CPUs, whose events may mean other things";
    return NULL;
}

static struct key key_of(const struct table *table, const struct table_row *row)
{
    /* The total is the same in every scope, and is the one row of SCOPE_ALL. */
    if (row == &table->total || table->scope == SCOPE_ALL)
        return (struct key){SCOPE_ALL, KEY_TOTAL, 0, ""};
    if (!scope_of_tasks(table->scope) || row->id == UNATTRIBUTED)
        return (struct key){table->scope, KEY_NUMBERED, row->id, ""};
    const char *name = table->scope == SCOPE_CGROUP ? row->cgroup : row->command;
    return (struct key){table->scope, KEY_NAMED, 0, name ? name : ""};
}

static int compare_keys(const struct key *a, const struct key *b)
{
    if (a->scope != b->scope)
        return a->scope < b->scope ? -1 : 1;
    if (a->type != b->type)
        return a->type < b->type ? -1 : 1;
    if (a->id != b->id)
        return a->id < b->id ? -1 : 1;
    return strcmp(a->name, b->name);
}

/* The key's entry; or NULL, and in *place where it belongs. */
static struct row_sums *find_row_sums(const struct baseline *baseline, const struct key *key, int *place)
{
    int low = 0;
    int high = baseline->entry_count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        int order = compare_keys(&baseline->entries[middle].key, key);
        if (order == 0)
            return &baseline->entries[middle];
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    *place = low;
    return NULL;
}

static struct row_sums *find_or_add_row_sums(struct baseline *baseline, struct key key)
{
    int place = 0;
    struct row_sums *entry = find_row_sums(baseline, &key, &place);
    if (entry || (key.type == KEY_NAMED && baseline->named_count == MAX_NAMED_ENTRIES))
        return entry;
    baseline->named_count += key.type == KEY_NAMED;
    baseline->entries = xgrow(baseline->entries, baseline->entry_count, sizeof *entry);
    entry = &baseline->entries[place];
    memmove(entry + 1, entry, (size_t)(baseline->entry_count++ - place) * sizeof *entry);
    *entry =
        (struct row_sums){key, xstrdup(key.name), xcalloc(baseline->plan->catalog->column_count, sizeof(struct sum))};
    entry->key.name = entry->name;
    return entry;
}

/* A ratio with nothing to divide by still has its sums. */
static void add_cell(struct sum *sum, const struct cell *cell, const struct column *column, double seconds,
                     unsigned kept_marks)
{
    if (cell->status != STATUS_OK && !(cell->status == STATUS_UNDEFINED && column->denominator))
        return;
    sum->numerator += cell->numerator * seconds;
    sum->denominator += cell->denominator * seconds;
    sum->seconds += seconds;
    sum->marks |= cell->marks & kept_marks;
    if (cell->marks & MARK_UNSTEADY) {
        sum->unsteady_numerator += cell->numerator * seconds;
        sum->unsteady_seconds += seconds;
    }
}

/* Work that is only shown in another tick is not missing from an average. */
static bool lacks_work(const struct frame *frame)
{
    for (const struct row *row = frame->rows; row < frame->rows + frame->row_count; row++)
        if (partial_is_loss(row->partial) || row->status == STATUS_ISOLATED)
            return true;
    return false;
}

static void add_row(struct baseline *baseline, const struct table_row *row, double seconds, unsigned kept_marks)
{
    const struct catalog *catalog = baseline->plan->catalog;
    struct row_sums *entry = find_or_add_row_sums(baseline, key_of(&baseline->table, row));
    if (!entry)
        return;
    BITS_EACH (column, baseline->table.columns)
        add_cell(&entry->sums[column], &row->cells[column], &catalog->columns[column], seconds, kept_marks);
}

static struct bits columns_with_values(const struct plan *plan)
{
    struct bits columns = {0};
    for (int column = 0; column < plan->catalog->column_count; column++)
        for (int kind = 0; kind < plan->catalog->kind_count; kind++)
            if (!plan->catalog->columns[column].numerator || plan->kinds[kind].recipes[column].status == STATUS_OK)
                columns = bits_with(columns, column);
    return columns;
}

void baseline_add(struct baseline *baseline, struct frame *frame)
{
    if (!baseline->plan)
        baseline->plan = plan_hold(frame->plan);
    double seconds = (double)frame->duration_ns / NS_PER_S;
    unsigned kept_marks = MARK_ESTIMATE | MARK_PROXY | (lacks_work(frame) ? MARK_PARTIAL : 0);
    baseline->seconds += seconds;
    code_baseline_add(baseline->code, frame);
    table_build(&baseline->table, frame, SCOPE_CPU, columns_with_values(frame->plan));
    add_row(baseline, &baseline->table.total, seconds, kept_marks);
    for (int scope = 0; scope < SCOPE_COUNT; scope++) {
        if (scope == SCOPE_ALL)
            continue;
        if (scope != SCOPE_CPU)
            table_build_beside(&baseline->table, &baseline->table, (enum scope)scope);
        for (int i = 0; i < baseline->table.row_count; i++)
            add_row(baseline, &baseline->table.rows[i], seconds, kept_marks);
    }
}

/* A custom column counts as the same one if it has the same name and the same unit. */
static int own_column(const struct catalog *own, const struct catalog *other, int column)
{
    if (column < BUILT_IN_COLUMNS)
        return column;
    const struct column *wanted = &other->columns[column];
    for (int i = BUILT_IN_COLUMNS; i < own->column_count; i++)
        if (text_same(own->columns[i].name, wanted->name) && own->columns[i].unit == wanted->unit)
            return i;
    return NO_COLUMN;
}

static const struct cell no_value = {.status = STATUS_OFF, .reason = "the baseline has no such value"};

struct cell baseline_code_cell(const struct baseline *baseline, const struct code_table *table,
                               const struct code_entry *entry, int column)
{
    int own = baseline->plan ? own_column(baseline->plan->catalog, table->plan->catalog, column) : NO_COLUMN;
    return own == NO_COLUMN ? no_value : code_baseline_cell(baseline->code, table, entry, own);
}

struct cell baseline_cell(const struct baseline *baseline, const struct table *table, const struct table_row *row,
                          int column)
{
    struct key key = key_of(table, row);
    int place = 0;
    const struct row_sums *entry = find_row_sums(baseline, &key, &place);
    if (!entry)
        return no_value;
    const struct catalog *catalog = baseline->plan->catalog;
    int own = own_column(catalog, table->frame->plan->catalog, column);
    if (own == NO_COLUMN || entry->sums[own].seconds <= 0)
        return no_value;

    const struct sum *sum = &entry->sums[own];
    struct cell cell = {.marks = sum->marks,
                        .numerator = sum->numerator / sum->seconds,
                        .denominator = sum->denominator / sum->seconds};
    if (sum->unsteady_seconds > UNSTEADY_SHARE * sum->seconds ||
        fabs(sum->unsteady_numerator) > UNSTEADY_SHARE * fabs(sum->numerator))
        cell.marks |= MARK_UNSTEADY;
    cell_settle(&cell, &catalog->columns[own], sum->seconds);
    return cell;
}

bool baseline_change(const struct cell *now, const struct cell *before, enum unit unit, double *change)
{
    if (now->status != STATUS_OK || before->status != STATUS_OK || unit == UNIT_WORD)
        return false;
    double difference = now->value - before->value;
    /* Averaging equal values leaves an error in the last bits, which is no change. */
    if (fabs(difference) <= before->value * 1e-12)
        *change = 0;
    else if (unit_infos[unit].whole > 0)
        *change = difference;
    else if (before->value > 0)
        *change = 100 * difference / before->value;
    else
        return false;
    return isfinite(*change);
}

void baseline_format_change(double change, enum unit unit, unsigned marks, char out[NUMBER_BYTES])
{
    const char sign[] = {mark_sign(marks), '\0'}, *suffix = unit_infos[unit].whole > 0 ? "pt" : "%";
    if (fabs(change) < 0.05)
        change = 0;
    if (snprintf(out, NUMBER_BYTES, "%s%+.1f%s", sign, change, suffix) <= CHANGE_WIDTH ||
        snprintf(out, NUMBER_BYTES, "%s%+.0f%s", sign, change, suffix) <= CHANGE_WIDTH)
        return;
    int nines = CHANGE_WIDTH - (int)(strlen(sign) + strlen(">+") + strlen(suffix));
    snprintf(out, NUMBER_BYTES, "%s%s%.*s%s", sign, change > 0 ? ">+" : "<-", nines, "9999", suffix);
}
