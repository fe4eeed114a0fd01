/* Names the code or the data at an address. */
#include <string.h>
#include <sys/mman.h>

#include "misstop/integers.h"
#include "process_files.h"
#include "processes.h"

/* The loader maps an object's segments side by side, so its code is at most this many mappings from its data. */
enum { MOST_MAPPINGS_APART = 8, MOST_ALIGNMENT_BYTES = 2 << 20 };

enum { MOST_GUARD_BYTES = 64 << 10, USUAL_STACK_BYTES = 8 << 20 };

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* The kernel gives shared and huge anonymous memory the names of files. */
static bool is_anonymous(const struct mapping *mapping)
{
    const char *path = mapping->record.path;
    return !path[0] || starts_with(path, "//anon") || starts_with(path, "[anon") || starts_with(path, "/dev/zero") ||
           starts_with(path, "/anon_hugepage");
}

static bool is_file(const struct mapping *mapping)
{
    return mapping->record.path[0] == '/' && !is_anonymous(mapping);
}

/* The object of an executable mapping, with *address turned into one of the object's own; or NULL. */
static struct object *object_at(struct symbols *symbols, const struct process *process, int tid,
                                struct mapping *mapping, uint64_t *address)
{
    uint64_t bias;
    if (!mapping->opened && is_file(mapping))
        mapping->object =
            objects_get(&symbols->objects, living_task(process->pid, tid), process->parent, &mapping->record);
    mapping->opened = true;
    if (!mapping->object || !object_bias(mapping->object, &mapping->record, &bias))
        return NULL;
    *address -= bias;
    return mapping->object;
}

struct code_site symbols_code(struct symbols *symbols, int pid, int tid, uint64_t address)
{
    struct process *process = processes_get(symbols, pid);
    struct mapping *mapping = process_find_mapping(symbols, process, tid, address);
    if (!mapping)
        return (struct code_site){0};
    struct code_site site = {.object = is_anonymous(mapping) ? "[jit]" : mapping->record.path};
    struct object *object = object_at(symbols, process, tid, mapping, &address);
    if (object)
        site.function = symbol_table_find(&object->symbols, address);
    else if (is_anonymous(mapping) || starts_with(site.object, "/memfd:"))
        site.function = process_find_jit_symbol(symbols, process, tid, address);
    if (object && object->lines)
        source_lines_find(object->lines, address, site.function ? symbol_table_at(&object->symbols, address)->start : 0,
                          &site);
    return site;
}

struct code_site symbols_kernel_code(struct symbols *symbols, uint64_t address)
{
    if (!symbols->kernel_read)
        read_kernel_symbols(&symbols->kernel);
    symbols->kernel_read = true;
    return (struct code_site){.object = "[kernel]", .function = symbol_table_find(&symbols->kernel, address)};
}

/* The executable mapping of the object whose data this mapping may hold; or NULL. Most of .bss is anonymous memory
 * that follows the object's file, and madvise or mprotect may have split it. */
static struct mapping *code_beside(const struct address_space *space, const struct mapping *data)
{
    int index = (int)(data - space->mappings);
    for (int steps = lesser(index, MOST_MAPPINGS_APART); steps > 0 && !is_file(data); steps--, data--)
        if (data->record.start - data[-1].record.end > MOST_ALIGNMENT_BYTES)
            return NULL;
    if (!is_file(data))
        return NULL;
    for (int i = lesser(index + 1, space->count - 1); i >= greater(index - MOST_MAPPINGS_APART, 0); i--)
        if (space->mappings[i].record.protection & PROT_EXEC && space->mappings[i].record.inode == data->record.inode)
            return &space->mappings[i];
    return NULL;
}

static const char *file_name(const struct mapping *mapping)
{
    return strrchr(mapping->record.path, '/') + 1;
}

/* NULL if the address is in no program or library. */
static const char *name_global(struct symbols *symbols, struct process *process, int tid, const struct mapping *data,
                               uint64_t address)
{
    struct mapping *code = code_beside(&process->space, data);
    struct object *object = code ? object_at(symbols, process, tid, code, &address) : NULL;
    if (!object || !object_covers(object, address))
        return NULL;
    const char *name = symbol_table_find(&object->symbols, address);
    if (!name)
        return file_name(code);
    text_clear(&symbols->data_name);
    text_add(&symbols->data_name, "%s (%s)", name, file_name(code));
    return symbols->data_name.data;
}

/* A thread's stack is anonymous memory with a small inaccessible guard below it. */
static bool is_thread_stack(const struct address_space *space, const struct mapping *mapping)
{
    const struct mapping *below = mapping > space->mappings ? mapping - 1 : NULL;
    return below && is_anonymous(below) && below->record.protection == PROT_NONE &&
           below->record.end == mapping->record.start && below->record.end - below->record.start <= MOST_GUARD_BYTES;
}

/* The stack grows only after the page fault that calls for it. */
static bool is_below_stack(const struct address_space *space, uint64_t address)
{
    int next = count_starting_by(space->mappings, space->count, sizeof *space->mappings, address);
    return next < space->count && strcmp(space->mappings[next].record.path, "[stack]") == 0 &&
           space->mappings[next].record.start - address < USUAL_STACK_BYTES;
}

const char *symbols_data(struct symbols *symbols, int pid, int tid, uint64_t address)
{
    struct process *process = processes_get(symbols, pid);
    const struct mapping *mapping = process_find_mapping(symbols, process, tid, address);
    if (!mapping)
        return is_below_stack(&process->space, address) ? "[stack]" : NULL;
    const char *global = name_global(symbols, process, tid, mapping, address);
    if (global)
        return global;
    if (is_anonymous(mapping))
        return is_thread_stack(&process->space, mapping) ? "[stack]" : "[heap/anon]";
    return is_file(mapping) ? file_name(mapping) : mapping->record.path;
}
