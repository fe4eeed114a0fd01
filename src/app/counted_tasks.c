/* Opens the source for -p, -G or a command, and prints a command's summary when it has ended. */
#include "misstop/simulator.h"
#include "misstop/sink.h"
#include "misstop/tasks.h"
#include "run.h"

/* This name is recorded and exported, so it leaves out a command's arguments, which can hold secrets. */
static void name_what_is_counted(struct text *counted_name, const struct options *options)
{
    if (options->cgroup)
        text_add(counted_name, "cgroup %s", options->cgroup);
    for (int i = 0; i < options->pid_count; i++)
        text_add(counted_name, "%s%d", i ? "," : "pid ", options->pids[i]);
    if (options->command) {
        const char *slash = strrchr(options->command[0], '/');
        text_add(counted_name, "%s", slash ? slash + 1 : options->command[0]);
    }
    if (options->has_cpus) {
        text_add(counted_name, ", on CPUs ");
        cpulist_format(&options->cpus, counted_name);
    }
}

static enum task_rows choose_rows(struct options *options)
{
    struct settings *settings = &options->settings;
    bool per_cpu = options->cgroup || options->has_cpus;
    if (!settings->has_scope)
        settings->scope = options->simulate ? SCOPE_THREAD : per_cpu ? SCOPE_CPU : SCOPE_PROCESS;
    settings->has_scope = true;
    return per_cpu || settings->scope < SCOPE_ALL ? ROWS_OF_CPUS
           : settings->scope == SCOPE_THREAD      ? ROWS_OF_THREADS
                                                  : ROWS_OF_PROCESSES;
}

static enum child_output choose_output(const struct run *run)
{
    const struct options *options = run->options;
    bool table = sink_is_standard(options->output);
    if (run->on_screen)
        return CHILD_KEPT;
    return is_standard_stream(options->record) || (table && !options->format->for_people) ? CHILD_TO_STDERR
                                                                                          : CHILD_SHARES;
}

static bool fork_command(struct run *run, char *const *arguments, struct error *error)
{
    run->has_child = true;
    bool forked = child_fork(&run->child, arguments, choose_output(run), error);
    run->child.name = run->options->command[0]; /* not the simulator's */
    return forked;
}

static struct source *open_simulator(struct run *run, const struct machine *machine, struct error *error)
{
    struct source *source = source_open_simulator(machine, run->options->command, error);
    if (source && !fork_command(run, simulator_command(source), error)) {
        source->ops->destroy(source);
        return NULL;
    }
    if (source)
        simulator_attach(source, run->child.pid);
    return source;
}

static struct source *open_counters(struct run *run, struct machine *machine, enum task_rows rows, struct error *error)
{
    const struct options *options = run->options;
    if (options->command && !fork_command(run, options->command, error))
        return NULL;
    int pid = run->child.pid;
    struct task_choice choice = {options->pids, options->pid_count, false, options->cgroup, rows};
    if (options->command)
        choice = (struct task_choice){&pid, 1, true, NULL, rows};
    return source_open_tasks(machine, options->mode, &choice, error);
}

bool run_open_tasks(struct run *run, struct error *error)
{
    enum task_rows rows = choose_rows(run->options);
    name_what_is_counted(&run->counted_name, run->options);
    struct machine *machine = machine_discover(error);
    if (machine)
        run->session.source =
            run->options->simulate ? open_simulator(run, machine, error) : open_counters(run, machine, rows, error);
    machine_release(machine);
    return run->session.source;
}

void run_announce_tasks(const struct run *run)
{
    const struct options *options = run->options;
    const struct source *source = run->session.source;
    if (source->origin == ORIGIN_MEASURED && source->mode != options->mode)
        report("counting user mode only: the kernel's share needs root, or kernel.perf_event_paranoid at 1 or less");
    if (run->has_child && choose_output(run) == CHILD_TO_STDERR)
        report("the command's standard output goes to standard error, to keep it out of the data; -o FILE avoids that");
}

int run_conclude_command(struct run *run, int status)
{
    int own = child_reap(&run->child);
    const char *remarks = run->session.source && run->options->simulate ? simulator_remarks(run->session.source) : NULL;
    struct text text = {0};
    if (summary_finish(&run->summary)) {
        if (remarks)
            report("%s", remarks);
        summary_describe(&run->summary, run->options->command, run->baseline, &text);
        /* On the screen, sampling is on for only some of the run. */
        if (run->options->simulate || !run->on_screen)
            summary_describe_code(&run->summary, run->selection.sort, run->baseline, &text);
        report("%s", text_trim(text.data));
    }
    text_free(&text);
    summary_free(&run->summary);
    return status == EXIT_DONE ? own : status;
}
