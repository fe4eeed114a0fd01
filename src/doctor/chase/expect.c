/* The ranges must hold on every CPU. They are narrow enough to catch a wrong event, but not an error of a few per
 * cent. */
#include "expect.h"

#include <math.h>
#include <string.h>

#include "misstop/alloc.h"

#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)

const char *const depth_names[DEPTHS] = {"L1D", "L2", "L3", "RAM"};

/* Where the OS gives no size, as in Arm guests, the cache is taken to lie between these. */
static const uint64_t least_bytes[CACHE_LEVELS] = {16 * KIB, 256 * KIB, 0};
static const uint64_t most_bytes[CACHE_LEVELS] = {64 * KIB, 2 * MIB, 128 * MIB};

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* What the caches up to this level can hold between them, if none repeats another's lines. */
static uint64_t held_up_to(const struct caches *caches, int level)
{
    uint64_t bytes = 0;
    for (int i = 0; i <= level && i < CACHE_LEVELS; i++)
        if (i != CACHE_L3 || !caches->lacks_l3)
            bytes += caches->bytes[i] ? caches->bytes[i] : most_bytes[i];
    return bytes;
}

/* The size follows from the caches that the chase must overflow, and the one that it must fit only sets a limit. A
 * guest may be told the L3 of a whole socket, of which a core can use a small part, or a size that is made up. */
uint64_t chase_bytes(const struct caches *caches, bool guest, enum depth depth, uint64_t memory_bytes)
{
    if (depth == DEPTH_RAM) {
        uint64_t wanted = guest ? UINT64_MAX : 8 * held_up_to(caches, CACHE_L3);
        return smaller(smaller(wanted < 256 * MIB ? 256 * MIB : wanted, 1024 * MIB), memory_bytes / 4);
    }
    uint64_t own = caches->bytes[depth] ? caches->bytes[depth] : least_bytes[depth];
    if (depth == DEPTH_L1D)
        return own / 4;
    uint64_t inner = held_up_to(caches, (int)depth - 1);
    uint64_t bytes = smaller(own / 2, 4 * inner);
    return 2 * bytes >= 3 * inner ? bytes : 0;
}

static bool walks_pages(const struct chase_spec *spec)
{
    /* A guest's huge page may lie on the host's small ones. */
    return spec->depth >= DEPTH_L3 && (!spec->huge_pages || spec->guest);
}

/* Events that are not counted at retirement include page walks, and events for all traffic include prefetches. */
static double most_per_load(const struct chase_spec *spec, bool all_traffic)
{
    return 1.3 + (walks_pages(spec) ? 2 : 0) + (all_traffic ? 2 : 0);
}

static struct range loads(const struct chase_spec *spec, bool all_traffic)
{
    return (struct range){0.9, spec->depth == DEPTH_L1D ? 1.3 : most_per_load(spec, all_traffic)};
}

/* The misses per load. A chase that fits may still lose lines to an SMT sibling or, in the L3, to any program. */
static struct range misses(const struct chase_spec *spec, int level, bool all_traffic)
{
    static const double stray_misses[CACHE_LEVELS] = {0.05, 0.25, 0.4};
    if ((int)spec->depth > level) {
        double share = 1 - (double)held_up_to(&spec->caches, level) / (double)spec->bytes;
        return (struct range){fmax(share, 0) * (spec->guest ? 0.5 : 0.7), most_per_load(spec, all_traffic)};
    }
    if (spec->depth == DEPTH_L3 && spec->guest)
        return (struct range){0, most_per_load(spec, all_traffic)};
    return (struct range){0, stray_misses[spec->depth] * (all_traffic ? 2 : 1)};
}

static struct range accesses(const struct chase_spec *spec, int level, bool all_traffic)
{
    return level == CACHE_L1D ? loads(spec, all_traffic) : misses(spec, level - 1, all_traffic);
}

static struct range hits(const struct chase_spec *spec, int level, bool all_traffic)
{
    struct range in = accesses(spec, level, all_traffic);
    struct range out = misses(spec, level, all_traffic);
    bool serves = (int)spec->depth == level && out.high < 1;
    return (struct range){serves ? fmax(in.low - out.high, 0.1) : 0, in.high - out.low};
}

