/* Stalls that the CPU counts by level are taken as they are. The others are shared out by the cost of the misses. */
#include "stall_shares.h"

#include <math.h>

/* Cycles from load to use. AMD's optimization guide for Zen 4 gives 14 for the L2 and 50 for the L3, and other current
 * cores are near those. The guide gives none for RAM, which is taken to be 100 ns at 3 GHz. */
static const double latency_cycles[BOUND_LEVELS] = {[LEVEL_L2] = 14, [LEVEL_L3] = 50, [LEVEL_DRAM] = 300};

/* TLB misses and a busy memory make a miss slower. Stalls beyond this many times the cost are put down to L1D hits. */
static const double MOST_SLOWDOWN = 2;

/* Work that misses no cache, such as a chain of divisions, seldom averages more cycles an instruction than this. */
static const double MOST_OTHER_CPI = 20;

const int bound_columns[BOUND_LEVELS] = {COL_BOUND_L1_PCT, COL_BOUND_L2_PCT, COL_BOUND_L3_PCT, COL_BOUND_DRAM_PCT};

const struct cell *reliable_cell(const struct table_row *row, int column)
{
    const struct cell *cell = &row->cells[column];
    return cell->status == STATUS_OK && !(cell->marks & (MARK_FEW | MARK_IMPOSSIBLE)) ? cell : NULL;
}

/* The same for a level's exclusive share. A share that came out negative and was clamped to 0 is
 * accepted, since it still shows that the level costs next to nothing. */
static const struct cell *reliable_level(const struct table_row *row, int level)
{
    const struct cell *cell = &row->cells[bound_columns[level]];
    bool zero = cell->status == STATUS_OK && cell->value == 0 && !(cell->marks & MARK_FEW);
    return zero ? cell : reliable_cell(row, bound_columns[level]);
}

static double value_of(const struct table_row *row, int column)
{
    const struct cell *cell = reliable_cell(row, column);
    return cell ? cell->value : NAN;
}

/* Demand accesses per 1,000 instructions that go past the L3, or NAN. */
static double past_l3_mpki(const struct table_row *row)
{
    double past_l2 = value_of(row, COL_L2_MPKI);
    if (row->cells[COL_L3_MPKI].status == STATUS_UNSUPPORTED) /* only a core without an L3 has ram_pct then */
        return row->cells[COL_RAM_PCT].status <= STATUS_UNDEFINED ? past_l2 : NAN;
    double past_l3 = value_of(row, COL_L3_MPKI);
    if (isnan(past_l3) || !(row->cells[COL_L3_MPKI].marks & MARK_PREFETCHES))
        return past_l3;
    /* Prefetches stall nothing, so the L3's miss ratio is applied to the demand misses of the L2 instead. */
    return isnan(past_l2) ? NAN : fmin(past_l3, past_l2 * fmin(value_of(row, COL_L3_MISS_PCT) / 100, 1));
}

/* What the misses would cost in per cent of cycles, if each stopped the core for its whole latency. */
struct miss_costs {
    double of_level[LEVEL_COUNT]; /* misses whose source was not counted are priced as the next level's hits */
    double least, most;           /* in all; `most` prices those misses as RAM's, and may be infinite */
};

static struct miss_costs miss_costs_of(const struct table_row *row)
{
    const double reaching[BOUND_LEVELS + 1] = {0, value_of(row, COL_L1D_MPKI), value_of(row, COL_L2_MPKI),
                                               past_l3_mpki(row), 0};
    double to_pct = value_of(row, COL_IPC) * 100 / 1000;
    struct miss_costs costs = {.most = isnan(to_pct) || isnan(reaching[LEVEL_L2]) ? INFINITY : 0};
    for (int level = LEVEL_L2; level <= LEVEL_DRAM; level++) {
        if (isnan(reaching[level]) || isnan(to_pct))
            continue;
        bool placed = !isnan(reaching[level + 1]);
        double served = fmax(reaching[level] - (placed ? reaching[level + 1] : 0), 0) * to_pct;
        costs.of_level[placed ? level : LEVEL_UNKNOWN] += served * latency_cycles[level];
        costs.least += served * latency_cycles[level];
        costs.most += served * latency_cycles[placed ? level : LEVEL_DRAM];
    }
    return costs;
}

/* Shares `amount` out among the levels from `first` on that are not yet known, in proportion to their costs. */
static void share_out(struct stall_shares *shares, bool *known, const struct miss_costs *costs, int first,
                      double amount)
{
    double sum = 0;
    for (int level = first; level < LEVEL_COUNT; level++)
        sum += known[level] ? 0 : costs->of_level[level];
    if (sum == 0 || isinf(costs->most)) {
        shares->of_level[LEVEL_UNKNOWN] += amount;
        return;
    }
    for (int level = first; level < LEVEL_COUNT; level++) {
        if (known[level])
            continue;
        shares->of_level[level] += amount * costs->of_level[level] / sum;
        shares->estimated[level] = true;
    }
}

