/* Which tasks -p, -G and a command stand for. */
#include "task_counters.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "misstop/alloc.h"
#include "misstop/frame.h"

bool follow_is_alive(const struct followed_process *process, struct task_stat *stat)
{
    /* Reading also fails for want of a descriptor. */
    if (!procfs_stat(process->pid, process->pid, stat))
        return kill(process->pid, 0) == 0 || errno == EPERM;
    return stat->birth == process->birth && (!stat->exited || stat->thread_count > 1);
}

static void add_targets(struct follow *follow, int pid, int tid, const char *name, unsigned reuses)
{
    for (int kind = 0; kind < follow->source.machine->kind_count; kind++) {
        follow->targets = xgrow(follow->targets, follow->target_count, sizeof *follow->targets);
        struct target *target = &follow->targets[follow->target_count++];
        *target = (struct target){.type = TARGET_TASK,
                                  .kind = kind,
                                  .cpu = NOWHERE,
                                  .tid = tid,
                                  .pid = pid,
                                  .reuses = reuses,
                                  .from_open = true};
        text_copy(target->name, sizeof target->name, name);
    }
}

static void add_threads(struct follow *follow, int process)
{
    int pid = follow->processes[process].pid;
    unsigned takeovers = task_tree_state(follow->tree, process).takeovers;
    struct ids tids = {0};
    struct task_stat stat;
    procfs_add_threads(pid, &tids);
    for (int i = 0; i < tids.count; i++)
        if (procfs_stat(pid, tids.items[i], &stat) && !stat.exited)
            add_targets(follow, pid, tids.items[i], stat.name, tids.items[i] == pid ? takeovers : 0);
    free(tids.items);
}

/* The target that counts the processes whole, for the work that is in no thread's row. */
static void add_whole(struct follow *follow)
{
    struct task_stat stat = {0};
    bool single = follow->process_count == 1;
    if (single)
        follow_is_alive(follow->processes, &stat);
    add_targets(follow, single ? follow->processes->pid : UNATTRIBUTED, UNATTRIBUTED, stat.name, 0);
    for (int i = 0; i < follow->process_count; i++) {
        follow->processes[i].earlier_changes = follow->processes[i].changes;
        follow->processes[i].changes = task_tree_state(follow->tree, i).changes;
    }
}

static int list_tasks(struct source *source, const struct target **targets)
{
    struct follow *follow = (struct follow *)source;
    follow->target_count = 0;
    if (follow->rows == ROWS_OF_THREADS)
        add_whole(follow);
    for (const struct followed_process *process = follow->processes;
         process < follow->processes + follow->process_count; process++) {
        struct task_stat stat = {0};
        bool alive = follow_is_alive(process, &stat);
        if (alive && follow->rows == ROWS_OF_THREADS)
            add_threads(follow, (int)(process - follow->processes));
        else if (alive || follow->command) /* which is not reaped while we count, so it still has its name */
            add_targets(follow, process->pid, process->pid, stat.name, 0);
    }
    *targets = follow->targets;
    return follow->target_count;
}

static bool had_unlisted_tasks(struct source *source)
{
    const struct follow *follow = (struct follow *)source;
    for (int i = 0; i < follow->process_count; i++) {
        struct root_state state = task_tree_state(follow->tree, i);
        if (state.partial || !state.complete || state.descendants ||
            state.changes != follow->processes[i].earlier_changes)
            return true;
    }
    return false;
}

static void destroy(struct source *source)
{
    struct follow *follow = (struct follow *)source;
    if (follow->cgroup_fd >= 0)
        close(follow->cgroup_fd);
    task_tree_free(follow->tree);
    machine_release(source->machine);
    free(follow->processes);
    free(follow->targets);
    free(follow);
}

/* Returns 0 or an errno. */
static int try_counting(int pid, enum mode mode)
{
    struct perf_event_attr attr = perf_software_attr(PERF_COUNT_SW_PAGE_FAULTS, mode);
    attr.disabled = 1;
    int fd = perf_open_one(&attr, &(struct perf_place){.pid = pid, .cpu = -1}, -1);
    if (fd >= 0)
        close(fd);
    return fd < 0 ? -fd : 0;
}

