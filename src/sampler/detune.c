/* --mux kernel: the kernel's turns are all alike, so a round of them can fall in step with periodic work, and then
 * each group keeps seeing the same part of the period. That shows as groups that disagree on the CPU's IPC. The cure
 * is a round one or two turns longer, which spare copies of groups give. Random turns would be worse: they trade a
 * large error at a few periods for a middling one at all of them. */
#include <math.h>

#include "state.h"

/* With fewer turns than this gives, groups disagree whatever the rhythm. */
#define LEAST_RUNNING_NS (32 * NS_PER_MS)

static const double TOLERATED = 0.0075;
static const double WORTH_A_SPARE = 0.7; /* it takes time from the others, so it must cut the discord to this */
static const double FADING = 0.99;       /* per tick, so that the other rhythms are tried again in time */

/* The mean relative distance of the groups' IPCs from the CPU's; negative if that cannot be told. */
static double discord_of(const struct row *row, const struct kind_plan *plan, int instructions)
{
    double work[MAX_GROUPS], pace[MAX_GROUPS], all_work = 0, all_pace = 0;
    int count = 0;
    for (int i = 0; i < plan->group_count; i++) {
        const struct group *group = &plan->groups[i];
        const struct reading *reading = &row->readings[i];
        int witness = group_index_of(group, instructions);
        if (witness < 0 || group->pace == NO_PACE || reading->status != STATUS_OK)
            continue;
        work[count] = (double)row->counts[group->first_slot + witness];
        pace[count] = (double)row->counts[group->first_slot + group->pace];
        /* Only a CPU that is busy for a good part of the time has a rhythm worth the calls. */
        if (reading->running_ns < (uint64_t)LEAST_RUNNING_NS || pace[count] < (double)reading->running_ns / 4)
            return -1;
        all_work += work[count];
        all_pace += pace[count++];
    }
    double sum = 0;
    for (int i = 0; i < count && all_work > 0; i++)
        sum += fabs(work[i] / pace[i] * all_pace / all_work - 1);
    return count > 1 ? sum / count : -1;
}

static int round_length(const struct kind_plan *plan)
{
    int turns = 0;
    for (int i = 0; i < plan->group_count; i++)
        turns += plan->groups[i].domain == DOMAIN_CORE;
    return turns;
}

/* People choose round numbers for periods, and such a length goes into many of them. */
static bool divides_a_power_of_ten(int length)
{
    return length > 0 && 1000000 % length == 0;
}

/* A tick in a bad rhythm is a wrong tick, so the likelier length is tried first, and the other only if need be. */
static int best_spare_count(const double *discord, int turns)
{
    int first = divides_a_power_of_ten(turns + 1) && !divides_a_power_of_ten(turns + 2) ? 2 : 1, best = 0;
    for (int tried = 0, count = first; tried < MAX_SPARES; tried++, count = count % MAX_SPARES + 1)
        if (discord[best] > TOLERATED && discord[count] < WORTH_A_SPARE * discord[best])
            best = count;
    return best;
}

static void choose_rhythm(struct rhythm *rhythm, double discord, int turns)
{
    double own = rhythm->settled ? (rhythm->discord[rhythm->wanted] + discord) / 2 : discord;
    for (int count = 0; count <= MAX_SPARES; count++)
        rhythm->discord[count] = count == rhythm->wanted ? own : rhythm->discord[count] * FADING;
    int wanted = best_spare_count(rhythm->discord, turns);
    rhythm->settled = wanted == rhythm->wanted;
    rhythm->wanted = wanted;
}

static void close_spare(struct sampler *sampler, struct spare *spare)
{
    if (spare->handle)
        sampler->source->ops->close(sampler->source, spare->handle);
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
    if (sampler->method.mux != MUX_KERNEL || station->target.type != TARGET_CPU || sampler->source->follows_tasks)
        return;
    struct rhythm *rhythm = &station->rhythm;
    for (struct spare *spare = rhythm->spares; spare < rhythm->spares + MAX_SPARES; spare++)
        if (spare->started)
            add_spare_counts(sampler, spare, row);
    const struct kind_plan *plan = &sampler->plan->kinds[row->kind];
    double discord = discord_of(row, plan, profile_plain_event(sampler->catalog->profiles[row->kind], "instructions"));
    if (discord >= 0 && sampler->may_add_spares) {
        choose_rhythm(rhythm, discord, round_length(plan));
    } else {
        rhythm->wanted = 0;
        rhythm->settled = false;
    }
}

/* The largest group that has no copy yet, which is the least likely to share a turn with another; or -1. */
static int group_to_copy(const struct kind_plan *plan, const struct rhythm *rhythm)
{
    int largest = -1;
    for (int i = 0; i < plan->group_count; i++) {
        bool eligible = plan->groups[i].domain == DOMAIN_CORE;
        for (const struct spare *spare = rhythm->spares; spare < rhythm->spares + MAX_SPARES; spare++)
            eligible &= !spare->handle || spare->group != i;
        if (eligible && (largest < 0 || plan->groups[i].event_count > plan->groups[largest].event_count))
            largest = i;
    }
    return largest;
}

static void switch_spare(struct sampler *sampler, struct station *station, struct spare *spare, bool on)
{
    const struct source_ops *ops = sampler->source->ops;
    struct open_failure ignored;
    if (on && !spare->handle) {
        spare->group = group_to_copy(&sampler->plan->kinds[station->target.kind], &station->rhythm);
        spare->handle = spare->group < 0 ? NULL : station_open_group(sampler, station, spare->group, &ignored);
    }
    if (!spare->handle || spare->started == on)
        return;
    spare->started = on;
    if ((on ? ops->start : ops->stop)(sampler->source, spare->handle))
        close_spare(sampler, spare);
}

void spares_start(struct sampler *sampler, struct station *station, int count)
{
    for (int i = 0; i < MAX_SPARES; i++)
        switch_spare(sampler, station, &station->rhythm.spares[i], i < count);
}

void spares_close(struct sampler *sampler, struct station *station)
{
    for (int i = 0; i < MAX_SPARES; i++)
        close_spare(sampler, &station->rhythm.spares[i]);
    station->rhythm = (struct rhythm){0};
}
