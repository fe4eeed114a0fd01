#include "series.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "printer.h"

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

/* The index of the series, or of where it belongs. Without labels, the id alone decides. */
static int search(const struct series_set *set, int id, const char *labels, bool *found)
{
    int low = 0;
    int high = set->count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        const struct series *series = &set->items[middle];
        int order = (series->id > id) - (series->id < id);
        if (order == 0 && labels)
            order = strcmp(series->labels, labels);
        if (order == 0) {
            *found = true;
            return middle;
        }
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    *found = false;
    return low;
}

/* A CPU keeps the labels that it first had. Cgroups go by their labels alone, so that two paths that differ only
 * in what is made harmless share a series: the collector refuses a file that has one twice. */
struct series *series_of_row(struct series_set *set, const struct table *table, const struct table_row *row)
{
    struct text labels = {0};
    if (scope_of_tasks(table->scope))
        add_task(&labels, table, row);
    int id = table->scope == SCOPE_CGROUP ? 0 : row->id;
    bool found = false;
    int place = search(set, id, labels.data, &found);
    if (!found) {
        if (!scope_of_tasks(table->scope))
            add_topology(&labels, table, row);
        set->items = xgrow(set->items, set->count, sizeof *set->items);
        memmove(&set->items[place + 1], &set->items[place], (size_t)(set->count++ - place) * sizeof *set->items);
        set->items[place] = (struct series){.id = id,
                                            .labels = xstrdup(text_string(&labels)),
                                            .tallies = xcalloc(set->tally_count + 1, sizeof(struct tally))};
    }
    text_free(&labels);
    set->items[place].idle_s = 0;
    return &set->items[place];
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
        if (series.idle_s > keep_s) {
            free_one(&series);
            continue;
        }
        series.idle_s += seconds;
        series.coverage = -1;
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
}
