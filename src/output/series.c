#include "series.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/clock.h"
#include "printer.h"

/* Short-lived processes would soon use up all the series, so half are reserved for tasks with much CPU time. */
enum { SERIES_FOR_ANY_TASK = 250, MAX_TASK_SERIES = 500 };
static const double BUSY_TASK_S = 10;

/* A program has thousands of functions and lines, of which few matter. */
enum { MAX_CODE_SERIES = 500 };
static const double LEAST_CODE_SHARE_PCT = 1;

void tally_add(struct tally *tally, double amount)
{
    tally->present = isfinite(tally->sum + amount);
    if (!tally->present)
        return;
    tally->sum += amount;
    if (tally->sum > tally->shown)
        tally->shown = tally->sum;
}

void label_add(struct text *labels, const char *name, const char *outside)
{
    text_add(labels, ",%s=", name);
    printer_add_quoted(labels, outside ? outside : "", '\\');
}

/* Where all the CPUs of a row are at another level; NOWHERE if they differ. */
static int common_place(const struct table *table, int id, enum scope level)
{
    const struct machine *machine = table->frame->plan->machine;
    int place = NOWHERE;
    for (const struct cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++) {
        if (scope_id(table->scope, cpu) != id)
            continue;
        if (place != NOWHERE && place != scope_id(level, cpu))
            return NOWHERE;
        place = scope_id(level, cpu);
    }
    return place;
}

static void add_topology(struct text *labels, const struct table *table, const struct table_row *row)
{
    for (int level = table->scope; level < SCOPE_ALL; level++) {
        int place = common_place(table, row->id, (enum scope)level);
        if (place != NOWHERE)
            text_add(labels, ",%s=\"%d\"", scope_names[level], place);
    }
    if (table->scope <= SCOPE_CORE && printer_row_kind(table, row))
        label_add(labels, "kind", printer_row_kind(table, row));
}

static void add_task(struct text *labels, const struct table *table, const struct table_row *row)
{
    if (table->scope == SCOPE_PROCESS)
        text_add(labels, ",pid=\"%d\"", row->id);
    if (table->scope == SCOPE_THREAD)
        text_add(labels, ",pid=\"%d\",tid=\"%d\"", row->pid, row->id);
    label_add(labels, table->scope == SCOPE_CGROUP ? "cgroup" : "command", printer_row_name(table, row));
}

/* A key without labels matches by its id alone. */
static int compare_series(const void *left, const void *right)
{
    const struct series *key = left, *series = right;
    if (key->id != series->id)
        return key->id < series->id ? -1 : 1;
    return key->labels ? strcmp(key->labels, series->labels) : 0;
}

static struct series *find(const struct series_set *set, struct series key)
{
    return set->count ? bsearch(&key, set->items, (size_t)set->count, sizeof key, compare_series) : NULL;
}

static struct series *insert(struct series_set *set, int id, const char *labels)
{
    struct series series = {.id = id, .labels = xstrdup(labels), .coverage = -1};
    series.tallies = xcalloc(set->tally_count, sizeof *series.tallies);
    set->items = xgrow(set->items, set->count, sizeof *set->items);
    struct series *place = &set->items[set->count++];
    for (; place > set->items && compare_series(&series, place - 1) < 0; place--)
        *place = place[-1];
    *place = series;
    return place;
}

/* A CPU keeps the labels that it first had. */
static struct series *series_of_cpus(struct series_set *set, const struct table *table, const struct table_row *row)
{
    struct series *series = find(set, (struct series){.id = row->id});
    if (series)
        return series;
    struct text labels = {0};
    add_topology(&labels, table, row);
    series = insert(set, row->id, text_string(&labels));
    text_free(&labels);
    return series;
}

/* NULL if it has none and `add` is false. Cgroups go by their labels alone, so that two paths that differ only in what
 * is made harmless share a series: the collector refuses a file that has one twice. */
static struct series *series_of_task(struct series_set *set, const struct table *table, const struct table_row *row,
                                     bool add)
{
    struct text labels = {0};
    add_task(&labels, table, row);
    int id = table->scope == SCOPE_CGROUP ? 0 : row->id;
    struct series *series = find(set, (struct series){.id = id, .labels = labels.data});
    if (!series && add)
        series = insert(set, id, labels.data);
    text_free(&labels);
    return series;
}

static struct series *series_of_others(struct series_set *set, char *labels)
{
    struct series key = {.labels = labels};
    struct series *series = find(set, key);
    if (!series)
        series = insert(set, key.id, key.labels);
    series->is_other = true;
    return series;
}

