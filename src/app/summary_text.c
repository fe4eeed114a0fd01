/* Formats the summary that is printed when a command has ended. */
#include <math.h>
#include <stdio.h>

#include "misstop/alloc.h"
#include "misstop/number.h"
#include "summary.h"

enum { LABEL_WIDTH = 18, VALUE_WIDTH = SUMMARY_COUNT_WIDTH, SHARE_WIDTH = 8 };

static const struct level_line {
    const char *name;
    int columns[4];
} levels[] = {
    {"L1D", {COL_L1D_ACCESS, COL_L1D_MISS, COL_L1D_MISS_PCT, COL_L1D_MPKI}},
    {"L2", {COL_L2_ACCESS, COL_L2_MISS, COL_L2_MISS_PCT, COL_L2_MPKI}},
    {"L3", {COL_L3_ACCESS, COL_L3_MISS, COL_L3_MISS_PCT, COL_L3_MPKI}},
};

struct summary_writer {
    const struct summary *summary;
    const struct baseline *baseline;
    const struct plan *plan;
    struct text *out;
    struct bits written;
    unsigned marks;
};

static bool was_counted(const struct summary_writer *writer, int column)
{
    enum status status = writer->summary->totals[column].status;
    return status != STATUS_OFF && status != STATUS_UNSUPPORTED && status != STATUS_SHARED;
}

void summary_add_count(struct text *text, double count, unsigned marks)
{
    text_add(text, "%s", (char[]){mark_sign(marks), '\0'});
    char digits[NUMBER_BYTES];
    int length = snprintf(digits, sizeof digits, "%.0f", fmin(count, 1e40));
    for (int i = 0; i < length; i++)
        text_add(text, "%s%c", i && (length - i) % 3 == 0 ? "," : "", digits[i]);
}

static void add_value(struct summary_writer *writer, int column, int width)
{
    const struct cell *cell = &writer->summary->totals[column];
    enum unit unit = writer->plan->catalog->columns[column].unit;
    struct text value = {0};
    char brief[NUMBER_BYTES];
    cell_brief(cell, unit, brief);
    if (cell->status == STATUS_OK && unit_infos[unit].per_second) {
        summary_add_count(&value, cell->value, cell->marks);
    } else {
        text_add(&value, "%s%s", brief, cell->status == STATUS_OK ? unit_infos[unit].symbol : "");
    }
    text_add(writer->out, " %*s%c", width, value.data,
             cell->status == STATUS_OK && cell->marks & MARK_PROXY ? '*' : ' ');
    text_free(&value);
    writer->written = bits_with(writer->written, column);
    writer->marks |= cell->status == STATUS_OK ? cell->marks : 0;
}

static void add_change(struct summary_writer *writer, const struct cell *now, const struct cell *before, enum unit unit,
                       int width)
{
    char text[NUMBER_BYTES] = "";
    double change;
    if (baseline_change(now, before, unit, &change)) {
        baseline_format_change(change, unit, now->marks | before->marks, text);
        writer->marks |= before->marks;
    }
    text_add(writer->out, " %*s ", width, text);
}

/* This compares totals and not rates, because misses per second can rise when a program gets faster. */
static void add_column_change(struct summary_writer *writer, int column, int width)
{
    const struct table *table = &writer->summary->table;
    enum unit unit = writer->plan->catalog->columns[column].unit;
    struct cell before = baseline_cell(writer->baseline, table, &table->total, column);
    before.value *= unit_infos[unit].per_second ? baseline_seconds(writer->baseline) : 1;
    add_change(writer, &writer->summary->totals[column], &before, unit, width);
}

static void add_label(struct text *out, const char *label)
{
    text_add(out, "  ");
    int width = text_add_clean(out, label, -1, false);
    text_add(out, "%*s", width < LABEL_WIDTH ? LABEL_WIDTH - width : 0, "");
}

static void add_elapsed(struct summary_writer *writer)
{
    add_label(writer->out, "elapsed");
    text_add(writer->out, " %*.3f s ", VALUE_WIDTH - 2, writer->summary->seconds);
    if (writer->baseline)
        add_change(writer, &(struct cell){.value = writer->summary->seconds},
                   &(struct cell){.value = baseline_seconds(writer->baseline)}, UNIT_RATE, SHARE_WIDTH);
    text_end_line(writer->out);
}

static void add_level(struct summary_writer *writer, const struct level_line *level)
{
    for (int line = 0; line < (writer->baseline ? 2 : 1); line++) {
        add_label(writer->out, line ? "  change" : level->name);
        for (int i = 0; i < COUNT_OF(level->columns); i++)
            (line ? add_column_change : add_value)(writer, level->columns[i], i < 2 ? VALUE_WIDTH : SHARE_WIDTH);
        text_end_line(writer->out);
    }
}

