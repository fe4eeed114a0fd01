/* The rules of arch/x86/events/{intel,amd}/uncore.c and msr.c. */
#include <errno.h>
#include <stddef.h>

#include "shim.h"

bool is_uncore_type(unsigned type)
{
    for (const struct box *b = rig.boxes; b < rig.boxes + rig.nboxes; b++)
        if (b->type == type)
            return true;
    return false;
}

struct box *box_for(unsigned type, const struct cpu *asked)
{
    for (struct box *b = rig.boxes; b < rig.boxes + rig.nboxes; b++)
        if (b->type == type && share(b->shared, &b->context, asked))
            return b;
    return NULL;
}

int first_online(const struct box *b)
{
    int cpu = 0;
    while (!online(&rig.cpus[cpu]) || !share(b->shared, &rig.cpus[cpu], &b->context))
        cpu++;
    return cpu;
}

/* Both drivers migrate the events of a CPU that goes offline to another of the socket or L3. So the events die only
 * when the last of those CPUs goes before any has come back. */
void find_when_abandoned(struct box *b)
{
    int64_t last_gone = 0, first_back = INT64_MAX;
    for (const struct cpu *c = rig.cpus; c < rig.cpus + rig.ncpus; c++)
        if (c->present && share(b->shared, c, &b->context)) {
            last_gone = *c->due[UNPLUG] > last_gone ? *c->due[UNPLUG] : last_gone;
            first_back = *c->back < first_back ? *c->back : first_back;
        }
    b->abandoned = last_gone < first_back ? last_gone : INT64_MAX;
}

/* These PMUs have PERF_PMU_CAP_NO_EXCLUDE. */
static bool excludes(const struct perf_event_attr *a)
{
    return a->exclude_user || a->exclude_kernel || a->exclude_hv || a->exclude_idle || a->exclude_guest ||
           a->exclude_host;
}

/* A programmable counter takes any code, but a free-running counter either exists or does not. */
int identify_uncore(struct event *e, bool for_task)
{
    const struct perf_event_attr *a = &e->attr;
    const struct box *b = e->context->box;
    if (b->open_errno)
        return b->open_errno;
    if (for_task || excludes(a))
        return EINVAL;
    if (a->sample_period)
        return b->sampling_errno;
    e->kind = find_kind(-1, a->type, a->config & b->config_mask, 0);
    if (!e->kind && !b->counters)
        return EINVAL;
    if (!e->kind)
        note("unmodelled type=%u config=%#llx\n", a->type, a->config);
    return 0;
}

/* The msr PMU is scheduled as software is: it needs no counter, follows tasks, and may join a core's group. */
int identify_msr(struct event *e)
{
    e->kind = find_kind(-1, e->attr.type, e->attr.config, 0);
    return !e->kind || e->attr.sample_period || excludes(&e->attr) ? EINVAL : 0;
}
