/* Opens single events, to learn what the system refuses. */
#include <stdlib.h>

#include "examine.h"
#include "misstop/alloc.h"
#include "misstop/platform.h"

/* The quantity's event, or else any software or hardware event of a CPU. NULL if there is none. */
static const struct event *sample_event(const struct profile *profile, const char *quantity, bool software)
{
    int preferred = profile_plain_event(profile, quantity);
    if (preferred >= 0 && !profile->events[preferred].absent)
        return &profile->events[preferred];
    for (int i = 0; i < profile->event_count; i++)
        if (profile->events[i].owner == OWNER_CPU && profile->events[i].software == software &&
            !profile->events[i].absent)
            return &profile->events[i];
    return NULL;
}

static struct attempt attempt(struct source *source, const struct target_spec *target, const struct event *event)
{
    struct attempt result = {.tried = event != NULL};
    counters *group = event ? source->ops->open(source, target, &event, 1, &result.failure) : NULL;
    if (group)
        source->ops->close(source, group);
    result.opened = group != NULL;
    return result;
}

static void attempt_both(struct source *source, const struct catalog *catalog, const struct target_spec *target,
                         struct attempt *software, struct attempt *hardware)
{
    const struct profile *profile = catalog->profiles[target->kind];
    *software = attempt(source, target, sample_event(profile, "page_faults", true));
    *hardware = attempt(source, target, sample_event(profile, "cycles", false));
}

/* The first CPU that is online and not isolated. */
static struct target_spec first_cpu(struct source *source)
{
    const struct machine *machine = source->machine;
    struct cpu_state *states = xcalloc((size_t)machine->cpu_count, sizeof *states);
    if (source->ops->cpu_states)
        source->ops->cpu_states(source, machine, states);
    else
        platform_cpu_states(machine, states);
    struct target_spec target = {.owner = OWNER_CPU};
    for (int i = machine->cpu_count - 1; i >= 0; i--) {
        const struct cpu *cpu = &machine->cpus[i];
        if (states[i].online && !cpu->isolated && cpu->kind != NOWHERE)
            target = (struct target_spec){.owner = OWNER_CPU, .kind = cpu->kind, .cpu = cpu->id};
    }
    free(states);
    return target;
}

static struct target_spec first_target(struct source *source)
{
    const struct target_spec *tasks = NULL;
    return source->ops->tasks && source->ops->tasks(source, &tasks) > 0 ? tasks[0] : first_cpu(source);
}

struct open_probes open_probes_run(struct source *source, const struct catalog *catalog)
{
    struct open_probes probes = {.source = source};
    struct target_spec target = first_target(source);
    attempt_both(source, catalog, &target, &probes.cpu_software, &probes.cpu_hardware);

    struct error ignored = {0};
    struct source *user_mode =
        source->origin == ORIGIN_MEASURED ? source_open_native(source->machine, MODE_USER, &ignored) : NULL;
    struct target_spec self = {.owner = OWNER_TASK, .self = true, .kind = target.kind};
    attempt_both(user_mode ? user_mode : source, catalog, &self, &probes.self_software, &probes.self_hardware);
    if (user_mode)
        user_mode->ops->destroy(user_mode);
    return probes;
}
