/* Single trials, and the number of counters that they reveal. */
#include "probe.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"

/* Long enough for the kernel to turn other users' groups a few times. */
#define PATIENCE_NS (25 * NS_PER_MS)
#define POLL_NS (2 * NS_PER_MS)

void trials_free(struct trials *trials)
{
    for (int i = 0; i < MAX_EVENTS; i++)
        free(trials->refusals[i]);
    free(trials->misfits);
    if (trials->keeper)
        trials->source->ops->close(trials->source, trials->keeper);
}

void describe_failure(struct text *out, const char *verb, const char *event, const struct target *target, int error)
{
    text_add(out, "cannot %s %s", verb, event);
    if (target->type == TARGET_TASK)
        text_add(out, " for task %d", target->tid);
    else if (target->type != TARGET_SELF)
        text_add(out, " on CPU %d", target->cpu);
    text_add(out, ": %s",
             error == ESTALE ? "the kernel stopped counting it, as it does when a program gains privileges"
                             : strerror(error));
}

static void note_failure(struct trials *trials, const char *verb, int event, int error)
{
    describe_failure(trials->notices, verb, trials->profile->events[event].name, &trials->target, error);
    text_add(trials->notices, "; trying again\n");
}

static counters *open_for_trial(struct trials *trials, const int *events, int count)
{
    const struct event *members[MAX_GROUP_EVENTS] = {0};
    for (int i = 0; i < count; i++)
        members[i] = &trials->profile->events[events[i]];
    struct target target = trials->target;
    target.trial = true;
    if (trials->profile->events[events[0]].domain == DOMAIN_SHARED)
        target.type = TARGET_CACHE;
    struct source *source = trials->source;
    counters *group = source->ops->open(source, &target, members, count, &trials->failure);
    if (group || trials->failure.fault != FAULT_OTHER)
        return group;
    /* A passing failure must not shape the plan for good. */
    struct open_failure first = trials->failure;
    group = source->ops->open(source, &target, members, count, &trials->failure);
    if (group)
        note_failure(trials, "open", events[first.member], first.error);
    return group;
}

static bool await_running(struct trials *trials, counters *group, int leader, int64_t patience_ns)
{
    struct source *source = trials->source;
    bool failed = false;
    for (int64_t waited_ns = 0;; waited_ns += POLL_NS) {
        struct totals totals;
        int error = source->ops->read(source, group, &totals);
        if (!error && totals.running_ns > 0) {
            trials->totals = totals;
            /* Others are taking turns with us, so a larger group may wait as long, and longer. */
            if (waited_ns * 3 > trials->patience_ns)
                trials->patience_ns = waited_ns * 3;
            return true;
        }
        if (error && !failed)
            note_failure(trials, "read", leader, error);
        /* With no time enabled, it has not yet had the chance. */
        bool judged = error ? failed : totals.enabled_ns > 0 || waited_ns > 0;
        if (waited_ns >= patience_ns && judged)
            return false;
        failed |= error != 0;
        trials->clock->sleep_ns(trials->clock, POLL_NS);
    }
}

enum outcome trial_run(struct trials *trials, const int *events, int count, int64_t patience_ns)
{
    struct source *source = trials->source;
    counters *group = open_for_trial(trials, events, count);
    if (!group) {
        trials->held |= trials->failure.fault == FAULT_BUSY;
        return OUTCOME_REJECTED;
    }
    enum outcome outcome = OUTCOME_RAN;
    int error = trials->open_only ? 0 : source->ops->start(source, group);
    if (error) {
        trials->failure = (struct open_failure){error == EBUSY ? FAULT_BUSY : FAULT_OTHER, 0, error};
        outcome = OUTCOME_REJECTED;
    } else if (!trials->open_only) {
        outcome = await_running(trials, group, events[0], patience_ns) ? OUTCOME_RAN : OUTCOME_STARVED;
        source->ops->stop(source, group);
    }
    source->ops->close(source, group);
    return outcome;
}

/* Copies of one event that any general counter can count, and the events that have fixed ones. */
struct probe {
    int filler;
    int most; /* copies that the profile has room for */
    int fixed[MAX_GROUP_EVENTS / 4];
    int fixed_count;
};

static bool is_usable(const struct trials *trials, int index)
{
    const struct event *event = &trials->profile->events[index];
    return event->domain == DOMAIN_CORE && !event->absent && !trials->refusals[index];
}

static struct probe choose_probe(const struct trials *trials)
{
    const struct profile *profile = trials->profile;
    struct probe probe = {.filler = -1};
    uint32_t fixed_seen = 0;
    for (int i = 0; i < profile->event_count; i++) {
        const struct event *event = &profile->events[i];
        int room = __builtin_popcount(capacity_counters_for(profile, event));
        if (!is_usable(trials, i))
            continue;
        if (event->fixed == NO_FIXED && room > probe.most && !(event->halves && profile->smt)) {
            probe.filler = i;
            probe.most = room;
        } else if (event->fixed != NO_FIXED && !(fixed_seen >> event->fixed & 1) &&
                   probe.fixed_count < COUNT_OF(probe.fixed)) {
            fixed_seen |= UINT32_C(1) << event->fixed;
            probe.fixed[probe.fixed_count++] = i;
        }
    }
    if (probe.most > MAX_GROUP_EVENTS - probe.fixed_count)
        probe.most = MAX_GROUP_EVENTS - probe.fixed_count;
    return probe;
}

