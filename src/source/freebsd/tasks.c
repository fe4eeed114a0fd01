/* hwpmc can follow a process, but adds to its count only at a context switch. Each turn of the groups would lose what
 * a busy process had done since its last one. */
#include "misstop/tasks.h"

struct source *source_open_tasks(struct machine *machine, enum mode mode, const struct task_choice *choice,
                                 struct error *error)
{
    (void)machine, (void)mode;
    if (choice->cgroup)
        error_set(error, EXIT_UNCOUNTABLE, "--cgroup cannot be used on FreeBSD, which has no cgroups; leave it out");
    else
        error_set(error, EXIT_UNCOUNTABLE,
                  "%s cannot be used on FreeBSD, where only whole CPUs are counted; bind the program to some with "
                  "'cpuset -l LIST', and watch those with --cpu LIST",
                  choice->command ? "a command" : "--pid");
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
