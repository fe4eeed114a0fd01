/* The end of a command's summary: the functions that miss most. */
#include <math.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/integers.h"
#include "summary.h"

enum { LISTED_FUNCTIONS = 5, NAME_WIDTH = 44, PLACE_WIDTH = 32 };

static const double LARGE_SHARE = 0.1;

struct function_list {
    const struct code_table *table;
    const struct summary *summary;
    struct text *out;
    const struct code_entry *entries[2 * LISTED_FUNCTIONS];
    int count;
};

static void add_title(const struct function_list *list)
{
    const struct code_table *table = list->table;
    const char *what = table->column == COL_L1D_MISS  ? "L1D misses"
                       : table->column == COL_L3_MISS ? "L3 misses"
                                                      : table->plan->catalog->columns[table->column].numerator;
    text_add(list->out, "Most %s, by function and its worst line", what);
    if (table->method.sampled_event)
        text_add(list->out, ", from %llu samples%s", (unsigned long long)table->total.samples, code_too_few(table));
    text_add(list->out, ":\n");
}

static void add_counts(const struct function_list *list, const struct code_entry *entry)
{
    char brief[NUMBER_BYTES];
    cell_brief(&entry->share, UNIT_PERCENT, brief);
    struct text count = {0};
    summary_add_count(&count, entry->count, entry->share.marks);
    text_add(list->out, "  %6s%% %*s", brief, SUMMARY_COUNT_WIDTH, count.data);
    text_free(&count);
}

static struct cell count_before(const struct function_list *list, const struct code_entry *entry)
{
    return baseline_code_total(list->summary->baseline, list->summary->totals, list->table, entry, list->table->column);
}

/* It may have been inlined or renamed, or have had no sample, so it gets no count of zero. */
static void add_gone(const struct function_list *list)
{
    text_add(list->out, "  %7s %*s  %*s", "-", SUMMARY_COUNT_WIDTH, "-", CHANGE_WIDTH, "gone");
}

static void add_change(const struct function_list *list, const struct code_entry *entry)
{
    struct cell now = {.value = entry->count, .marks = entry->share.marks}, before = count_before(list, entry);
    char text[NUMBER_BYTES] = "-";
    double change;
    if (baseline_change(&now, &before, UNIT_RATE, &change))
        baseline_format_change(change, UNIT_RATE, now.marks | before.marks, text);
    bool is_new = before.status == STATUS_UNDEFINED || (before.status == STATUS_OK && before.value == 0);
    text_add(list->out, "  %*s", CHANGE_WIDTH, is_new ? "new" : text);
}

static int add_name(struct text *out, const struct code_site *site)
{
    struct text name = {0};
    code_add_name(&name, RANK_FUNCTIONS, site);
    int width = code_add_short(out, name.data, NAME_WIDTH, false);
    text_free(&name);
    return width;
}

/* A line is followed by its object, unless that is the program itself. */
static void add_place(struct text *out, const struct code_site *site)
{
    const char *object = code_base_name(site->object);
    if (site->line && site->file) {
        code_add_short(out, code_base_name(site->file), PLACE_WIDTH, false);
        text_add(out, ":%d", site->line);
        if (!object || (site->process && strcmp(object, site->process) == 0))
            return;
        text_add(out, " ");
    }
    if (object) {
        text_add(out, "in ");
        code_add_short(out, object, PLACE_WIDTH, false);
    }
}

static bool mattered_before(const struct function_list *list, const struct code_entry *entry)
{
    return count_before(list, entry).value > count_before(list, &list->table->total).value * LARGE_SHARE;
}

/* A function that was mended has left the top of the list, and its change is what the user came for. */
static void choose_functions(struct function_list *list)
{
    for (int i = 0; i < list->table->entry_count; i++) {
        const struct code_entry *entry = &list->table->entries[i];
        if (list->count == COUNT_OF(list->entries))
            break;
        if ((i < LISTED_FUNCTIONS && entry->count > 0) || (list->summary->baseline && mattered_before(list, entry)))
            list->entries[list->count++] = entry;
    }
}