/* `fixed` has a bit for each of the probe's fixed events that takes part. */
static enum outcome run_probe(struct trials *trials, const struct probe *probe, int copies, unsigned fixed,
                              int64_t patience_ns)
{
    int events[MAX_GROUP_EVENTS], count = 0;
    while (count < copies)
        events[count++] = probe->filler;
    for (int i = 0; i < probe->fixed_count; i++)
        if (fixed >> i & 1)
            events[count++] = probe->fixed[i];
    return count ? trial_run(trials, events, count, patience_ns) : OUTCOME_RAN;
}

static bool note_outcome(struct trials *trials, enum outcome outcome)
{
    trials->held |= outcome == OUTCOME_STARVED || (outcome == OUTCOME_REJECTED && trials->failure.fault == FAULT_BUSY);
    return outcome == OUTCOME_RAN;
}

static void measure_fixed(struct trials *trials, const struct probe *probe, int copies)
{
    for (int i = 0; i < probe->fixed_count; i++)
        if (!note_outcome(trials, run_probe(trials, probe, copies, 1U << i, trials->patience_ns)))
            trials->capacity.fixed_taken |= UINT32_C(1) << trials->profile->events[probe->fixed[i]].fixed;
}

/* On Intel, the first event to open and the last to close make the kernel allocate or free a buffer for every CPU,
 * isolated or not, and flush its TLB (reserve_ds_buffers). So one stopped event stays open across all trials. */
static void reserve_pmu(struct trials *trials)
{
    struct source *source = trials->source;
    int cycles = profile_plain_event(trials->profile, "cycles");
    if (trials->keeper || cycles < 0 || !is_usable(trials, cycles) || !source->multiplexes ||
        strcmp(source->machine->kinds[trials->target.kind].identity.vendor, "GenuineIntel") != 0)
        return;
    trials->keeper = open_for_trial(trials, &cycles, 1);
    if (trials->keeper)
        source->ops->stop(source, trials->keeper);
}

/* When the host has no counter left for one of a guest's, KVM lets it run and count nothing. So every free counter
 * counts cycles for a moment, and those that stay at 0 are left out of the plan. */
static void measure_silent(struct trials *trials)
{
    enum { ENOUGH_CYCLES = 100 };
    struct capacity *capacity = &trials->capacity;
    int cycles = profile_plain_event(trials->profile, "cycles"), copies[MAX_GROUP_EVENTS], silent = 0;
    if (cycles < 0 || !is_usable(trials, cycles))
        return;
    int count = capacity->general + (capacity_needed(capacity, bits_of(cycles)) == 0);
    if (count < 2 || count > MAX_GROUP_EVENTS)
        return;
    for (int i = 0; i < count; i++)
        copies[i] = cycles;
    if (trial_run(trials, copies, count, trials->patience_ns) != OUTCOME_RAN)
        return;
    bool counted = false;
    for (int i = 0; i < count; i++) {
        silent += trials->totals.counts[i] == 0;
        counted |= trials->totals.counts[i] > ENOUGH_CYCLES;
    }
    if (counted && silent < capacity->general) {
        capacity->silent = silent;
        capacity->general -= silent;
    }
}

static void measure_free(struct trials *trials)
{
    struct probe probe = choose_probe(trials);
    if (probe.filler < 0 || run_probe(trials, &probe, probe.most, UINT32_MAX, 0) == OUTCOME_RAN)
        return;
    enum outcome alone = run_probe(trials, &probe, 1, 0, LONG_PATIENCE_NS);
    /* If it does not even open, nothing is learnt; the planned groups are still tried one by one. */
    if (alone == OUTCOME_REJECTED && trials->failure.fault != FAULT_BUSY)
        return;
    int copies = note_outcome(trials, alone);
    while (copies && copies < probe.most &&
           note_outcome(trials, run_probe(trials, &probe, copies + 1, 0, trials->patience_ns)))
        copies++;
    if (copies < probe.most)
        trials->capacity.general = copies;
    measure_fixed(trials, &probe, copies);
}

void trials_measure(struct trials *trials)
{
    trials->measured = true;
    trials->held = false;
    trials->patience_ns = PATIENCE_NS;
    trials->capacity = capacity_of(trials->profile);
    reserve_pmu(trials);
    measure_free(trials);
    if (trials->source->machine->hypervisor[0] && trials->source->multiplexes && !trials->open_only)
        measure_silent(trials);
}

bool trials_see_more(struct trials *trials)
{
    struct probe probe = choose_probe(trials);
    BITS_EACH (event, trials->starving)
        if (trial_run(trials, &event, 1, 0) == OUTCOME_RAN)
            return true;
    if (probe.filler < 0)
        return false;
    int running = trials->capacity.general + trials->capacity.silent,
        copies = running < probe.most ? running : probe.most;
    if (copies < probe.most && run_probe(trials, &probe, copies + 1, 0, 0) == OUTCOME_RAN)
        return true;
    return trials->capacity.fixed_taken && run_probe(trials, &probe, copies, UINT32_MAX, 0) == OUTCOME_RAN;
}

void trials_forget(struct trials *trials)
{
    trials->measured = false;
    trials->ceiling = MAX_COUNTERS;
    trials->starving = (struct bits){{0}};
    free(trials->misfits);
    trials->misfits = NULL;
    trials->misfit_count = 0;
}

struct capacity trials_capacity(const struct trials *trials)
{
    struct capacity capacity = trials->measured ? trials->capacity : capacity_of(trials->profile);
    capacity.halved = trials->capacity.halved;
    capacity.in_order = trials->capacity.in_order;
    capacity.general = capacity.general < trials->ceiling ? capacity.general : trials->ceiling;
    return capacity;
}
