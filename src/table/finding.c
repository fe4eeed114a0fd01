#include "misstop/finding.h"

#include <stdlib.h>

#include "misstop/alloc.h"
#include "misstop/number.h"
#include "misstop/verdict.h"

static const double TIMES_THE_OTHERS = 3;
static const double LARGE_SHARE = 0.25;     /* of the whole machine's */
static const double LEAST_STALLED_PCT = 30; /* of the tick */
static const double LEAST_WORST_PCT = 10, WORST_ADVANTAGE = 1.1, WORST_TIMES_THE_OTHERS = 1.5;
static const double PREVIOUS_ADVANTAGE = 1.5; /* the previous finding's value counts this many times */

/* The column that measures the wait which a row's verdict blames. A lower bound for the loads would rank wrongly. */
static int stall_column(const struct table_row *row)
{
    const struct cell *loads = &row->cells[COL_STALL_MEM_PCT];
    if (verdict_of(row, SCOPE_CPU).kind == VERDICT_STORE)
        return COL_BOUND_STORE_PCT;
    return loads->status == STATUS_OK && !(loads->marks & MARK_PROXY) ? COL_STALL_MEM_PCT : COL_STALL_BACKEND_PCT;
}

/* Fills in bytes a second, or the stalled share of the tick. It is negative if it is not known well enough. */
static double measure(const struct table_row *row, enum finding_kind kind)
{
    const struct cell *busy = &row->cells[COL_BUSY_PCT];
    int column = kind == FINDING_STALLS ? stall_column(row) : COL_RAM_FILL_BYTES;
    const struct cell *cell = &row->cells[column];
    if (cell->status != STATUS_OK || (cell->marks & MARK_IMPOSSIBLE))
        return -1;
    if (kind != FINDING_STALLS)
        return cell->value;
    /* The back end also stalls on arithmetic, which is no wait for memory. */
    if (column == COL_STALL_BACKEND_PCT && verdict_of(row, SCOPE_CPU).kind == VERDICT_COMPUTE)
        return 0;
    return busy->status == STATUS_OK ? cell->value * busy->value / 100 : -1;
}

static bool is_bound(enum verdict_kind verdict)
{
    return verdict >= VERDICT_L1;
}

