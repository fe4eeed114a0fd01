/* Counters that run and count nothing. A rare event at 0 is simply 0, so only the vital ones can tell: those that
 * any running code makes count. Where one of them is dead, no 0 beside it is believed. */
#include "misstop/alloc.h"
#include "state.h"

static const char *const vital_quantities[] = {"cycles", "ref_cycles", "instructions", "l1d_access",
                                               "shared_l3_access"};

/* The OS accounts busy time in steps of up to 10 ms. */
static const double NEVER_COUNTED_NS = 15e6, STOPPED_COUNTING_NS = 40e6;

/* So many cycles cannot pass, with the kernel's share among them, without one load. */
static const double MANY_CYCLES = 1e7;

/* What the groups that hold an event saw on one row. */
struct sighting {
    double count, coverage, pace;
};

static struct sighting sight(const struct row *row, const struct kind_plan *plan, int event)
{
    struct sighting seen = {0};
    for (int i = 0; i < plan->group_count; i++) {
        const struct group *group = &plan->groups[i];
        const struct reading *reading = &row->readings[i];
        int member = group_index_of(group, event);
        if (member < 0 || reading->status != STATUS_OK || !reading->window_ns)
            continue;
        seen.count += (double)row->counts[group->first_slot + member];
        seen.coverage += (double)reading->running_ns / (double)reading->window_ns;
        if (group->pace != NO_PACE)
            seen.pace += (double)row->counts[group->first_slot + group->pace];
    }
    seen.coverage = seen.coverage < 1 ? seen.coverage : 1;
    return seen;
}

static struct bits counting_events(const struct row *row, const struct kind_plan *plan)
{
    struct bits events = {{0}};
    for (const struct group *group = plan->groups; group < plan->groups + plan->group_count; group++)
        for (int i = 0; i < group->event_count; i++)
            if (row->counts[group->first_slot + i])
                events = bits_with(events, group->events[i]);
    return events;
}

static struct bits vital_events(const struct profile *profile)
{
    struct bits events = {{0}};
    for (int i = 0; i < COUNT_OF(vital_quantities); i++) {
        int event = profile_plain_event(profile, vital_quantities[i]);
        events = event < 0 ? events : bits_with(events, event);
    }
    return events;
}

static double busy_ns_of(const struct sampler *sampler, const struct row *row)
{
    if (row->follows_tasks)
        return sampler->method.mode == MODE_KERNEL ? 0 : (double)row->busy_ns;
    if (row->type == ROW_CPU)
        return (double)counted_busy_ns(sampler, row->id, sampler->method.mode);
    double busy_ns = 0;
    for (int i = 0; i < sampler->machine->cpu_count; i++)
        if (sampler->machine->cpus[i].l3 == row->id)
            busy_ns += (double)counted_busy_ns(sampler, sampler->machine->cpus[i].id, MODE_BOTH);
    return busy_ns;
}

/* Gathers evidence against the silent vital events. Returns whether this row alone proves one dead. */
static bool examine(struct sampler *sampler, const struct frame *frame, const struct row *row, struct bits silent)
{
    bool proven = false;
    BITS_EACH (event, silent) {
        struct sighting seen = sight(row, &frame->plan->kinds[row->kind], event);
        double busy_ns = seen.coverage > 0 ? busy_ns_of(sampler, row) : 0;
        sampler->vitality[row->kind].busy_ns[event] += busy_ns * seen.coverage;
        double surely_seen_ns = busy_ns - (1 - seen.coverage) * (double)frame->duration_ns;
        bool whole_cpu = row->type == ROW_CPU && !row->follows_tasks;
        /* In one mode alone a loop may run without a load, but not without a cycle. */
        proven |= whole_cpu && (seen.pace > 0 ? sampler->method.mode == MODE_BOTH && seen.pace > MANY_CYCLES
                                              : surely_seen_ns > STOPPED_COUNTING_NS);
    }
    return proven;
}

static void mark_row(struct row *row, const struct kind_plan *plan, const struct profile *profile, struct bits alive)
{
    for (int i = 0; i < plan->group_count; i++) {
        for (int member = 0; member < plan->groups[i].event_count; member++) {
            int event = plan->groups[i].events[member];
            if (row->readings[i].status == STATUS_OK && profile->events[event].domain != DOMAIN_SOFTWARE &&
                !bits_has(alive, event))
                row->readings[i].dead |= (uint16_t)(1U << member);
        }
    }
}

static bool has_stillborn(const struct vitality *vitality, struct bits vital, const struct profile *profile,
                          bool shared)
{
    BITS_EACH (event, bits_minus(vital, vitality->has_counted))
        if (vitality->busy_ns[event] > NEVER_COUNTED_NS && (shared || profile->events[event].domain != DOMAIN_SHARED))
            return true;
    return false;
}

static void mark_kind(struct sampler *sampler, struct frame *frame, int kind)
{
    const struct profile *profile = sampler->catalog->profiles[kind];
    const struct kind_plan *plan = &frame->plan->kinds[kind];
    struct vitality *vitality = &sampler->vitality[kind];
    struct bits vital = vital_events(profile);
    for (struct row *row = frame->rows; row < frame->rows + frame->row_count; row++) {
        if (row->kind != kind || row->status != STATUS_OK)
            continue;
        struct bits counting = counting_events(row, plan);
        vitality->has_counted = bits_union(vitality->has_counted, counting);
        if (examine(sampler, frame, row, bits_minus(vital, counting)))
            mark_row(row, plan, profile, counting);
    }
    /* What has never counted on a busy CPU says nothing of a quiet one either. */
    for (struct row *row = frame->rows; row < frame->rows + frame->row_count; row++)
        if (row->kind == kind && has_stillborn(vitality, vital, profile, row->type == ROW_CACHE))
            mark_row(row, plan, profile, vitality->has_counted);
}

void mark_dead(struct sampler *sampler, struct frame *frame)
{
    for (int kind = 0; sampler->source->origin != ORIGIN_SIMULATED && kind < sampler->catalog->kind_count; kind++)
        mark_kind(sampler, frame, kind);
}
