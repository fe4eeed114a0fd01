/* --mux kernel: the kernel's turns are all alike, so a round of them can fall in step with periodic work, and then
 * each group keeps seeing the same part of the period. That shows as groups that disagree on the CPU's IPC. The cure
 * is a round one turn longer, which a spare copy of a group gives. Random turns would be worse: they trade a large
 * error at a few periods for a middling one at all of them. */
#include <math.h>

#include "state.h"

/* With fewer turns than this gives, groups disagree whatever the rhythm. */
#define LEAST_RUNNING_NS (32 * NS_PER_MS)

static const double TOLERATED = 0.015;
static const double WORTH_A_SPARE = 0.7; /* it takes time from the others, so it must cut the discord to this */
static const double FADING = 0.98;       /* per tick, so that the other rhythm is tried again in time */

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

static void choose_rhythm(struct spare *spare, double discord)
{
    spare->discord[!spare->wanted] *= FADING;
    double *own = &spare->discord[spare->wanted];
    *own = spare->settled ? (*own + discord) / 2 : discord;
    bool wanted = spare->discord[false] > TOLERATED && spare->discord[true] < WORTH_A_SPARE * spare->discord[false];
    spare->settled = wanted == spare->wanted;
    spare->wanted = wanted;
}

static void add_spare_counts(struct sampler *sampler, struct station *station, struct row *row)
{
    struct spare *spare = &station->spare;
    const struct group *group = &sampler->plan->kinds[row->kind].groups[spare->group];
    struct totals now;
    uint64_t counts[MAX_GROUP_EVENTS];
    if (sampler->source->ops->read(sampler->source, spare->handle, &now)) {
        spare_close(sampler, station);
        return;
    }
    if (totals_difference(&now, &spare->last, group->event_count, counts)) {
        row->readings[spare->group].running_ns += now.running_ns - spare->last.running_ns;
        for (int i = 0; i < group->event_count; i++)
            row->counts[group->first_slot + i] += counts[i];
    }
    spare->last = now;
}

void spare_read(struct sampler *sampler, struct station *station, struct row *row)
{
    if (sampler->method.mux != MUX_KERNEL || station->target.type != TARGET_CPU || sampler->source->follows_tasks)
        return;
    if (station->spare.started)
        add_spare_counts(sampler, station, row);
    int instructions = profile_plain_event(sampler->catalog->profiles[row->kind], "instructions");
    double discord = discord_of(row, &sampler->plan->kinds[row->kind], instructions);
    if (discord >= 0)
        choose_rhythm(&station->spare, discord);
    else
        station->spare.wanted = station->spare.settled = false;
}

/* A copy of the largest group, which is the least likely to share a turn with another. */
static void open_spare(struct sampler *sampler, struct station *station)
{
    const struct kind_plan *plan = &sampler->plan->kinds[station->target.kind];
    const struct group *largest = NULL;
    for (const struct group *group = plan->groups; group < plan->groups + plan->group_count; group++)
        if (group->domain == DOMAIN_CORE && (!largest || group->event_count > largest->event_count))
            largest = group;
    if (!largest)
        return;
    struct open_failure failure;
    station->spare.group = (int)(largest - plan->groups);
    station->spare.handle = station_open_group(sampler, station, station->spare.group, &failure);
}

void spare_switch(struct sampler *sampler, struct station *station, bool on)
{
    struct spare *spare = &station->spare;
    const struct source_ops *ops = sampler->source->ops;
    if (on && !spare->handle)
        open_spare(sampler, station);
    if (!spare->handle || spare->started == on)
        return;
    spare->started = on;
    if ((on ? ops->start : ops->stop)(sampler->source, spare->handle))
        spare_close(sampler, station);
}

void spare_close(struct sampler *sampler, struct station *station)
{
    if (station->spare.handle)
        sampler->source->ops->close(sampler->source, station->spare.handle);
    station->spare = (struct spare){0};
}