/* The share of cycles stalled on a load that has missed this level. A step takes about 10 cycles besides the load. */
static struct range stalls(const struct chase_spec *spec, int level)
{
    static const double least[DEPTHS] = {0, 0.05, 0.15, 0.4};
    static const double most_if_served_before[CACHE_LEVELS] = {0.15, 0.5, 1.1};
    if ((int)spec->depth <= level)
        return (struct range){0, most_if_served_before[spec->depth]};
    bool overflows = 2 * held_up_to(&spec->caches, level) <= spec->bytes;
    return (struct range){overflows ? least[spec->depth] / (walks_pages(spec) ? 3 : 1) : 0, 1.1};
}

/* The share of cycles stalled on a load that this level serves. */
static struct range bound(const struct chase_spec *spec, int level)
{
    if ((int)spec->depth < level)
        return stalls(spec, level - 1);
    bool serves = (int)spec->depth == level && !(spec->guest && level == CACHE_L3);
    return (struct range){serves ? stalls(spec, level - 1).low / 2 : 0, 1.1};
}

/* The misses in flight. A chase has one at a time, so it is about the share of cycles in which one is pending. A proxy
 * may count those of the L1D, and prefetches. */
static struct range in_flight(const struct chase_spec *spec, bool proxy)
{
    struct range range = stalls(spec, CACHE_L2);
    range.high = stalls(spec, proxy ? CACHE_L1D : CACHE_L2).high;
    if (range.high > 1)
        range.high = most_per_load(spec, proxy);
    return range;
}

/* A miss's wait as a percentage of the time of a step. In the RAM chase the wait is nearly all of the step, unless the
 * step also waits for a page walk. A proxy takes in prefetches, which may wait less or longer. */
static struct range wait_per_step(const struct chase_spec *spec, bool proxy)
{
    return (struct range){(walks_pages(spec) ? 15 : 60) / (proxy ? 1.5 : 1), proxy ? 130 : 110};
}

enum behaviour { ACCESSES, MISSES, HITS, STALLS, ANY_STALLS, BOUND };

static const struct rule {
    const char *quantity;
    enum behaviour behaviour;
    enum cache_level level;
    bool all_traffic;
} rules[] = {
    {"l1d_access", ACCESSES, CACHE_L1D, false},  {"l1d_miss", MISSES, CACHE_L1D, false},
    {"l1d_hit", HITS, CACHE_L1D, false},         {"l2_access", ACCESSES, CACHE_L2, false},
    {"l2_miss", MISSES, CACHE_L2, false},        {"l2_hit", HITS, CACHE_L2, false},
    {"l3_access", ACCESSES, CACHE_L3, false},    {"l3_miss", MISSES, CACHE_L3, false},
    {"l3_hit", HITS, CACHE_L3, false},           {"ram", MISSES, CACHE_L3, false},
    {"loads_stores", ACCESSES, CACHE_L1D, true}, {"l1d_fill", MISSES, CACHE_L1D, true},
    {"l2_all", ACCESSES, CACHE_L2, true},        {"l2_all_miss", MISSES, CACHE_L2, true},
    {"l3_all", ACCESSES, CACHE_L3, true},        {"l3_all_miss", MISSES, CACHE_L3, true},
    {"ram_all", MISSES, CACHE_L3, true},         {"stall_backend", ANY_STALLS, CACHE_L1D, false},
    {"stall_mem", ANY_STALLS, CACHE_L1D, false}, {"stall_l1d", STALLS, CACHE_L1D, false},
    {"stall_l2", STALLS, CACHE_L2, false},       {"stall_l3", STALLS, CACHE_L3, false},
    {"bound_l2", BOUND, CACHE_L2, false},        {"bound_l3", BOUND, CACHE_L3, false},
    {"bound_dram", STALLS, CACHE_L3, false},     {"miss_requests", MISSES, CACHE_L2, false},
};

static const struct rule *rule_for(const char *quantity)
{
    for (int i = 0; i < COUNT_OF(rules); i++)
        if (strcmp(rules[i].quantity, quantity) == 0)
            return &rules[i];
    return NULL;
}

static bool is_proxy(const struct profile *profile, const char *name)
{
    const struct quantity *quantity = profile_find_quantity(profile, name);
    return quantity && quantity->marks & MARK_PROXY;
}

