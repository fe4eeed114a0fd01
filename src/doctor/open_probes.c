/* Opens single events, to learn what the system refuses. */
#include "examine.h"

/* The event for page faults or cycles, or else any software or hardware event of a CPU. NULL if there is none. */
static const struct event *sample_event(const struct profile *profile, bool software)
{
    int preferred = profile_plain_event(profile, software ? "page_faults" : "cycles");
    if (preferred >= 0 && !profile->events[preferred].absent)
        return &profile->events[preferred];
    for (int i = 0; i < profile->event_count; i++)
        if (profile->events[i].owner == OWNER_CPU && profile->events[i].software == software &&
            !profile->events[i].absent)
            return &profile->events[i];
    return NULL;
}

static struct attempt attempt(struct source *source, const struct catalog *catalog, const struct target_spec *target,
                              bool software)
{
    const struct event *event = sample_event(catalog->profiles[target->kind], software);
    struct open_failure failure = {0};
    counters *group = event ? source->ops->open(source, target, &event, 1, &failure) : NULL;
    if (!group)
        return (struct attempt){.failure = failure};
    source->ops->close(source, group);
    return (struct attempt){.opened = true};
}

/* The source's first task, or else the first CPU that is not isolated. A CPU that is offline has no kind. */
static struct target_spec first_target(struct source *source)
{
    const struct target_spec *tasks = NULL;
    if (source->ops->tasks && source->ops->tasks(source, &tasks) > 0)
        return tasks[0];
    const struct machine *machine = source->machine;
    for (const struct cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++)
        if (!cpu->isolated && cpu->kind != NOWHERE)
            return (struct target_spec){.owner = OWNER_CPU, .kind = cpu->kind, .cpu = cpu->id};
    return (struct target_spec){.owner = OWNER_CPU};
}

struct open_probes open_probes_run(struct source *source, const struct catalog *catalog)
{
    struct open_probes probes = {.source = source};
    struct target_spec target = first_target(source), self = {.owner = OWNER_TASK, .self = true, .kind = target.kind};
    probes.cpu_software = attempt(source, catalog, &target, true);
    probes.cpu_hardware = attempt(source, catalog, &target, false);

    struct source *user_mode =
        source->origin == ORIGIN_MEASURED ? source_open_native(source->machine, MODE_USER) : source;
    probes.self_software = attempt(user_mode, catalog, &self, true);
    probes.self_hardware = attempt(user_mode, catalog, &self, false);
    if (user_mode != source)
        user_mode->ops->destroy(user_mode);
    return probes;
}
