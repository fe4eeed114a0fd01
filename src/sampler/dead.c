/* Counters that run and count nothing. A rare event at 0 is simply 0, so a counter is judged only by what must move
 * with it: events that always count by the CPU's busy time, and the others by related events (silenced.c). Where one
 * counter is dead, the other zeros of that row are not trusted either. */
#include "misstop/alloc.h"
#include "state.h"

/* Any running code makes these events count. The first three measure activity, so they also have a
 * least credible rate. */
static const char *const always_counting[] = {"cycles", "ref_cycles", "instructions", "l1d_access", "shared_l3_access"};
enum { ACTIVITY_QUANTITIES = 3 };

/* The slowest real code retires millions of instructions in a busy second. A broken virtual PMU counts hundreds. */
static const double LEAST_ACTIVITY_PER_NS = 1e-4;

/* The OS accounts busy time in steps of up to 10 ms. */
static const double NEVER_COUNTED_NS = 15e6, STOPPED_COUNTING_NS = 40e6;

/* When both modes are counted, this many cycles must include at least one load. */
static const double MANY_CYCLES = 1e7;

/* An event that counts this much in one group of a CPU cannot be 0 in another that saw work. */
static const double MANY_EVENTS = 1e5;

/* More evidence is needed where no hypervisor is known, and to judge one row by one tick. */
static const double CAUTION = 10;

struct dead_check {
    const struct sampler *sampler;
    const struct frame *frame;
    const struct profile *profile;
    const struct kind_plan *plan;
    struct bits always_counting, activity;
    bool in_guest;
};

static struct bits plain_events(const struct profile *profile, int count)
{
    struct bits events = {{0}};
    for (int i = 0; i < count; i++) {
        int event = profile_plain_event(profile, always_counting[i]);
        events = event < 0 ? events : bits_with(events, event);
    }
    return events;
}

static void add_counts(struct event_counts *seen, const struct row *row, const struct kind_plan *plan)
{
    for (int i = 0; i < plan->group_count; i++) {
        const struct group *group = &plan->groups[i];
        if (row->readings[i].status != STATUS_OK || !row->readings[i].running_ns)
            continue;
        seen->ran = bits_union(seen->ran, group_events(group));
        for (int member = 0; member < group->event_count; member++)
            seen->counts[group->events[member]] += (double)row->counts[group->counts_offset + member];
    }
}

static struct bits events_above(const struct event_counts *seen, double least)
{
    struct bits events = {{0}};
    BITS_EACH (event, seen->ran)
        if (seen->counts[event] > least)
            events = bits_with(events, event);
    return events;
}

/* What the groups that hold an event saw on one row. */
struct event_exposure {
    double coverage, reference;
};

static struct event_exposure exposure_of(const struct row *row, const struct kind_plan *plan, int event)
{
    struct event_exposure seen = {0};
    for (int i = 0; i < plan->group_count; i++) {
        const struct group *group = &plan->groups[i];
        const struct reading *reading = &row->readings[i];
        if (group_index_of(group, event) < 0 || reading->status != STATUS_OK || !reading->window_ns)
            continue;
        seen.coverage += (double)reading->running_ns / (double)reading->window_ns;
        if (group->reference != NO_REFERENCE)
            seen.reference += (double)row->counts[group->counts_offset + group->reference];
    }
    seen.coverage = seen.coverage < 1 ? seen.coverage : 1;
    return seen;
}

static double busy_ns_of(const struct sampler *sampler, const struct row *row)
{
    if (row->per_task)
        return sampler->method.mode == MODE_KERNEL ? 0 : (double)row->busy_ns;
    if (row->owner == OWNER_CPU)
        return (double)counted_busy_ns(sampler, row->id, sampler->method.mode);
    double busy_ns = 0;
    for (int i = 0; i < sampler->machine->cpu_count; i++)
        if (cpu_owner_id(&sampler->machine->cpus[i], row->owner) == row->id)
            busy_ns += (double)counted_busy_ns(sampler, sampler->machine->cpus[i].id, MODE_BOTH);
    return busy_ns;
}

