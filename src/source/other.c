/* The source on a Unix whose counters we cannot read. It opens nothing, so no other operation is ever called. */
#include "misstop/source.h"

#include <errno.h>
#include <stdlib.h>

#include "misstop/alloc.h"
#include "misstop/tasks.h"

const char tasks_instead[] = "here, use --demo or --replay FILE";

static counters *refuse(struct source *source, const struct target_spec *target, const struct event *const *events,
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

struct source *source_open_native(struct machine *machine, enum mode mode)
{
    static const struct source_ops ops = {.open = refuse, .destroy = destroy};
    struct source *source = xcalloc(1, sizeof *source);
    *source = (struct source){.ops = &ops, .name = "none", .mode = mode, .machine = machine_hold(machine)};
    return source;
}
