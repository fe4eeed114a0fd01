#include "misstop/verdict.h"

#include "misstop/alloc.h"

#define IDLE_BELOW_PCT 2
#define COMPUTE_BELOW_PCT 10
#define BOUND_FROM_PCT 20
#define BACKEND_FROM_PCT 30
#define SHARING_FROM_PCT 10
#define SHARING_FROM_THOUSANDS 100
#define PREFETCHED_FROM_PCT 75
#define NOTABLE_FROM_PCT 10
#define HIGH_FROM_PCT 30
/* Below this rate, L1D misses could not stall BOUND_FROM_PCT of cycles even if each waited 400 cycles for DRAM at an
 * IPC of 4. */
#define NEGLIGIBLE_L1D_MPKI 0.1
/* Some cores include prefetches in their misses, and those stall nothing. AWS's guide to Graviton, which is such a
 * core, warns from this rate on. */
#define HIGH_MPKI_WITH_PREFETCHES 10

#define SPELL(number) #number
#define PERCENT(number) SPELL(number) "%"
#define THOUSANDS(number) SPELL(number) ",000"
#define GIGABYTES(number) SPELL(number) " GB/s"
#define LEADS "leads the levels, with " PERCENT(BOUND_FROM_PCT) " of cycles or more"

/* clang-format off */
const struct verdict_info verdicts[VERDICT_COUNT] = {
    [VERDICT_NONE] = {"", NULL},
    [VERDICT_OFFLINE] = {"offline", NULL},
    [VERDICT_ISOLATED] = {"isolated", NULL},
    [VERDICT_IDLE] = {"idle", "busy for under " PERCENT(IDLE_BELOW_PCT) " of one CPU's time"},
    [VERDICT_COMPUTE] = {"compute", "stalled on loads for under " PERCENT(COMPUTE_BELOW_PCT) " of cycles"},
    [VERDICT_MIXED] = {"mixed",
        "stalled on loads, but no level takes " PERCENT(BOUND_FROM_PCT) " of cycles"},
    [VERDICT_L1] = {"L1-bound", "waiting for L1D hits " LEADS},
    [VERDICT_L2] = {"L2-bound", "waiting for L2 hits " LEADS},
    [VERDICT_L3] = {"L3-bound", "waiting for L3 hits " LEADS},
    [VERDICT_DRAM] = {"DRAM-bound", "waiting for L3 misses " LEADS},
    [VERDICT_MEMORY] = {"memory-bound",
        "stalled on loads for " PERCENT(BOUND_FROM_PCT) " of cycles or more, at an unknown level; or, as an estimate, "
        "back-end stalls of " PERCENT(BACKEND_FROM_PCT) " or more beside costly misses"},
    [VERDICT_SHARING] = {"sharing",
        "group 7 finds " PERCENT(SHARING_FROM_PCT) " of L3 accesses or more modified in another core, at least "
        THOUSANDS(SHARING_FROM_THOUSANDS) " a second, and the row is not compute"},
    [VERDICT_STREAMING] = {"streaming",
        "fills " GIGABYTES(HEAVY_FILLS_GB) " or more from RAM for each busy CPU, and " PERCENT(PREFETCHED_FROM_PCT)
        " or more of those lines are no demand miss's"},
};
/* clang-format on */

const int bound_columns[BOUND_LEVELS] = {COL_BOUND_L1_PCT, COL_BOUND_L2_PCT, COL_BOUND_L3_PCT, COL_BOUND_DRAM_PCT};

/* Where stalls are unknown, misses are judged by their MPKI. `notable_mpki` is what stalls NOTABLE_FROM_PCT of cycles
 * at one instruction a cycle, if a miss holds the core up for 5, 20 or 100 cycles. */
static const struct miss_level {
    int miss, miss_pct, mpki, stall_pct;
    int served_pct; /* the part of stall_pct in which the next level had the line */
    double notable_mpki;
} levels[] = {
    {COL_L1D_MISS, COL_L1D_MISS_PCT, COL_L1D_MPKI, COL_STALL_L1D_PCT, COL_BOUND_L2_PCT, 20},
    {COL_L2_MISS, COL_L2_MISS_PCT, COL_L2_MPKI, COL_STALL_L2_PCT, COL_BOUND_L3_PCT, 5},
    {COL_L3_MISS, COL_L3_MISS_PCT, COL_L3_MPKI, COL_STALL_L3_PCT, COL_BOUND_DRAM_PCT, 1},
};