static void add_functions(const struct function_list *list)
{
    struct text scratch = {0};
    int widest = 0;
    for (int i = 0; i < list->count; i++)
        widest = greater(widest, add_name(&scratch, &list->entries[i]->site));
    text_free(&scratch);
    for (int i = 0; i < list->count; i++) {
        const struct code_entry *entry = list->entries[i];
        bool gone = entry->share.status == STATUS_OFF;
        if (gone)
            add_gone(list);
        else
            add_counts(list, entry);
        if (list->summary->baseline && !gone)
            add_change(list, entry);
        text_add(list->out, "  ");
        int width = add_name(list->out, &entry->site);
        text_add(list->out, "%*s  ", widest - width, "");
        add_place(list->out, &entry->site);
        text_end_line(list->out);
    }
}

static void add_advice(const struct function_list *list)
{
    const struct code_entry *top = &list->table->entries[0];
    if (top->site.object && top->site.object[0] != '[' && !top->site.line) /* "[kernel]" and the like are no files */
        text_add(list->out, "%s lacks %s; build it with -g, or install its debugging symbols.\n",
                 code_base_name(top->site.object), top->site.function ? "line numbers" : "symbols");
    const struct summary *summary = list->summary;
    if (summary->baseline && count_before(list, top).status == STATUS_OFF)
        text_add(list->out, "The baseline has no such counts by function; record it again with %s.\n",
                 list->table->method.sampled_event ? "--by function" : "--simulate");
}

static bool is_countable_event(const struct catalog *catalog, int column)
{
    return catalog->columns[column].numerator && !catalog->columns[column].denominator &&
           !catalog_lacks(catalog, 0, column);
}

static void rank_functions(const struct summary *summary, int column, struct code_table *table)
{
    run_totals_code_table(summary->totals, RANK_FUNCTIONS, column, table);
    if (summary->baseline && table->total.count > 0)
        baseline_add_gone_functions(summary->baseline, table);
}

void summary_describe_code(const struct summary *summary, struct text *out)
{
    const struct catalog *catalog = run_totals_facts(summary->totals)->plan->catalog;
    int column = summary->sort == NO_COLUMN ? COL_L1D_MISS : code_rate_column(catalog, summary->sort);
    struct code_table table = {0};
    rank_functions(summary, is_countable_event(catalog, column) ? column : COL_L1D_MISS, &table);
    struct function_list list = {.table = &table, .summary = summary, .out = out};
    choose_functions(&list);
    if (list.count > 0) {
        add_title(&list);
        add_functions(&list);
        add_advice(&list);
    }
    code_table_free(&table);
}

/* How far a function has gone in one direction. One that the baseline lacks had a count of 0. */
static double movement(const struct function_list *list, const struct code_entry *entry, bool rose)
{
    struct cell before = count_before(list, entry);
    double difference = entry->count - (before.status == STATUS_OK ? before.value : 0);
    return rose ? difference : -difference;
}

/* Functions that make up less than a hundredth of the largest change are left out. */
static void choose_changed(struct function_list *list, bool rose)
{
    double movements[LISTED_FUNCTIONS + 1];
    for (int i = 0; i < list->table->entry_count; i++) {
        double moved = movement(list, &list->table->entries[i], rose);
        int place = list->count;
        for (; place > 0 && movements[place - 1] < moved; place--) {
            movements[place] = movements[place - 1];
            list->entries[place] = list->entries[place - 1];
        }
        movements[place] = moved;
        list->entries[place] = &list->table->entries[i];
        list->count = lesser(list->count + 1, LISTED_FUNCTIONS);
    }
    while (list->count > 0 && movements[list->count - 1] < fmax(movements[0] / 100, 0.5))
        list->count--;
}

void summary_describe_changed_code(const struct summary *summary, int column, bool rose, struct text *out)
{
    const struct catalog *catalog = run_totals_facts(summary->totals)->plan->catalog;
    column = code_rate_column(catalog, column);
    if (!is_countable_event(catalog, column))
        return;
    struct code_table table = {0};
    rank_functions(summary, column, &table);
    struct function_list list = {.table = &table, .summary = summary, .out = out};
    if (!table.method.absent && count_before(&list, &table.total).status == STATUS_OK)
        choose_changed(&list, rose);
    if (list.count > 0) {
        text_add(out, "The functions whose %s %s most:\n", catalog->columns[column].name, rose ? "rose" : "fell");
        add_functions(&list);
    }
    code_table_free(&table);
}