static bool is_notable(const struct table_row *row, enum finding_kind kind, double value)
{
    if (value < (kind == FINDING_STALLS ? LEAST_STALLED_PCT : HEAVY_FILLS_GB * 1e9))
        return false;
    return kind == FINDING_FILLS || is_bound(verdict_of(row, SCOPE_CPU).kind);
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* A value stands out if it is far above that of the typical busy CPU. Where only a few CPUs are busy, and all are
 * alike, it does so as a large part of the whole. Nothing stands out if most other CPUs have no value. */
static bool stands_out(const struct table *cpus, const struct table_row *row, enum finding_kind kind, double value)
{
    double *busy = xcalloc((size_t)cpus->row_count, sizeof *busy), sum = 0;
    int busy_count = 0, known = 0, unknown = 0;
    for (const struct table_row *other = cpus->rows; other < cpus->rows + cpus->row_count; other++) {
        if (other == row || other->status != STATUS_OK)
            continue;
        double own = measure(other, kind);
        bool idle = row_is_idle(other, SCOPE_CPU);
        *(own >= 0 || idle ? &known : &unknown) += 1;
        sum += own > 0 ? own : 0;
        if (own >= 0 && !idle)
            busy[busy_count++] = own;
    }
    qsort(busy, (size_t)busy_count, sizeof *busy, by_value);
    double median = busy[busy_count / 2];
    free(busy);
    return known > unknown && (value >= TIMES_THE_OTHERS * median ||
                               (value >= TIMES_THE_OTHERS * sum / known && value >= LARGE_SHARE * (value + sum)));
}

/* The CPU with the highest value of a kind, if it stands out; else NOWHERE. */
static int leader_of(const struct table *cpus, enum finding_kind kind, struct finding previous)
{
    const struct table_row *leader = NULL;
    double highest = 0;
    for (const struct table_row *row = cpus->rows; row < cpus->rows + cpus->row_count; row++) {
        bool was_found = row->id == previous.cpu && kind == previous.kind;
        double value = measure(row, kind) * (was_found ? PREVIOUS_ADVANTAGE : 1);
        bool ahead = !leader || value > highest || (value == highest && row->id < leader->id);
        if (ahead && is_notable(row, kind, value)) {
            leader = row;
            highest = value;
        }
    }
    return leader && stands_out(cpus, leader, kind, highest) ? leader->id : NOWHERE;
}

struct finding finding_of(const struct table *cpus, struct finding previous)
{
    for (enum finding_kind kind = FINDING_FILLS; kind < FINDING_KIND_COUNT; kind++) {
        int cpu = leader_of(cpus, kind, previous);
        if (cpu != NOWHERE)
            return (struct finding){kind, cpu};
    }
    return (struct finding){FINDING_NONE, NOWHERE};
}

bool finding_has_value(const struct table *cpus, struct finding finding)
{
    const struct table_row *row = finding.kind == FINDING_NONE ? NULL : table_find(cpus, finding.cpu);
    return row && measure(row, finding.kind) >= 0;
}

bool finding_holds(const struct table *cpus, struct finding finding)
{
    if (!finding_has_value(cpus, finding))
        return false;
    const struct table_row *row = table_find(cpus, finding.cpu);
    double value = measure(row, finding.kind) * PREVIOUS_ADVANTAGE;
    return is_notable(row, finding.kind, value) && stands_out(cpus, row, finding.kind, value);
}

static double stalled_pct(const struct table_row *row)
{
    const struct cell *cell = &row->cells[stall_column(row)];
    return cell->status == STATUS_OK ? cell->value : verdict_of(row, SCOPE_CPU).share;
}

/* Whether most other busy CPUs stall for nearly as large a share of their cycles. */
static bool is_typical(const struct table *cpus, const struct table_row *row)
{
    int alike = 0, busy = 0;
    double share = stalled_pct(row);
    for (const struct table_row *other = cpus->rows; other < cpus->rows + cpus->row_count; other++) {
        if (other == row || other->status != STATUS_OK || row_is_idle(other, SCOPE_CPU))
            continue;
        busy++;
        alike += stalled_pct(other) * WORST_TIMES_THE_OTHERS > share;
    }
    return 2 * alike > busy;
}

int finding_most_stalled(const struct table *cpus, int previous)
{
    int worst = NOWHERE;
    double highest = LEAST_WORST_PCT;
    for (const struct table_row *row = cpus->rows; row < cpus->rows + cpus->row_count; row++) {
        struct verdict verdict = verdict_of(row, SCOPE_CPU);
        double value = measure(row, FINDING_STALLS);
        if (value < 0) /* no event counts the stalls, so the verdict's own estimate ranks the CPUs */
            value = verdict.share * row->cells[COL_BUSY_PCT].value / 100;
        value *= row->id == previous ? WORST_ADVANTAGE : 1;
        if (verdict.kind >= VERDICT_MIXED && (value > highest || (value == highest && row->id < worst))) {
            worst = row->id;
            highest = value;
        }
    }
    return worst == NOWHERE || is_typical(cpus, table_find(cpus, worst)) ? NOWHERE : worst;
}

/* What all the online CPUs of an L3 fill; 0 if one of them was not counted. */
static double fills_of_l3(const struct table *cpus, int l3)
{
    const struct machine *machine = cpus->frame->plan->machine;
    double sum = 0;
    int unseen = 0;
    for (int i = 0; i < machine->cpu_count; i++)
        unseen += machine->cpus[i].l3 == l3;
    for (const struct table_row *row = cpus->rows; row < cpus->rows + cpus->row_count; row++) {
        const struct cell *fills = &row->cells[COL_RAM_FILL_BYTES];
        if (machine_cpu(machine, row->id)->l3 != l3)
            continue;
        unseen -= fills->status == STATUS_OK || row->status == STATUS_OFFLINE;
        sum += fills->status == STATUS_OK ? fills->value : 0;
    }
    return unseen ? 0 : sum;
}

static void describe_fills(const struct table *cpus, const struct table_row *row, struct text *out)
{
    const struct cell *fills = &row->cells[COL_RAM_FILL_BYTES];
    int l3 = machine_cpu(cpus->frame->plan->machine, row->id)->l3;
    double whole = l3 == NOWHERE ? 0 : fills_of_l3(cpus, l3);
    char bytes[NUMBER_BYTES];
    cell_bytes_per_s(fills, bytes);
    text_add(out, "CPU %d %s %s", row->id, row_is_prefetched(row) ? "streams" : "fetches", bytes);
    if (whole > 0)
        text_add(out, ", %.0f%% of what L3#%d draws", 100 * fills->value / whole, l3);
    text_add(out, " from RAM.");
}

void finding_describe(const struct table *cpus, struct finding finding, struct text *out)
{
    const struct table_row *row = table_find(cpus, finding.cpu);
    if (finding.kind == FINDING_FILLS) {
        describe_fills(cpus, row, out);
        return;
    }
    char share[NUMBER_BYTES];
    int column = stall_column(row);
    cell_brief(&row->cells[column], UNIT_PERCENT, share);
    if (column != COL_STALL_BACKEND_PCT) {
        text_add(out, "CPU %d waits for %s in %s%% of its cycles.", row->id,
                 column == COL_BOUND_STORE_PCT ? "stores" : "loads", share);
        return;
    }
    struct cell verdict = verdict_cell(row, SCOPE_CPU);
    text_add(out, "CPU %d stalls in %s%% of its cycles", row->id, share);
    if (verdict.status == STATUS_OK)
        text_add(out, ", and is %s", verdict_cell_word(&verdict));
    text_add(out, ".");
}