static bool per_load(const struct chase_spec *spec, const struct profile *profile, const char *quantity,
                     struct range *range)
{
    if (strcmp(quantity, "instructions") == 0) {
        *range = (struct range){4, 20};
        return true;
    }
    const struct rule *rule = rule_for(quantity);
    if (!rule || rule->behaviour > HITS)
        return false;
    bool all_traffic = rule->all_traffic || is_proxy(profile, quantity);
    if (rule->behaviour == ACCESSES)
        *range = accesses(spec, rule->level, all_traffic);
    else
        *range =
            rule->behaviour == MISSES ? misses(spec, rule->level, all_traffic) : hits(spec, rule->level, all_traffic);
    return true;
}

static bool per_cycle(const struct chase_spec *spec, const struct profile *profile, const char *quantity,
                      struct range *range)
{
    if (strcmp(quantity, "instructions") == 0) {
        *range = spec->depth == DEPTH_L1D ? (struct range){0.1, 3} : (struct range){0, 0.5};
        return spec->depth == DEPTH_L1D || (spec->depth == DEPTH_RAM && stalls(spec, CACHE_L3).low > 0);
    }
    if (strcmp(quantity, "miss_wait_cycles") == 0) {
        *range = in_flight(spec, is_proxy(profile, quantity));
        return true;
    }
    /* A proxy for stalls, such as cycles with a full queue, may not respond to a single chain of loads. */
    const struct rule *rule = rule_for(quantity);
    if (!rule || rule->behaviour < STALLS || is_proxy(profile, quantity))
        return false;
    if (rule->behaviour == ANY_STALLS)
        *range = (struct range){spec->depth >= DEPTH_L3 ? stalls(spec, CACHE_L1D).low : 0, 1.1};
    else
        *range = rule->behaviour == STALLS ? stalls(spec, rule->level) : bound(spec, rule->level);
    return true;
}

/* A page walk may count as a miss and not as an access. So may a prefetch, on CPUs that count those with loads. */
static bool can_exceed_100_pct(const struct chase_spec *spec, const struct profile *profile,
                               const struct column *column)
{
    const struct quantity *numerator = profile_find_quantity(profile, column->numerator);
    return walks_pages(spec) ||
           (numerator && (numerator->marks & MARK_PREFETCHES) && !is_proxy(profile, column->denominator));
}

/* The bytes for each load. Lines have from 64 to 256 of them. */
static struct range fill_bytes(const struct chase_spec *spec)
{
    struct range lines = misses(spec, CACHE_L3, true);
    return (struct range){lines.low * 64, lines.high * 256};
}

bool expected_range(const struct chase_spec *spec, const struct profile *profile, const struct column *column,
                    struct range *range)
{
    if (!column->numerator)
        return false;
    if (unit_infos[column->unit].mean_wait) {
        *range = wait_per_step(spec, is_proxy(profile, column->numerator));
        return spec->depth == DEPTH_RAM && stalls(spec, CACHE_L3).low > 0;
    }
    if (strcmp(column->numerator, "ram_fill_bytes") == 0) {
        *range = fill_bytes(spec);
        return true;
    }
    struct range numerator = {0};
    struct range denominator = {1, 1};
    if (column->denominator && strcmp(column->denominator, "cycles") == 0) {
        if (!per_cycle(spec, profile, column->numerator, &numerator))
            return false;
    } else if (!per_load(spec, profile, column->numerator, &numerator) ||
               (column->denominator &&
                (!per_load(spec, profile, column->denominator, &denominator) || denominator.low == 0))) {
        return false;
    }
    double factor = column->denominator ? column->factor : 100;
    *range = (struct range){factor * numerator.low / denominator.high, factor * numerator.high / denominator.low};
    if (unit_infos[column->unit].whole == 0)
        return true;
    if (column->flags & COLUMN_BOUNDED && !can_exceed_100_pct(spec, profile, column))
        range->high = fmin(range->high, 110);
    return range->low > 0 || range->high < 100;
}

bool expects_counts(const struct chase_spec *spec, const struct profile *profile, const char *quantity)
{
    struct range range;
    return strcmp(quantity, "cycles") == 0 ||
           ((per_load(spec, profile, quantity, &range) || per_cycle(spec, profile, quantity, &range)) && range.low > 0);
}