/* Returns the sum of the stalls that are counted by level. */
static double take_counted_levels(const struct table_row *row, const struct miss_costs *costs,
                                  struct stall_shares *shares, bool *known)
{
    double placed = 0;
    for (int level = 0; level < BOUND_LEVELS; level++) {
        const struct cell *share = reliable_level(row, level);
        shares->of_level[level] = share ? share->value : 0;
        shares->estimated[level] = share && is_inexact(share);
        known[level] = share && !(level == LEVEL_L1 && (share->marks & MARK_PROXY)); /* that sees only some waits */
        placed += shares->of_level[level];
    }
    const struct cell *past_l2 = reliable_cell(row, COL_STALL_L2_PCT);
    if (!past_l2 || known[LEVEL_L3] || known[LEVEL_DRAM])
        return placed;
    share_out(shares, known, costs, LEVEL_L3, past_l2->value);
    known[LEVEL_L3] = known[LEVEL_DRAM] = true;
    return placed + past_l2->value;
}

/* With no event for it, the wait for loads can exceed neither the back end's stalls nor the cost of the misses. */
static double most_wait(const struct table_row *row, const struct miss_costs *costs, const bool *known, double placed)
{
    double cost = placed + (isinf(costs->most) ? INFINITY : 0);
    for (int level = LEVEL_L2; level <= LEVEL_DRAM; level++)
        cost += known[level] ? 0 : costs->of_level[level];
    if (!known[LEVEL_DRAM] && !isinf(cost))
        cost += costs->of_level[LEVEL_UNKNOWN] + costs->most - costs->least;
    double most = fmin(value_of(row, COL_STALL_BACKEND_PCT), isinf(cost) ? NAN : fmin(cost, 100));
    return isnan(most) ? NAN : fmax(most, placed);
}

static void find_total(const struct table_row *row, double most, double placed, struct stall_shares *shares)
{
    const struct cell *loads = reliable_cell(row, COL_STALL_MEM_PCT), *stores = reliable_cell(row, COL_BOUND_STORE_PCT);
    shares->loads_estimated = true;
    if (!loads || (loads->marks & MARK_LOWER_BOUND)) {
        shares->loads = most;
        return;
    }
    shares->loads = loads->value;
    shares->loads_counted = true;
    shares->loads_estimated = is_inexact(loads);
    if (!(loads->marks & MARK_PROXY))
        return;
    /* Where a core has both, the proxy includes the stalls on stores. */
    shares->loads = fmax(loads->value - (stores ? stores->value : 0), placed);
    /* A recording from release 1.0 does not say which proxies are lower bounds. */
    if (!stores && placed == 0 && most > shares->loads && !isinf(miss_costs_of(row).most)) {
        shares->loads = most;
        shares->loads_counted = false;
    }
}

/* Places the part of the wait that no event ties to a level. */
static void place_rest(struct stall_shares *shares, bool *known, const struct miss_costs *costs, double rest,
                       double ipc)
{
    double explained = known[LEVEL_DRAM] ? 0 : costs->of_level[LEVEL_UNKNOWN] + costs->most - costs->least;
    for (int level = LEVEL_L2; level <= LEVEL_DRAM; level++)
        explained += known[level] ? 0 : costs->of_level[level] * MOST_SLOWDOWN;
    if (!shares->loads_counted) {
        /* The back end may stall for other reasons, but only for so long. */
        double likely = costs->least + costs->of_level[LEVEL_UNKNOWN] * (MOST_SLOWDOWN - 1);
        rest = fmin(rest, isinf(costs->most) ? likely : fmax(likely, rest - 100 * MOST_OTHER_CPI * ipc));
    } else if (!known[LEVEL_L1] && rest > explained) {
        shares->of_level[LEVEL_L1] += rest - explained;
        shares->estimated[LEVEL_L1] = true;
        rest = explained;
    }
    share_out(shares, known, costs, LEVEL_L2, rest);
}

/* A load that waits for a fill buffer is counted as waiting for the L2. If lines from RAM are on their way all the
 * time, and hold the buffers ten times as long as those from the L2 do, the wait is for RAM. */
static void blame_full_buffers_on_ram(struct stall_shares *shares, const struct miss_costs *costs)
{
    double *of_level = shares->of_level;
    if (of_level[LEVEL_L2] <= of_level[LEVEL_DRAM] ||
        costs->of_level[LEVEL_DRAM] < fmax(100, 10 * costs->of_level[LEVEL_L2]))
        return;
    of_level[LEVEL_DRAM] += of_level[LEVEL_L2];
    of_level[LEVEL_L2] = 0;
    shares->estimated[LEVEL_DRAM] = true;
}

struct stall_shares stall_shares_of(const struct table_row *row)
{
    struct stall_shares shares = {0};
    struct miss_costs costs = miss_costs_of(row);
    bool known[LEVEL_COUNT] = {0};
    double placed = take_counted_levels(row, &costs, &shares, known);
    bool all_misses = known[LEVEL_L2] && known[LEVEL_DRAM];
    find_total(row, all_misses ? placed : most_wait(row, &costs, known, placed), placed, &shares);
    shares.loads_counted |= all_misses;
    shares.estimated[LEVEL_UNKNOWN] |= shares.loads_estimated;
    if (shares.loads > placed && !(all_misses && known[LEVEL_L1]))
        place_rest(&shares, known, &costs, shares.loads - placed, value_of(row, COL_IPC));
    blame_full_buffers_on_ram(&shares, &costs);
    return shares;
}
