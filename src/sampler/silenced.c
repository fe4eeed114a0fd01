#include "silenced.h"

#include <string.h>

#include "misstop/alloc.h"

/* No real program has this many of a cause, such as L2 misses, without one of its effect, such as an L3 miss. */
static const double ENOUGH = 1e5;
/* A cause that is not counted is replaced by its own cause, of which this much more is needed. */
static const double PER_STEP = 10;

/* Events that can truly be 0 on a busy machine, such as remote hits, are not listed. */
/* clang-format off */
static const struct relation {
    const char *effect, *cause;
    double rarity; /* multiplies the evidence that is needed */
} relations[] = {
    {"l1d_miss", "l1d_access", 1},
    {"l1d_access", "cycles", 1e4},
    {"l1d_fill", "l1d_miss", 1},
    {"l2_access", "l1d_miss", 1},
    {"l2_all", "l1d_miss", 1},
    {"l2_miss", "l1d_miss", 10},
    {"l2_all_miss", "l2_miss", 1},
    {"l3_access", "l2_miss", 1},
    {"l3_all", "l2_miss", 1},
    {"l3_miss", "l2_miss", 1},
    {"l3_all_miss", "l3_miss", 0.1},
    {"dram_local", "l3_miss", 10},
    {"dtlb_walk", "l3_miss", 100},
    {"l1i_miss", "l3_miss", 100},
    {"stall_backend", "l2_miss", 1},
    {"stall_mem", "l2_miss", 1},
    {"stall_l1d", "l2_miss", 1},
    {"stall_l2", "l2_miss", 1},
    {"stall_l3", "l3_miss", 0.1},
    {"shared_l3_miss", "shared_l3_access", 10},
};
/* clang-format on */

static const struct relation *relation_of(const char *effect)
{
    for (int i = 0; i < COUNT_OF(relations); i++)
        if (strcmp(relations[i].effect, effect) == 0)
            return &relations[i];
    return NULL;
}

/* NULL unless the profile has the quantity and all of its events ran. */
static const struct formula *counted_formula(const struct profile *profile, const struct event_counts *seen,
                                             const char *name)
{
    const struct quantity *quantity = profile_find_quantity(profile, name);
    bool counted = quantity && quantity->formula.count && bits_within(formula_events(&quantity->formula), seen->ran);
    return counted ? &quantity->formula : NULL;
}

static bool exceeds(const struct formula *formula, const struct event_counts *seen, double least)
{
    return formula && formula_value(formula, seen->counts) >= least;
}

static bool all_zero(struct bits events, const struct event_counts *seen)
{
    BITS_EACH (event, events)
        if (seen->counts[event] > 0)
            return false;
    return true;
}

/* Whether the nearest cause that is counted was large. */
static bool cause_is_large(const struct profile *profile, const struct event_counts *seen,
                           const struct relation *relation, double needed, enum l1d_fit fit)
{
    needed *= relation->rarity;
    for (; relation; relation = relation_of(relation->cause)) {
        if (fit == L1D_FIT_ASSUMED && strcmp(relation->effect, "l1d_miss") == 0)
            return false;
        const struct formula *cause = counted_formula(profile, seen, relation->cause);
        if (cause)
            return exceeds(cause, seen, needed);
        needed *= PER_STEP;
    }
    return false;
}

/* A level cannot miss more often than the one before it. */
static bool effect_is_large(const struct profile *profile, const struct event_counts *seen, const char *cause,
                            double needed)
{
    static const char *const misses[] = {"l1d_miss", "l2_miss", "l3_miss"};
    bool later = false, large = false;
    for (int i = 0; i < COUNT_OF(misses); i++) {
        large |= later && exceeds(counted_formula(profile, seen, misses[i]), seen, needed);
        later |= strcmp(misses[i], cause) == 0;
    }
    return large;
}

/* Memory on another node, or lines that pass between cores, can serve every L3 miss. */
static bool other_source_counted(const struct profile *profile, const struct event_counts *seen)
{
    static const char *const sources[] = {"dram_remote", "hitm_remote", "hitm"};
    for (int i = 0; i < COUNT_OF(sources); i++)
        if (exceeds(counted_formula(profile, seen, sources[i]), seen, 1))
            return true;
    return false;
}

struct bits silenced_events(const struct profile *profile, const struct event_counts *seen, double caution,
                            enum l1d_fit fit)
{
    struct bits silenced = {{0}};
    for (const struct relation *relation = relations; relation < relations + COUNT_OF(relations); relation++) {
        const struct formula *effect = counted_formula(profile, seen, relation->effect);
        if (!effect || !all_zero(formula_events(effect), seen))
            continue;
        if (strcmp(relation->effect, "dram_local") == 0 && other_source_counted(profile, seen))
            continue;
        bool may_fit_l1d = fit != L1D_FIT_EXCLUDED && strcmp(relation->effect, "l1d_miss") == 0;
        if (effect_is_large(profile, seen, relation->effect, ENOUGH * caution) ||
            (!may_fit_l1d && cause_is_large(profile, seen, relation, ENOUGH * caution, fit)))
            silenced = bits_union(silenced, formula_events(effect));
    }
    return silenced;
}