/* The count at or below which an always-counting event is dead after so much busy time. The OS's split of that time
 * into user and kernel mode is too rough to expect a rate of one mode alone. */
static double least_count(const struct dead_check *check, int event, double busy_ns)
{
    bool has_rate = bits_has(check->activity, event) && check->sampler->method.mode == MODE_BOTH;
    return has_rate && busy_ns > 0 ? busy_ns * LEAST_ACTIVITY_PER_NS : 0;
}

/* A guest's own interrupts and its host both evict lines. On bare metal, a loop can run for long without a miss. */
static enum l1d_fit l1d_fit_of(const struct dead_check *check)
{
    if (!check->in_guest)
        return L1D_FIT_ASSUMED;
    return check->sampler->method.mode == MODE_BOTH ? L1D_FIT_EXCLUDED : L1D_FIT_POSSIBLE;
}

/* Whether a counter is dead, and if so, the count above which its neighbours are still believed. */
struct finding {
    bool dead;
    double least;
};

static void set_dead(struct finding *finding, double least)
{
    finding->dead = true;
    finding->least = least > finding->least ? least : finding->least;
}

/* Also adds the row's busy time to the evidence of the whole run. */
static struct finding check_row(const struct dead_check *check, struct event_history *history, const struct row *row,
                                const struct event_counts *own)
{
    struct finding finding = {0};
    double busy_ns = busy_ns_of(check->sampler, row);
    BITS_EACH (event, check->always_counting) {
        if (!bits_has(own->ran, event))
            continue;
        struct event_exposure seen = exposure_of(row, check->plan, event);
        history->busy_ns[event] += busy_ns * seen.coverage;
        double surely_seen_ns = busy_ns - (1 - seen.coverage) * (double)check->frame->duration_ns;
        double least = least_count(check, event, surely_seen_ns);
        if (row->owner != OWNER_CPU || row->per_task || own->counts[event] > least)
            continue;
        /* In one mode alone a loop may run without a load, but not without a cycle. */
        if (seen.reference > MANY_CYCLES ? check->sampler->method.mode == MODE_BOTH
                                         : surely_seen_ns > STOPPED_COUNTING_NS)
            set_dead(&finding, own->counts[event] > 0 ? least : 0);
    }
    /* A host can take the counter behind one virtual CPU's event at any time. */
    if (check->in_guest && !bits_empty(silenced_events(check->profile, own, CAUTION, l1d_fit_of(check))))
        set_dead(&finding, 0);
    return finding;
}

/* Where a container hides the CPUs' busy time, it is still certain that the interrupts which read their counters take
 * some cycles. */
static bool has_no_cycles(const struct dead_check *check, const struct event_history *history)
{
    const struct sampler *sampler = check->sampler;
    int cycles = profile_plain_event(check->profile, "cycles");
    return sampler->machine->lacks_cpu_times && !sampler->source->per_task && sampler->method.mode == MODE_BOTH &&
           cycles >= 0 && bits_has(history->seen.ran, cycles) && history->seen.counts[cycles] == 0;
}

/* An event is judged only against what was counted beside it, so the evidence starts anew when the events change. Those
 * that were found silenced stay so until they count. */
static void reset_if_replanned(struct event_history *history, const struct kind_plan *plan)
{
    struct bits planned = {{0}};
    for (int i = 0; i < plan->group_count; i++)
        planned = bits_union(planned, group_events(&plan->groups[i]));
    if (!bits_equal(planned, history->planned))
        *history = (struct event_history){.planned = planned, .silenced = history->silenced};
}

static void update_silenced(const struct dead_check *check, struct event_history *history)
{
    struct bits found =
        silenced_events(check->profile, &history->seen, check->in_guest ? 1 : CAUTION, l1d_fit_of(check));
    history->silenced = bits_minus(bits_union(history->silenced, found), events_above(&history->seen, 0));
}

