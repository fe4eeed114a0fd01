#include "processes.h"

#include <stdlib.h>

#include "misstop/alloc.h"
#include "misstop/clock.h"
#include "process_files.h"

#define KEPT_NS (20 * NS_PER_S)

/* Past this, all mappings are forgotten. Those that are still needed are then read from /proc again. */
enum { MOST_PROCESS_BYTES = 128 << 20 };

struct symbols *symbols_new(struct error *error)
{
    return elfutils_load(error) ? xcalloc(1, sizeof(struct symbols)) : NULL;
}

static size_t bytes_of(const struct process *process)
{
    return process->space.bytes + symbol_table_bytes(&process->jit.symbols);
}

static void clear(struct symbols *symbols, struct process *process)
{
    symbols->process_bytes -= bytes_of(process);
    address_space_free(&process->space);
    symbol_table_free(&process->jit.symbols);
    *process = (struct process){.pid = process->pid, .parent = process->parent};
}

static void forget_all(struct symbols *symbols)
{
    for (int i = 0; i < symbols->pids.count; i++)
        clear(symbols, &symbols->processes[i]);
}

struct process *processes_get(struct symbols *symbols, int pid)
{
    if (symbols->process_bytes > MOST_PROCESS_BYTES)
        forget_all(symbols);
    if (idmap_find(&symbols->pids, pid) < 0)
        symbols->processes = xgrow(symbols->processes, symbols->pids.count, sizeof *symbols->processes);
    struct process *process = &symbols->processes[idmap_add(&symbols->pids, pid)];
    process->pid = pid;
    process->used_ns = clock_now_ns();
    return process;
}

static int64_t cpu_time_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * NS_PER_S + time.tv_nsec;
}

/* A file that may have grown is read again only after a pause that keeps the cost under 1% of a CPU. */
static int64_t next_read_ns(int64_t cpu_before_ns)
{
    return clock_now_ns() + 100 * (cpu_time_ns() - cpu_before_ns);
}

static void read_maps(struct symbols *symbols, struct process *process, int tid)
{
    if (clock_now_ns() < process->next_maps_read_ns)
        return;
    int64_t cpu_before_ns = cpu_time_ns();
    symbols->process_bytes -= bytes_of(process);
    address_space_read(&process->space, living_task(process->pid, tid), symbols->gap_end_ns);
    symbols->process_bytes += bytes_of(process);
    process->next_maps_read_ns = next_read_ns(cpu_before_ns);
}

void symbols_note_gap(struct symbols *symbols, int64_t until_ns)
{
    symbols->gap_end_ns = until_ns;
    for (int i = 0; i < symbols->pids.count; i++)
        symbols->processes[i].next_maps_read_ns = 0;
}

void symbols_expect_new_program(struct symbols *symbols, int pid)
{
    processes_get(symbols, pid)->next_maps_read_ns = INT64_MAX;
}

void symbols_prepare(struct symbols *symbols, int pid, int tid)
{
    struct process *process = processes_get(symbols, pid);
    if (!process->next_maps_read_ns)
        read_maps(symbols, process, tid);
}

/* No record tells of what was mapped before sampling began, or of what mremap has moved. */
struct mapping *process_find_mapping(struct symbols *symbols, struct process *process, int tid, uint64_t address)
{
    if (!address_space_find(&process->space, address))
        read_maps(symbols, process, tid);
    return address_space_find(&process->space, address);
}

const char *process_find_jit_symbol(struct symbols *symbols, struct process *process, int tid, uint64_t address)
{
    symbols->process_bytes -= bytes_of(process);
    if (clock_now_ns() >= process->next_jit_read_ns) {
        int64_t cpu_before_ns = cpu_time_ns();
        read_jit_map(&process->jit, living_task(process->pid, tid));
        process->next_jit_read_ns = next_read_ns(cpu_before_ns);
    }
    const char *name = symbol_table_find(&process->jit.symbols, address);
    symbols->process_bytes += bytes_of(process);
    return name;
}

void symbols_map(struct symbols *symbols, int pid, const struct mapping_record *record)
{
    struct process *process = processes_get(symbols, pid);
    symbols->process_bytes -= bytes_of(process);
    address_space_map(&process->space, record);
    symbols->process_bytes += bytes_of(process);
}

/* The parent's mappings are read now, since /proc may show those of another program for the child. */
void symbols_fork(struct symbols *symbols, int parent, int parent_tid, int child)
{
    struct address_space copy = {0};
    symbols_prepare(symbols, parent, parent_tid);
    address_space_copy(&copy, &processes_get(symbols, parent)->space);
    symbols_forget(symbols, child);
    struct process *process = processes_get(symbols, child);
    process->parent = parent;
    process->space = copy;
    symbols->process_bytes += copy.bytes;
}

void symbols_forget(struct symbols *symbols, int pid)
{
    int index = idmap_find(&symbols->pids, pid);
    if (index >= 0)
        clear(symbols, &symbols->processes[index]);
}

void symbols_trim(struct symbols *symbols)
{
    int64_t since_ns = clock_now_ns() - KEPT_NS;
    int count = symbols->pids.count;
    idmap_free(&symbols->pids);
    for (int i = 0; i < count; i++) {
        struct process *process = &symbols->processes[i];
        if (process->used_ns > since_ns)
            symbols->processes[idmap_add(&symbols->pids, process->pid)] = *process;
        else
            clear(symbols, process);
    }
    objects_trim(&symbols->objects, since_ns);
}

void symbols_free(struct symbols *symbols)
{
    if (!symbols)
        return;
    forget_all(symbols);
    objects_trim(&symbols->objects, INT64_MAX);
    symbol_table_free(&symbols->kernel);
    idmap_free(&symbols->pids);
    text_free(&symbols->data_name);
    free(symbols->processes);
    free(symbols);
}