struct bits verdict_columns(void)
{
    static const int others[] = {COL_BUSY_PCT, COL_STALL_MEM_PCT, COL_STALL_BACKEND_PCT, COL_HITM, COL_HITM_PCT};
    struct bits columns = {{0}};
    for (int i = 0; i < COUNT_OF(others); i++)
        columns = bits_with(columns, others[i]);
    for (int i = 0; i < BOUND_LEVELS; i++)
        columns = bits_with(columns, bound_columns[i]);
    for (int i = 0; i < COUNT_OF(levels); i++)
        columns = bits_with(bits_with(columns, levels[i].mpki), levels[i].stall_pct);
    return columns;
}

struct bits streaming_columns(void)
{
    static const int ids[] = {COL_RAM_FILL_BYTES, COL_L3_ALL_MISS, COL_L3_MISS, COL_L2_ALL_MISS, COL_L2_MISS};
    struct bits columns = {{0}};
    for (int i = 0; i < COUNT_OF(ids); i++)
        columns = bits_with(columns, ids[i]);
    return columns;
}

/* The cell, or NULL if it has no value, too few events or an impossible value. */
static const struct cell *reliable(const struct table_row *row, int column)
{
    const struct cell *cell = &row->cells[column];
    return cell->status == STATUS_OK && !(cell->marks & (MARK_FEW | MARK_IMPOSSIBLE)) ? cell : NULL;
}

/* The same for a level's exclusive share. A share that came out negative and was clamped to 0 is
 * accepted, since it still shows that the level costs next to nothing. */
static const struct cell *reliable_level(const struct table_row *row, int column)
{
    const struct cell *cell = &row->cells[column];
    return cell->status == STATUS_OK && cell->value == 0 && !(cell->marks & MARK_FEW) ? cell : reliable(row, column);
}

static bool is_unsteady_or_partial(const struct cell *cell)
{
    return cell->status == STATUS_OK && (cell->marks & (MARK_UNSTEADY | MARK_PARTIAL));
}

static struct verdict resting_on(enum verdict_kind kind, const struct cell *cell)
{
    return (struct verdict){kind, (cell->marks & (MARK_ESTIMATE | MARK_PROXY)) || is_unsteady_or_partial(cell)};
}

/* A level leads only by comparison with the others and with their total, so any of them can change the verdict. */
static bool has_doubtful_stalls(const struct table_row *row)
{
    for (int i = 0; i < BOUND_LEVELS; i++) {
        if (is_unsteady_or_partial(&row->cells[bound_columns[i]]))
            return true;
    }
    return is_unsteady_or_partial(&row->cells[COL_STALL_MEM_PCT]);
}

bool row_is_idle(const struct table_row *row, enum scope scope)
{
    const struct cell *busy = &row->cells[COL_BUSY_PCT];
    /* A roll-up's busy share is the mean of its CPUs', and one busy CPU among hundreds is not idleness. */
    int cpus = scope_of_tasks(scope) ? 1 : row->members;
    return busy->status == STATUS_OK && busy->value * cpus < IDLE_BELOW_PCT;
}

static enum cost share_cost(double percent)
{
    return percent >= HIGH_FROM_PCT ? COST_HIGH : percent >= NOTABLE_FROM_PCT ? COST_NOTABLE : COST_LOW;
}

/* A level's stalls include those of the levels beyond it, so by them a row that waits for DRAM would look costly at
 * every level. The exclusive share is therefore preferred. */
static enum cost level_cost(const struct table_row *row, const struct miss_level *level)
{
    const struct cell *served = reliable_level(row, level->served_pct);
    const struct cell *stall = served ? served : reliable(row, level->stall_pct);
    const struct cell *mpki = reliable(row, level->mpki);
    if (stall)
        return share_cost(stall->value);
    if (mpki && (mpki->marks & MARK_PREFETCHES))
        return share_cost(mpki->value / HIGH_MPKI_WITH_PREFETCHES * HIGH_FROM_PCT);
    return mpki ? share_cost(mpki->value / level->notable_mpki * NOTABLE_FROM_PCT) : COST_LOW;
}

static bool has_costly_misses(const struct table_row *row)
{
    for (int i = 0; i < COUNT_OF(levels); i++) {
        if (level_cost(row, &levels[i]) != COST_LOW)
            return true;
    }
    return false;
}

/* Back-end stalls include the stalls on loads. A low share therefore proves that a row is not memory-bound, but a high
 * share suggests that it is only if there are costly misses too. */
