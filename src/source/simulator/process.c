#include "process.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "misstop/alloc.h"
#include "misstop/file.h"

enum {
    MAX_LOG_BYTES = 16 << 20,
    FIRST_SPARE_TID = 5000001, /* above every system's own: for threads that came and went between two looks */
};

struct process *process_new(const struct valgrind *valgrind, int pid)
{
    struct process *process = xcalloc(1, sizeof *process);
    process->pid = pid;
    process->log_path = xformat("%s/taken.%d", valgrind->folder, pid);
    process->charged_at_ns = clock_now_ns();
    char *path = xformat("%s/" LOG_PREFIX "%d", valgrind->folder, pid);
    if (rename(path, process->log_path) != 0) {
        process_free(process);
        process = NULL;
    }
    free(path);
    return process;
}

void process_free(struct process *process)
{
    query_end(&process->query);
    unlink(process->log_path);
    free(process->log_path);
    slots_free(&process->charged);
    free(process);
}

void process_observe(struct process *process, struct text *text)
{
    struct text own = {0};
    if (!text)
        text = &own;
    if (file_read(process->log_path, MAX_LOG_BYTES, text) == 0)
        process->log = callgrind_read_log(text_string(text), process->pid);
    text_free(&own);

    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(process->pid, &clock) == 0 && clock_gettime(clock, &used) == 0)
        process->cpu_ns = used.tv_sec * NS_PER_S + used.tv_nsec;
}

static struct usage added(const struct slot *before, const struct slot *now)
{
    /* A program can tell callgrind to start again from zero. */
    bool restarted = false;
    for (int i = 0; i < COSTS; i++)
        restarted = restarted || now->costs[i] < before->costs[i];
    struct usage usage = {0};
    for (int i = 0; i < COSTS; i++)
        usage.costs[i] = now->costs[i] - (restarted ? 0 : before->costs[i]);
    return usage;
}

/* Whom to charge: the slot's thread, else the one that has just left it, else one that was never seen. */
static int owner(const struct process *process, int index, const struct slot *before, const struct slot *now)
{
    static atomic_int spare_tid = FIRST_SPARE_TID;
    if (now->tid || before->tid)
        return now->tid ? now->tid : before->tid;
    return index == 0 ? process->pid : spare_tid++;
}

static void charge_slot(struct process *process, int index, const struct slot *now, double ns_per_instruction,
                        struct ledger *ledger)
{
    struct slot *before = slots_at(&process->charged, index);
    struct usage usage = added(before, now);
    if (usage.costs[COST_IR] > 0) {
        struct target thread = {
            .type = TARGET_TASK, .pid = process->pid, .tid = owner(process, index, before, now), .ended = !now->tid};
        text_copy(thread.name, sizeof thread.name, process->log.name);
        usage.active_ns = 1 + (uint64_t)((double)usage.costs[COST_IR] * ns_per_instruction);
        ledger_charge(ledger, &thread, &usage);
    }
    if (before->tid && before->tid != now->tid)
        ledger_end(ledger, before->tid);
    *before = *now;
}

void process_charge(struct process *process, struct slots *totals, struct ledger *ledger)
{
    /* How much of a forked process's first totals is its parent's cannot be told, so it counts from them. */
    if (!process->log.from_exec && process->charged.count == 0)
        for (int i = 0; i < totals->count; i++)
            *slots_at(&process->charged, i) = totals->items[i];

    /* Valgrind runs one thread at a time, so they share the process's time by their instructions. */
    double instructions = 0;
    for (int i = 0; i < totals->count; i++)
        instructions += (double)added(slots_at(&process->charged, i), &totals->items[i]).costs[COST_IR];
    double active_ns = fmax(0, (double)(process->cpu_ns - process->charged_cpu_ns));
    process->charged_cpu_ns = process->cpu_ns;
    process->charged_at_ns = clock_now_ns();
    for (int i = 0; i < totals->count; i++)
        charge_slot(process, i, &totals->items[i], instructions > 0 ? active_ns / instructions : 0, ledger);
}

/* The rest of the file, with the costs of every function, can be huge. */
static bool read_output_file(const char *path, struct slots *totals)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    struct text head = {0};
    char *line = NULL;
    size_t room = 0;
    for (bool more = true; more && getline(&line, &room, file) > 0;) {
        text_add(&head, "%s", line);
        more = strncmp(line, "summary:", strlen("summary:")) != 0;
    }
    bool good = callgrind_read_output(text_string(&head), totals);
    text_free(&head);
    free(line);
    (void)fclose(file);
    return good;
}

bool process_charge_output(struct process *process, const struct valgrind *valgrind, struct ledger *ledger)
{
    struct slots totals = {0};
    bool good = true;
    char *stem = xformat(OUTPUT_PREFIX "%d", process->pid);
    struct names files = file_list(valgrind->folder, "");
    for (int i = 0; i < files.count; i++) {
        const char *name = files.items[i];
        if (strncmp(name, stem, strlen(stem)) != 0 || !strchr("-.", name[strlen(stem)]))
            continue;
        char *path = xformat("%s/%s", valgrind->folder, name);
        if (name[strlen(stem)] == '-')
            good = read_output_file(path, &totals) && good;
        unlink(path);
        free(path);
    }
    good = good && totals.count > 0;
    if (good)
        process_charge(process, &totals, ledger);
    names_free(&files);
    free(stem);
    slots_free(&totals);
    return good;
}

void process_end_threads(const struct process *process, int first, struct ledger *ledger)
{
    for (int i = first; i < process->charged.count; i++)
        ledger_end(ledger, process->charged.items[i].tid);
}