struct series *series_of_row(struct series_set *set, const struct table *table, const struct table_row *row)
{
    struct series *series =
        scope_of_tasks(table->scope) ? series_of_task(set, table, row, false) : series_of_cpus(set, table, row);
    if (!series)
        series = series_of_others(set, table->scope == SCOPE_CGROUP ? ",cgroup=\"[other]\"" : ",command=\"[other]\"");
    series->idle_s = 0;
    series->rows++;
    return series;
}

struct series *series_of_code(struct series_set *set, const struct code_table *table, const struct code_entry *entry)
{
    bool by_line = table->ranking == RANK_LINES;
    char *name = printer_code_name(table->ranking, entry);
    struct text labels = {0};
    label_add(&labels, code_ranking_names[table->ranking], name);
    label_add(&labels, "object", code_base_name(entry->site.object));
    struct series *series = find(set, (struct series){.labels = labels.data});
    if (!series && set->count < MAX_CODE_SERIES && entry->share.value >= LEAST_CODE_SHARE_PCT)
        series = insert(set, 0, labels.data);
    if (!series)
        series = series_of_others(set, by_line ? ",line=\"[other]\"" : ",function=\"[other]\"");
    series->idle_s = 0;
    text_free(&labels);
    free(name);
    return series;
}

struct candidate {
    const struct table_row *row;
    double cpu_s;
};

static int busiest_first(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->cpu_s != b->cpu_s)
        return a->cpu_s < b->cpu_s ? 1 : -1;
    return (a->row->id > b->row->id) - (a->row->id < b->row->id);
}

static int find_candidates(struct series_set *set, const struct table *table, struct candidate *candidates)
{
    double seconds = (double)table->frame->duration_ns / NS_PER_S;
    int count = 0;
    for (const struct table_row *row = table->rows; row < table->rows + table->row_count; row++) {
        if (series_of_task(set, table, row, row->id == UNATTRIBUTED))
            continue;
        const struct cell *busy = &row->cells[COL_BUSY_PCT];
        int waited = idmap_find(&set->waiting, row->id);
        double cpu_s = busy->status == STATUS_OK ? busy->value / 100 * seconds : 0;
        candidates[count++] = (struct candidate){row, cpu_s + (waited < 0 ? 0 : set->waiting_cpu_s[waited])};
    }
    qsort(candidates, (size_t)count, sizeof *candidates, busiest_first);
    return count;
}

/* No series is ever taken from one task for another. What it had counted since the last scrape would be lost if it
 * were dropped, and all that it had counted would be seen twice by rate() if it were added to the others. */
void series_admit_tasks(struct series_set *set, const struct table *table)
{
    struct candidate *candidates = xcalloc((size_t)table->row_count + 1, sizeof *candidates);
    int count = find_candidates(set, table, candidates);
    idmap_free(&set->waiting);
    set->waiting_cpu_s = xrealloc(set->waiting_cpu_s, (size_t)count + 1, sizeof *set->waiting_cpu_s);
    for (const struct candidate *task = candidates; task < candidates + count; task++) {
        if (set->count < (task->cpu_s >= BUSY_TASK_S ? MAX_TASK_SERIES : SERIES_FOR_ANY_TASK))
            series_of_task(set, table, task->row, true);
        else
            set->waiting_cpu_s[idmap_add(&set->waiting, task->row->id)] = task->cpu_s;
    }
    free(candidates);
}

static void free_one(struct series *series)
{
    free(series->labels);
    free(series->tallies);
}

void series_age(struct series_set *set, double seconds, double keep_s)
{
    int kept = 0;
    for (int i = 0; i < set->count; i++) {
        struct series series = set->items[i];
        if (series.idle_s > keep_s && !series.is_other) {
            free_one(&series);
            continue;
        }
        series.idle_s += seconds;
        series.coverage = -1;
        series.missed = false;
        series.verdict = NULL;
        series.rows = series.cpus = series.watched_cpus = 0;
        set->items[kept++] = series;
    }
    set->count = kept;
}

void series_hide(struct series_set *set)
{
    for (int i = 0; i < set->count; i++)
        for (int tally = 0; tally < set->tally_count; tally++)
            set->items[i].tallies[tally].present = false;
}

void series_free(struct series_set *set)
{
    for (int i = 0; i < set->count; i++)
        free_one(&set->items[i]);
    free(set->items);
    idmap_free(&set->waiting);
    free(set->waiting_cpu_s);
}