static struct verdict by_backend(const struct table_row *row)
{
    const struct cell *backend = reliable(row, COL_STALL_BACKEND_PCT);
    if (backend && backend->value < COMPUTE_BELOW_PCT)
        return resting_on(VERDICT_COMPUTE, backend);
    bool bound = backend && backend->value >= BACKEND_FROM_PCT && has_costly_misses(row);
    return (struct verdict){bound ? VERDICT_MEMORY : VERDICT_NONE, bound};
}

/* Stalls on loads include waits for L1D hits, and Zen cannot count those apart. If there are almost no
 * misses, the stalls must be waits for hits. */
static struct verdict by_unplaced_stalls(const struct table_row *row, const struct cell *memory)
{
    const struct cell *mpki = reliable(row, COL_L1D_MPKI);
    if (mpki && mpki->value < NEGLIGIBLE_L1D_MPKI && !(memory->marks & MARK_PROXY))
        return (struct verdict){VERDICT_L1, true};
    return resting_on(VERDICT_MEMORY, memory);
}

static struct verdict by_stalls(const struct table_row *row)
{
    const struct cell *memory = reliable(row, COL_STALL_MEM_PCT), *leader = NULL;
    enum verdict_kind leading = VERDICT_NONE;
    double placed = 0;
    int known = 0;
    for (int i = 0; i < BOUND_LEVELS; i++) {
        const struct cell *share = reliable_level(row, bound_columns[i]);
        known += share != NULL;
        placed += share ? share->value : 0;
        if (share && (!leader || share->value >= leader->value)) {
            leader = share;
            leading = VERDICT_L1 + i;
        }
    }
    /* A proxy may see only some of the stalls, so it cannot outweigh the misses. */
    if (memory && memory->value < COMPUTE_BELOW_PCT && (memory->marks & MARK_PROXY) && has_costly_misses(row))
        return (struct verdict){VERDICT_NONE, false};
    if (memory && memory->value < COMPUTE_BELOW_PCT)
        return resting_on(VERDICT_COMPUTE, memory);
    double unplaced = memory && known < BOUND_LEVELS ? memory->value - placed : 0;
    if (leader && leader->value >= BOUND_FROM_PCT && leader->value >= unplaced)
        return resting_on(leading, leader);
    if (memory)
        return unplaced >= BOUND_FROM_PCT ? by_unplaced_stalls(row, memory) : resting_on(VERDICT_MIXED, memory);
    /* Some cores count the stalls of every level but L1, and no total. */
    if (known >= BOUND_LEVELS - 1 && reliable(row, COL_BOUND_DRAM_PCT))
        return (struct verdict){placed < COMPUTE_BELOW_PCT ? VERDICT_COMPUTE : VERDICT_MIXED, true};
    return by_backend(row);
}

/* A proxy may count speculative loads, and so pass 100% of the retired ones just when the sharing is at its worst. */
static const struct cell *reliable_hitm_share(const struct table_row *row)
{
    const struct cell *share = &row->cells[COL_HITM_PCT];
    bool proxy = share->status == STATUS_OK && (share->marks & MARK_PROXY) && !(share->marks & MARK_FEW);
    return proxy ? share : reliable(row, COL_HITM_PCT);
}

bool row_is_prefetched(const struct table_row *row)
{
    bool has_l3 = row->cells[COL_L3_ALL_MISS].status != STATUS_UNSUPPORTED;
    const struct cell *all = reliable(row, has_l3 ? COL_L3_ALL_MISS : COL_L2_ALL_MISS);
    const struct cell *demand = reliable(row, has_l3 ? COL_L3_MISS : COL_L2_MISS);
    return all && demand && demand->value * 100 < all->value * (100 - PREFETCHED_FROM_PCT);
}

/* Many CPUs that each prefetch a little add up to a large rate, and are no stream. */
static bool is_streaming(const struct table_row *row, enum scope scope)
{
    const struct cell *fills = reliable(row, COL_RAM_FILL_BYTES), *busy = reliable(row, COL_BUSY_PCT);
    double cpus = (busy ? busy->value / 100 : 1) * (scope_of_tasks(scope) ? 1 : row->members);
    return fills && fills->value >= HEAVY_FILLS_GB * 1e9 * (cpus > 1 ? cpus : 1) && row_is_prefetched(row);
}