static void add_levels(struct summary_writer *writer)
{
    bool headed = false;
    for (const struct level_line *level = levels; level < levels + COUNT_OF(levels); level++) {
        bool wanted = false;
        for (int i = 0; i < COUNT_OF(level->columns); i++)
            wanted |= bits_has(writer->plan->wanted, level->columns[i]) && was_counted(writer, level->columns[i]);
        if (wanted && !headed)
            text_add(writer->out, "  %*s %*s  %*s  %*s  %*s\n", LABEL_WIDTH, "", VALUE_WIDTH, "accesses", VALUE_WIDTH,
                     "misses", SHARE_WIDTH, "miss%", SHARE_WIDTH, "MPKI");
        headed |= wanted;
        if (wanted)
            add_level(writer, level);
    }
}

static void add_line(struct summary_writer *writer, int column)
{
    if (bits_has(writer->written, column) || !was_counted(writer, column))
        return;
    add_label(writer->out, writer->plan->catalog->columns[column].name);
    add_value(writer, column, VALUE_WIDTH);
    if (writer->baseline && column != COL_COVERAGE_PCT)
        add_column_change(writer, column, SHARE_WIDTH);
    text_end_line(writer->out);
}

static void add_switched_off(const struct summary_writer *writer)
{
    const char *lead = "No total, as they were switched off for part of the run: ";
    bool any = false;
    if (writer->summary->periods < 2)
        return;
    BITS_EACH (column, writer->summary->ever_counted) {
        const struct column *about = &writer->plan->catalog->columns[column];
        if (about->numerator && writer->summary->totals[column].status == STATUS_OFF) {
            text_add(writer->out, "%s%s", any ? ", " : lead, about->name);
            any = true;
        }
    }
    text_add(writer->out, "%s", any ? ".\n" : "");
}

static void add_sentence(const struct summary_writer *writer)
{
    bool all = writer->summary->totals[COL_RAM_ALL_PCT].status == STATUS_OK;
    const struct cell *share = &writer->summary->totals[all ? COL_RAM_ALL_PCT : COL_RAM_PCT];
    if (share->status != STATUS_OK || share->marks & MARK_IMPOSSIBLE)
        return;
    int decimals = share->value >= 1 || share->value == 0 ? 1 : (int)fmin(1 - floor(log10(share->value)), 6);
    text_add(writer->out, "%s%.*f of every 100 %s%s went to RAM.\n",
             share->marks & (MARK_ESTIMATE | MARK_UNSTEADY) ? "About " : "", decimals, share->value,
             share->marks & MARK_PARTIAL ? "counted " : "", all ? "loads and stores" : "L1D accesses");
}

static void add_partial_reasons(const struct summary *summary, struct text *out)
{
    int online = cpulist_count(&summary->online), isolated = cpulist_count(&summary->isolated);
    if (isolated)
        text_add(out, "  ^ partial: these totals cover %d of %d CPUs; name isolated CPUs with --cpu to count them\n",
                 online - isolated, online);
    for (int i = 0; i < summary->partial.count; i++)
        text_add(out, "  ^ partial: %s\n", summary->partial.items[i]);
    if (!isolated && !summary->partial.count)
        text_add(out, "  ^ partial: part of the baseline's work was not counted\n");
}

static void add_legend(const struct summary_writer *writer)
{
    if (writer->marks & (MARK_ESTIMATE | MARK_PROXY))
        text_add(writer->out, "  ~ an estimate, * another scope or a stand-in: see --explain COLUMN\n");
    if (writer->marks & MARK_IMPOSSIBLE)
        text_add(writer->out, "  ! the counts contradict each other, so do not rely on it: see --selftest\n");
    if (writer->marks & MARK_UNSTEADY)
        text_add(writer->out, "  %s\n", UNSTEADY_LEGEND);
    if (writer->marks & MARK_PARTIAL)
        add_partial_reasons(writer->summary, writer->out);
}

void summary_describe(const struct summary *summary, char *const *command, const struct baseline *baseline,
                      struct text *out)
{
    struct summary_writer writer = {
        .summary = summary, .baseline = baseline, .plan = summary->table.frame->plan, .out = out};
    const struct method *method = &writer.plan->method;
    text_add(out, "summary of");
    for (char *const *word = command; *word; word++) {
        text_add(out, " ");
        text_add_clean(out, *word, -1, false);
    }
    text_add(out, " (%s, %s mode%s)\n", origin_names[method->origin], mode_names[method->mode],
             baseline ? ", against the baseline" : "");
    add_elapsed(&writer);
    add_levels(&writer);
    writer.written = bits_with(bits_with(writer.written, COL_BUSY_PCT), COL_STEAL_PCT);
    BITS_EACH (column, bits_minus(writer.plan->wanted, bits_of(COL_COVERAGE_PCT)))
        add_line(&writer, column);
    add_line(&writer, COL_COVERAGE_PCT);
    add_legend(&writer);
    add_switched_off(&writer);
    if (summary->missing)
        text_add(out, "There are no totals, as one CPU was not counted: %s.\n", status_reasons[summary->missing]);
    if (summary->undersampled_s > summary->seconds / 4)
        text_add(out,
                 "The run was too short to multiplex: some groups had few turns or none, so these figures are rough.\n"
                 "Run it for longer, or count less with -c or -g.\n");
    add_sentence(&writer);
}
