#include "silence.h"

#include <math.h>

#include "misstop/integers.h"
#include "misstop/planner.h"

/* A chase makes a million loads a second even from the slowest memory, and so hundreds of thousands of any event that
 * it causes. A virtual PMU that does not pass an event on may still count a few hundred. */
#define LEAST_PER_S 1e4

#define TURN_NS (3 * NS_PER_MS)
#define QUICK_RAM_BYTES (UINT64_C(32) << 20)
#define NOT_COUNTED NAN

struct silence_search {
    const struct pinned_thread *thread;
    const struct profile *profile;
    struct bits counted, live;                      /* events */
    struct bits live_quantities, silent_quantities; /* seen to count; and near 0 in a chase that causes them */
    int silent_counters;
};

/* Counts a few milliseconds of the chase. False if the group got no counters. */
static bool count_turn(const struct silence_search *search, const int *events, int count, double *per_s)
{
    struct totals totals = pinned_count(search->thread, search->profile, events, count, TURN_NS, TURN_NS);
    if (totals.running_ns < TURN_NS / 3)
        return false;
    for (int i = 0; i < count; i++)
        per_s[i] = (double)totals.counts[i] * (double)NS_PER_S / (double)totals.running_ns;
    return true;
}

static int counters_for(const struct silence_search *search, int event)
{
    const struct profile *profile = search->profile;
    return __builtin_popcount(capacity_counters_for(profile, &profile->events[event]));
}

/* Counts the first `count` events with as many copies of `filler` as fit. Returns the group's size, or 0. */
static int count_full_group(const struct silence_search *search, int events[MAX_GROUP_EVENTS], int count, int filler,
                            double per_s[MAX_GROUP_EVENTS])
{
    int most = clamped(count + counters_for(search, filler), 1, MAX_GROUP_EVENTS);
    for (int i = count; i < most; i++)
        events[i] = filler;
    for (int size = most; size > count; size--)
        if (count_turn(search, events, size, per_s))
            return size;
    return 0;
}

/* The event is counted on every counter that it can use, so that a silent counter is not taken for a silent event. */
static double count_event(const struct silence_search *search, int event)
{
    int events[MAX_GROUP_EVENTS];
    double per_s[MAX_GROUP_EVENTS], highest = NOT_COUNTED;
    int size = count_full_group(search, events, 0, event, per_s);
    for (int i = 0; i < size; i++)
        highest = fmax(highest, per_s[i]);
    return highest;
}

/* The quantities that this chase must make non-zero, and that have not yet been seen to count. */
static struct bits unproven_quantities(const struct silence_search *search, const struct chase_spec *spec)
{
    struct bits quantities = {{0}};
    for (int i = 0; i < search->profile->quantity_count; i++) {
        const struct quantity *quantity = &search->profile->quantities[i];
        if (!quantity->absent && expects_counts(spec, search->profile, quantity->name))
            quantities = bits_with(quantities, i);
    }
    return bits_minus(quantities, search->live_quantities);
}

/* Returns those of the quantities that stayed near 0. */
static struct bits count_quantities(struct silence_search *search, struct bits quantities)
{
    const struct profile *profile = search->profile;
    struct bits events = {{0}}, silent_quantities = {{0}};
    BITS_EACH (quantity, quantities)
        events = bits_union(events, formula_events(&profile->quantities[quantity].formula));
    double per_s[MAX_EVENTS];
    BITS_EACH (event, events) {
        per_s[event] = event_on_core(&profile->events[event]) ? count_event(search, event) : NOT_COUNTED;
        if (!isnan(per_s[event]))
            search->counted = bits_with(search->counted, event);
        if (per_s[event] >= LEAST_PER_S)
            search->live = bits_with(search->live, event);
    }
    BITS_EACH (quantity, quantities) {
        double value = formula_value(&profile->quantities[quantity].formula, per_s);
        if (value >= LEAST_PER_S)
            search->live_quantities = bits_with(search->live_quantities, quantity);
        else if (!isnan(value))
            silent_quantities = bits_with(silent_quantities, quantity);
    }
    return silent_quantities;
}

/* KVM runs out of the host's counters only when the guest uses nearly all of its own, the fixed ones included. So this
 * fills them all with events that are live in the present chase. */
static int count_silent_counters(const struct silence_search *search)
{
    int events[MAX_GROUP_EVENTS], count = 0, filler = -1, silent = 0;
    BITS_EACH (event, search->live) {
        if (search->profile->events[event].fixed != NO_FIXED && count < MAX_GROUP_EVENTS / 2)
            events[count++] = event;
        if (filler < 0 || counters_for(search, event) > counters_for(search, filler))
            filler = event;
    }
    double per_s[MAX_GROUP_EVENTS];
    int size = filler < 0 ? 0 : count_full_group(search, events, count, filler, per_s);
    for (int i = 0; i < size; i++)
        silent += per_s[i] == 0;
    return silent;
}

static bool open_chase(const struct silence_search *search, uint64_t bytes)
{
    return search->thread->workload->open(&search->thread->workload->chase, (size_t)bytes) == 0;
}

/* A small chase cannot prove an L3 event silent, but it shows most events to be live, which often saves the large
 * one. */
static void run_quick_chase(struct silence_search *search, const struct chase_spec *ram)
{
    if (!open_chase(search, ram->bytes < QUICK_RAM_BYTES ? ram->bytes : QUICK_RAM_BYTES))
        return;
    count_quantities(search, unproven_quantities(search, ram));
    search->silent_counters = count_silent_counters(search);
    search->thread->workload->close(&search->thread->workload->chase);
}

static void run_chase(struct silence_search *search, const struct chase_spec *spec)
{
    if (!spec->bytes)
        return;
    struct bits quantities = unproven_quantities(search, spec);
    if (bits_empty(quantities) || !open_chase(search, spec->bytes))
        return;
    search->silent_quantities = bits_union(search->silent_quantities, count_quantities(search, quantities));
    search->thread->workload->close(&search->thread->workload->chase);
}

/* A quantity may have terms that the chase rightly leaves at 0, such as stores beside loads. So the quantities with the
 * fewest events at 0 are taken first, and one that includes an event already found silent adds no others. */
static struct bits silent_events(const struct silence_search *search)
{
    struct bits silent = {{0}};
    for (int size = 1; size <= search->profile->event_count; size++) {
        BITS_EACH (quantity, search->silent_quantities) {
            struct bits quiet =
                bits_minus(formula_events(&search->profile->quantities[quantity].formula), search->live);
            if (bits_count(quiet) == size && bits_equal(quiet, bits_minus(quiet, silent)))
                silent = bits_union(silent, quiet);
        }
    }
    return silent;
}

struct silence silence_find(const struct pinned_thread *thread, const struct profile *profile)
{
    struct silence_search search = {.thread = thread, .profile = profile};
    struct chase_spec ram = pinned_chase_spec(thread, DEPTH_RAM);
    run_quick_chase(&search, &ram);
    if (bits_empty(search.counted))
        return (struct silence){.tried = true};
    for (int depth = DEPTH_L2; depth < DEPTHS; depth++) {
        struct chase_spec spec = pinned_chase_spec(thread, (enum depth)depth);
        run_chase(&search, &spec);
    }
    return (struct silence){true, search.live, silent_events(&search), search.silent_counters};
}