struct verdict verdict_of(const struct table_row *row, enum scope scope)
{
    if (row->status == STATUS_OFFLINE || row->status == STATUS_ISOLATED)
        return (struct verdict){row->status == STATUS_OFFLINE ? VERDICT_OFFLINE : VERDICT_ISOLATED, false};
    if (row_is_idle(row, scope))
        return resting_on(VERDICT_IDLE, &row->cells[COL_BUSY_PCT]);
    struct verdict verdict = by_stalls(row);
    const struct cell *share = reliable_hitm_share(row), *rate = reliable(row, COL_HITM);
    if (verdict.kind != VERDICT_COMPUTE && share && rate && share->value >= SHARING_FROM_PCT &&
        rate->value >= SHARING_FROM_THOUSANDS * 1000.0) {
        verdict = resting_on(VERDICT_SHARING, share);
        verdict.estimate |= is_unsteady_or_partial(rate);
    } else if (is_streaming(row, scope)) {
        verdict = resting_on(VERDICT_STREAMING, &row->cells[COL_RAM_FILL_BYTES]);
    } else if (verdict.kind != VERDICT_NONE && verdict.kind != VERDICT_COMPUTE) {
        verdict.estimate |= has_doubtful_stalls(row);
    }
    return verdict;
}

/* The misses that cost most, or the deepest among equals; NO_COLUMN if none are costly. */
static int costliest_misses(const struct table_row *row)
{
    int column = NO_COLUMN;
    enum cost highest = COST_NOTABLE;
    for (const struct miss_level *level = levels; level < levels + COUNT_OF(levels); level++) {
        if (level_cost(row, level) >= highest) {
            highest = level_cost(row, level);
            column = level->miss;
        }
    }
    return column;
}

int verdict_blamed_column(const struct table_row *row, enum scope scope)
{
    enum verdict_kind kind = verdict_of(row, scope).kind;
    switch (kind) {
    case VERDICT_L1:
        return COL_L1D_ACCESS;
    case VERDICT_L2:
    case VERDICT_L3:
    case VERDICT_DRAM:
        return levels[kind - VERDICT_L2].miss;
    case VERDICT_SHARING:
        return COL_HITM;
    case VERDICT_STREAMING:
        return row->cells[COL_L3_ALL_MISS].status != STATUS_UNSUPPORTED ? COL_L3_ALL_MISS : COL_L2_ALL_MISS;
    case VERDICT_MEMORY:
    case VERDICT_MIXED:
        return costliest_misses(row);
    default:
        return NO_COLUMN;
    }
}

enum cost column_cost(const struct table_row *row, int column)
{
    if (!reliable(row, column))
        return COST_LOW;
    if (column == COL_STALL_MEM_PCT || (column >= COL_BOUND_L1_PCT && column <= COL_BOUND_STORE_PCT))
        return share_cost(row->cells[column].value);
    if (column == COL_STALL_BACKEND_PCT)
        return by_backend(row).kind == VERDICT_MEMORY ? share_cost(row->cells[column].value) : COST_LOW;
    if (column == COL_HITM || column == COL_HITM_PCT)
        return verdict_of(row, SCOPE_CPU).kind == VERDICT_SHARING ? COST_HIGH : COST_LOW;
    for (int i = 0; i < COUNT_OF(levels); i++) {
        const struct miss_level *level = &levels[i];
        if (column == level->miss || column == level->miss_pct || column == level->mpki || column == level->stall_pct ||
            (column == COL_RAM_PCT && level->miss == COL_L3_MISS))
            return level_cost(row, level);
    }
    return COST_LOW;
}

int column_merit(int column)
{
    static const int better[] = {COL_IPC, COL_L1D_HIT_PCT, COL_L2_HIT_PCT, COL_L3_HIT_PCT};
    static const int neither[] = {COL_BUSY_PCT,  COL_COVERAGE_PCT,    COL_L1D_ACCESS, COL_L1D_HIT,
                                  COL_L2_ACCESS, COL_L2_HIT,          COL_L3_ACCESS,  COL_L3_HIT,
                                  COL_FB_HIT,    COL_FB_HIT_PCT,      COL_L2_ALL,     COL_SHARED_L3_ACCESS,
                                  COL_L3_ALL,    COL_MISSES_IN_FLIGHT};
    for (int i = 0; i < COUNT_OF(better); i++) {
        if (column == better[i])
            return 1;
    }
    for (int i = 0; i < COUNT_OF(neither); i++) {
        if (column == neither[i])
            return 0;
    }
    return column < BUILT_IN_COLUMNS ? -1 : 0;
}
