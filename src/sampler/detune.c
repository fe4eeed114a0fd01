/* --mux kernel: the kernel's turns are all alike, so a round of them can fall in step with periodic work, and then
 * each group keeps seeing the same part of the period. That shows as groups that disagree on the CPU's IPC. The cure
 * is a round one or two turns longer, which spare copies of groups give. Random turns would be worse: they trade a
 * large error at a few periods for a middling one at all of them. */
#include <math.h>

#include "state.h"

/* With fewer turns than this gives, groups disagree whatever the rhythm. */
#define LEAST_RUNNING_NS (32 * NS_PER_MS)

/* What the groups that count both a CPU's pace and its instructions saw of them in one tick. */
struct witnesses {
    double work[MAX_GROUPS], pace[MAX_GROUPS];
    int count;
    bool idle, brief;
};

/* The member of a group that counts instructions beside its pace; or -1. */
static int witness_in(const struct group *group, int instructions)
{
    return group->pace == NO_PACE ? -1 : group_index_of(group, instructions);
}

static int instructions_of(const struct sampler *sampler, int kind)
{
    return profile_plain_event(sampler->catalog->profiles[kind], "instructions");
}

/* The turns in a round; 0 if the kernel does not give them, or resonance could not be noticed. */
static int turns_to_watch(const struct sampler *sampler, const struct target *target)
{
    if (sampler->method.mux != MUX_KERNEL || target->type != TARGET_CPU || sampler->source->follows_tasks)
        return 0;
    const struct kind_plan *plan = &sampler->plan->kinds[target->kind];
    int witnesses = 0, instructions = instructions_of(sampler, target->kind);
    for (int i = 0; i < plan->group_count; i++)
        witnesses += witness_in(&plan->groups[i], instructions) >= 0;
    return witnesses > 1 ? plan_groups_in(plan, DOMAIN_CORE) : 0;
}

void spares_begin(const struct sampler *sampler, struct station *station)
{
    station->rhythm = rhythm_begin(turns_to_watch(sampler, &station->target));
}

static void hear(struct witnesses *heard, const struct row *row, const struct kind_plan *plan, int instructions)
{
    for (int i = 0; i < plan->group_count; i++) {
        const struct group *group = &plan->groups[i];
        const struct reading *reading = &row->readings[i];
        int witness = witness_in(group, instructions);
        if (witness < 0 || reading->status != STATUS_OK)
            continue;
        double pace = (double)row->counts[group->first_slot + group->pace];
        heard->idle |= pace < (double)reading->running_ns / 4;
        heard->brief |= reading->running_ns < (uint64_t)LEAST_RUNNING_NS;
        heard->work[heard->count] = (double)row->counts[group->first_slot + witness];
        heard->pace[heard->count++] = pace;
    }
}

/* The mean relative distance of the groups' IPCs from the CPU's. */
static double discord_of(const struct witnesses *heard)
{
    double all_work = 0, all_pace = 0, sum = 0;
    for (int i = 0; i < heard->count; i++) {
        all_work += heard->work[i];
        all_pace += heard->pace[i];
    }
    for (int i = 0; i < heard->count && all_work > 0; i++)
        sum += fabs(heard->work[i] / heard->pace[i] * all_pace / all_work - 1);
    return sum / heard->count;
}

static void close_spare(struct sampler *sampler, struct spare *spare)
{
    if (spare->handle)
        sampler->source->ops->close(sampler->source, spare->handle);
    sampler->spares_descriptors -= spare->descriptors;
    *spare = (struct spare){0};
}

static void add_spare_counts(struct sampler *sampler, struct spare *spare, struct row *row)
{
    const struct group *group = &sampler->plan->kinds[row->kind].groups[spare->group];
    struct totals now;
    uint64_t counts[MAX_GROUP_EVENTS];
    if (sampler->source->ops->read(sampler->source, spare->handle, &now)) {
        close_spare(sampler, spare);
        return;
    }
    if (totals_difference(&now, &spare->last, group->event_count, counts)) {
        row->readings[spare->group].running_ns += now.running_ns - spare->last.running_ns;
        for (int i = 0; i < group->event_count; i++)
            row->counts[group->first_slot + i] += counts[i];
    }
    spare->last = now;
}

void spares_read(struct sampler *sampler, struct station *station, struct row *row)
{
    if (!station->rhythm.turns)
        return;
    for (struct spare *spare = station->spares; spare < station->spares + MAX_SPARES; spare++)
        if (spare->started)
            add_spare_counts(sampler, spare, row);
    struct witnesses heard = {.count = 0};
    hear(&heard, row, &sampler->plan->kinds[row->kind], instructions_of(sampler, row->kind));
    if (heard.idle)
        rhythm_rest(&station->rhythm);
    else if (!heard.brief && heard.count > 1)
        rhythm_learn(&station->rhythm, discord_of(&heard));
}

/* The largest group that has no copy yet, which is the least likely to share a turn with another; or -1. */
static int group_to_copy(const struct kind_plan *plan, const struct spare *spares)
{
    int largest = -1;
    for (int i = 0; i < plan->group_count; i++) {
        bool eligible = plan->groups[i].domain == DOMAIN_CORE;
        for (const struct spare *spare = spares; spare < spares + MAX_SPARES; spare++)
            eligible &= !spare->handle || spare->group != i;
        if (eligible && (largest < 0 || plan->groups[i].event_count > plan->groups[largest].event_count))
            largest = i;
    }
    return largest;
}

/* Spares must not take the descriptors that files, and CPUs that come back, will need. */
static bool has_descriptors(struct sampler *sampler, int count)
{
    bool enough = sampler->spares_descriptors + count <= sampler->free_descriptors;
    if (!enough && !sampler->spares_refused)
        text_add(&sampler->notices, "too few file descriptors to keep the groups' turns out of step with periodic "
                                    "work, so rates may be off; raise 'ulimit -Hn', or count less\n");
    sampler->spares_refused |= !enough;
    return enough;
}

static void open_spare(struct sampler *sampler, struct station *station, struct spare *spare)
{
    const struct kind_plan *plan = &sampler->plan->kinds[station->target.kind];
    struct open_failure ignored;
    spare->group = group_to_copy(plan, station->spares);
    if (spare->group < 0 || !has_descriptors(sampler, plan->groups[spare->group].event_count))
        return;
    spare->handle = station_open_group(sampler, station, spare->group, &ignored);
    spare->descriptors = spare->handle ? plan->groups[spare->group].event_count : 0;
    sampler->spares_descriptors += spare->descriptors;
}

static void switch_spare(struct sampler *sampler, struct station *station, struct spare *spare, bool on)
{
    const struct source_ops *ops = sampler->source->ops;
    if (on && !spare->handle)
        open_spare(sampler, station, spare);
    if (!spare->handle || spare->started == on)
        return;
    spare->started = on;
    if ((on ? ops->start : ops->stop)(sampler->source, spare->handle))
        close_spare(sampler, spare);
}

void spares_start(struct sampler *sampler, struct station *station, int count)
{
    for (int i = 0; i < MAX_SPARES; i++)
        switch_spare(sampler, station, &station->spares[i], i < count);
}

void spares_close(struct sampler *sampler, struct station *station)
{
    for (int i = 0; i < MAX_SPARES; i++)
        close_spare(sampler, &station->spares[i]);
    station->rhythm = rhythm_begin(0);
}