static bool add_process(struct follow *follow, int pid, struct error *error)
{
    struct task_stat stat;
    int owner = procfs_process_of(pid);
    if (owner > 0 && owner != pid)
        return FAIL(error, EXIT_USAGE, "--pid: %d is a thread of process %d; give that, with --by thread", pid, owner);
    if (!procfs_stat(pid, pid, &stat) || (stat.exited && stat.thread_count <= 1))
        return FAIL(error, EXIT_USAGE, "--pid: there is no running process %d; 'pgrep NAME' finds one", pid);
    if (!follow->command && try_counting(pid, MODE_USER) == EACCES && !try_counting(0, MODE_USER))
        return FAIL(error, EXIT_UNCOUNTABLE,
                    "process %d belongs to another user, or has privileges; count it with sudo", pid);
    follow->processes = xgrow(follow->processes, follow->process_count, sizeof *follow->processes);
    follow->processes[follow->process_count++] = (struct followed_process){.pid = pid, .birth = stat.birth};
    return true;
}

static bool choose_cgroup(struct follow *follow, const char *path, bool *is_root, struct error *error)
{
    follow->cgroup_fd = procfs_open_cgroup(path, is_root);
    return follow->cgroup_fd >= 0 ||
           FAIL(error, EXIT_USAGE,
                "--cgroup: cannot open the cgroup '%s': %s\n"
                "Give its path as /proc/PID/cgroup does, such as /system.slice/cron.service, or its folder.",
                path, strerror(-follow->cgroup_fd));
}

struct source *source_open_tasks(struct machine *machine, enum mode mode, const struct task_choice *choice,
                                 struct error *error)
{
    static const struct source_ops by_cpu = {follow_open, follow_start, follow_stop,
                                             follow_read, follow_close, .destroy = destroy};
    static const struct source_ops by_task = {
        follow_open,  follow_start, follow_stop,         follow_read,
        follow_close, destroy,      .tasks = list_tasks, .had_unlisted_tasks = had_unlisted_tasks};
    if (mode == MODE_BOTH && !choice->cgroup && try_counting(0, MODE_BOTH) == EACCES && !try_counting(0, MODE_USER))
        mode = MODE_USER;
    struct follow *follow = xcalloc(1, sizeof *follow);
    *follow = (struct follow){
        .rows = choice->rows, .command = choice->command, .awaits_exec = choice->command, .cgroup_fd = -1};
    follow->source = (struct source){.ops = choice->rows == ROWS_OF_CPUS ? &by_cpu : &by_task,
                                     .name = "perf_event",
                                     .mode = mode,
                                     .multiplexes = true,
                                     .follows_tasks = true,
                                     .one_descriptor_per_event = true,
                                     .machine = machine_hold(machine)};
    follow->processes = xcalloc(0, sizeof *follow->processes);
    follow->tree = task_tree_new(machine, choice->pid_count);
    bool is_root = false, ok = !choice->cgroup || choose_cgroup(follow, choice->cgroup, &is_root, error);
    for (int i = 0; ok && i < choice->pid_count; i++)
        ok = add_process(follow, choice->pids[i], error);
    if (ok && !is_root)
        return &follow->source;
    destroy(&follow->source);
    /* The root cgroup is the whole machine, and events on it have been seen to count with their clocks at 0. */
    return ok ? source_open_native(machine, mode, error) : NULL;
}

void tasks_command_began(struct source *source)
{
    ((struct follow *)source)->awaits_exec = false;
}

bool tasks_remain(const struct source *source)
{
    const struct follow *follow = (const struct follow *)source;
    struct task_stat stat;
    if (!source->follows_tasks)
        return true;
    for (int i = 0; i < follow->process_count; i++)
        if (follow_is_alive(&follow->processes[i], &stat))
            return true;
    return follow->cgroup_fd >= 0 && faccessat(follow->cgroup_fd, "cgroup.procs", F_OK, 0) == 0;
}