static struct finding check_run(const struct dead_check *check, const struct event_history *history, enum owner owner)
{
    struct finding finding = {.dead = has_no_cycles(check, history)};
    struct bits dead = history->silenced;
    BITS_EACH (event, check->always_counting) {
        double count = history->seen.counts[event], least = least_count(check, event, history->busy_ns[event]);
        if (history->busy_ns[event] <= NEVER_COUNTED_NS || count > least)
            continue;
        dead = bits_with(dead, event);
        finding.least = count > 0 && least > finding.least ? least : finding.least;
    }
    BITS_EACH (event, dead)
        finding.dead |=
            check->profile->events[event].owner == owner || check->profile->events[event].owner == OWNER_CPU;
    return finding;
}

static void mark_all_but(const struct dead_check *check, struct row *row, struct bits alive)
{
    for (int i = 0; i < check->plan->group_count; i++) {
        for (int member = 0; member < check->plan->groups[i].event_count; member++) {
            int event = check->plan->groups[i].events[member];
            if (row->readings[i].status == STATUS_OK && !check->profile->events[event].software &&
                !bits_has(alive, event))
                row->readings[i].dead |= (uint16_t)(1U << member);
        }
    }
}

/* A counter that the host holds can silence an event in one group and not in another. */
static void mark_silent_copies(const struct dead_check *check, struct row *row, const struct event_counts *own)
{
    for (int i = 0; i < check->plan->group_count; i++) {
        const struct group *group = &check->plan->groups[i];
        const uint64_t *counts = row->counts + group->counts_offset;
        double work = 0;
        for (int member = 0; member < group->event_count; member++)
            work += (double)counts[member];
        for (int member = 0; member < group->event_count; member++)
            if (!counts[member] && work > MANY_CYCLES && own->counts[group->events[member]] > MANY_EVENTS)
                row->readings[i].dead |= (uint16_t)(1U << member);
    }
}

static void mark_kind(struct sampler *sampler, struct frame *frame, int kind)
{
    const struct profile *profile = sampler->catalog->profiles[kind];
    const struct dead_check check = {sampler,
                                     frame,
                                     profile,
                                     &frame->plan->kinds[kind],
                                     plain_events(profile, COUNT_OF(always_counting)),
                                     plain_events(profile, ACTIVITY_QUANTITIES),
                                     sampler->machine->hypervisor[0] != '\0'};
    struct event_history *history = &sampler->event_history[kind];
    reset_if_replanned(history, check.plan);
    for (struct row *row = frame->rows; row < frame->rows + frame->row_count; row++) {
        if (row->kind != kind || row->status != STATUS_OK)
            continue;
        struct event_counts own = {0};
        add_counts(&own, row, check.plan);
        add_counts(&history->seen, row, check.plan);
        struct finding finding = check_row(&check, history, row, &own);
        if (finding.dead)
            mark_all_but(&check, row, events_above(&own, finding.least));
        if (check.in_guest)
            mark_silent_copies(&check, row, &own);
    }
    update_silenced(&check, history);
    /* An event that has never counted on a busy CPU is dead on the idle CPUs too. */
    struct finding findings[OWNER_COUNT];
    for (enum owner owner = OWNER_CPU; owner < OWNER_COUNT; owner++)
        findings[owner] = check_run(&check, history, owner);
    for (struct row *row = frame->rows; row < frame->rows + frame->row_count; row++) {
        const struct finding *finding = &findings[row->owner];
        if (row->kind == kind && finding->dead)
            mark_all_but(&check, row, events_above(&history->seen, finding->least));
    }
}

void mark_dead(struct sampler *sampler, struct frame *frame)
{
    if (sampler->source->origin == ORIGIN_SIMULATED)
        return;
    for (int kind = 0; kind < sampler->catalog->kind_count; kind++)
        if (plan_uses_pmu(&frame->plan->kinds[kind]))
            mark_kind(sampler, frame, kind);
}
