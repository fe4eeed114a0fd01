/* The source on a Unix whose counters we cannot read. It opens nothing, so no other operation is ever called. */
#include "misstop/source.h"

#include <errno.h>
#include <stdlib.h>

#include "misstop/alloc.h"
#include "misstop/tasks.h"

static counters *refuse(struct source *source, const struct target *target, const struct event *const *events,
                        int count, struct open_failure *failure)
{
    (void)source, (void)target, (void)events, (void)count;
    *failure = (struct open_failure){.fault = FAULT_OTHER, .error = ENOSYS};
    return NULL;
}

static void destroy(struct source *source)
{
    machine_release(source->machine);
    free(source);
}

struct source *source_open_native(struct machine *machine, enum mode mode, struct error *error)
{
    (void)error;
    static const struct source_ops ops = {.open = refuse, .destroy = destroy};
    struct source *source = xcalloc(1, sizeof *source);
    *source = (struct source){.ops = &ops, .name = "none", .mode = mode, .machine = machine_hold(machine)};
    return source;
}

struct source *source_open_tasks(struct machine *machine, enum mode mode, const struct task_choice *choice,
                                 struct error *error)
{
    (void)machine, (void)mode;
    const char *asked = choice->cgroup ? "--cgroup" : choice->command ? "a command" : "--pid";
    error_set(error, EXIT_UNCOUNTABLE, "%s can be used only on Linux; here, use --demo or --replay FILE", asked);
    return NULL;
}

void tasks_command_began(struct source *source)
{
    (void)source;
}

bool tasks_remain(const struct source *source)
{
    (void)source;
    return false;
}
