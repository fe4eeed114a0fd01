#include "gather.h"

#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/idmap.h"

struct cgroups {
    struct idmap ids;
    const char **paths;
};

struct keyed_row {
    int id;
    const struct row *row;
};

int scope_id(enum scope scope, const struct cpu *cpu)
{
    const int ids[] = {[SCOPE_CPU] = cpu->id,    [SCOPE_CORE] = cpu->core,     [SCOPE_L3] = cpu->l3,
                       [SCOPE_NODE] = cpu->node, [SCOPE_SOCKET] = cpu->socket, [SCOPE_ALL] = 0};
    return scope_of_tasks(scope) ? NOWHERE : ids[scope];
}

/* FNV-1a, kept positive so that it is neither UNATTRIBUTED nor NOWHERE. */
static int hash_of(const char *path)
{
    uint32_t hash = 2166136261U;
    for (; *path; path++)
        hash = (hash ^ (unsigned char)*path) * 16777619U;
    return (int)(hash % INT32_MAX) + 1;
}

/* Two paths may have one hash, and must still have two rows. */
static int cgroup_id(struct cgroups *seen, const char *path)
{
    int id = hash_of(path);
    for (int index; seen->paths && (index = idmap_find(&seen->ids, id)) >= 0; id = id % INT32_MAX + 1)
        if (strcmp(seen->paths[index], path) == 0)
            return id;
    seen->paths = xgrow(seen->paths, seen->ids.count, sizeof *seen->paths);
    seen->paths[idmap_add(&seen->ids, id)] = path;
    return id;
}

static int task_id(enum scope scope, const struct row *row, struct cgroups *seen)
{
    if (scope == SCOPE_CGROUP)
        return row->names.cgroup ? cgroup_id(seen, row->names.cgroup) : UNATTRIBUTED;
    return scope == SCOPE_THREAD ? row->id : scope == SCOPE_PROCESS ? row->pid : 0;
}

static int compare_keys(const void *left, const void *right)
{
    const struct keyed_row *a = left, *b = right;
    return a->id != b->id ? (a->id > b->id) - (a->id < b->id) : (a->row > b->row) - (a->row < b->row);
}

static int key_rows(const struct frame *frame, enum scope scope, int on_cpu, struct keyed_row *keys)
{
    bool only_tasks = frame->row_count && frame->rows[0].owner == OWNER_TASK;
    enum owner owner = scope_of_tasks(scope) || (scope == SCOPE_ALL && only_tasks) ? OWNER_TASK : OWNER_CPU;
    struct cgroups seen = {0};
    int count = 0;
    for (const struct row *row = frame->rows; row < frame->rows + frame->row_count; row++) {
        if (row->owner != owner)
            continue;
        const struct cpu *cpu = owner == OWNER_CPU ? machine_cpu(frame->plan->machine, row->id) : NULL;
        if (owner == OWNER_TASK && row->kind != NOWHERE && (on_cpu == NOWHERE || row->cpu == on_cpu)) {
            keys[count++] = (struct keyed_row){task_id(scope, row, &seen), row};
        } else if (cpu && (scope_id(scope, cpu) != NOWHERE || row->status != STATUS_OFFLINE)) {
            keys[count++] = (struct keyed_row){scope_id(scope, cpu), row};
        }
    }
    idmap_free(&seen.ids);
    free(seen.paths);
    return count;
}

static int *count_l3_sizes(const struct machine *machine)
{
    int *sizes = xcalloc((size_t)machine->l3_count, sizeof *sizes);
    for (const struct cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++)
        if (cpu->l3 != NOWHERE)
            sizes[cpu->l3]++;
    return sizes;
}

void gathering_start(struct gathering *gathering, struct frame *frame, enum scope scope, int cpu)
{
    struct keyed_row *keys = xcalloc((size_t)frame->row_count, sizeof *keys);
    int count = key_rows(frame, scope, cpu, keys);
    if (scope != SCOPE_CPU && scope != SCOPE_ALL)
        qsort(keys, (size_t)count, sizeof *keys, compare_keys);
    *gathering = (struct gathering){
        .frame = frame,
        .scope = scope,
        .rows = xcalloc((size_t)count, sizeof(const struct row *)),
        .caches = xcalloc((size_t)frame->plan->machine->l3_count, sizeof(const struct row *)),
        .ids = xcalloc((size_t)count, sizeof(int)),
        .count = count,
        .l3_sizes = count_l3_sizes(frame->plan->machine),
    };
    for (int i = 0; i < count; i++) {
        gathering->rows[i] = keys[i].row;
        gathering->ids[i] = keys[i].id;
    }
    free(keys);
}

void gathering_free(struct gathering *gathering)
{
    free(gathering->rows);
    free(gathering->caches);
    free(gathering->ids);
    free(gathering->l3_sizes);
    frame_release(gathering->sums);
}

int gathering_run_end(const struct gathering *gathering, int first)
{
    int end = first;
    while (end < gathering->count && gathering->ids[end] == gathering->ids[first])
        end++;
    return end;
}

/* Where an L3 is split among nodes, or among the sockets that a hypervisor makes up, its counts belong to no one of
 * them. */
static bool l3_lies_within(const struct gathering *gathering, int l3, int id)
{
    const struct machine *machine = gathering->frame->plan->machine;
    bool may_split = gathering->scope == SCOPE_NODE || gathering->scope == SCOPE_SOCKET;
    for (int i = 0; may_split && i < machine->cpu_count; i++)
        if (machine->cpus[i].l3 == l3 && scope_id(gathering->scope, &machine->cpus[i]) != id)
            return false;
    return true;
}

static void find_caches(struct gathering *gathering, struct members *members, int id)
{
    const struct machine *machine = gathering->frame->plan->machine;
    int cpus_of_caches = 0, placed = 0;
    members->caches = gathering->caches;
    members->holds_caches = true;
    for (int i = 0; i < members->count; i++) {
        int l3 = machine_cpu(machine, members->rows[i]->id)->l3;
        const struct row *cache = l3 == NOWHERE ? NULL : frame_find(gathering->frame, OWNER_L3, l3);
        bool isolated = members->rows[i]->status == STATUS_ISOLATED;
        if (isolated && !cache) {
            members->unwatched_cache = true;
            continue;
        }
        bool known = false;
        for (int seen = members->cache_count - 1; seen >= 0 && !known; seen--)
            known = gathering->caches[seen] == cache;
        bool online = members->rows[i]->status != STATUS_OFFLINE;
        members->lost_cache |= online && cache && cache->status == STATUS_OFFLINE;
        if (!known && cache && cache->status != STATUS_OFFLINE && l3_lies_within(gathering, l3, id)) {
            gathering->caches[members->cache_count++] = cache;
            cpus_of_caches += gathering->l3_sizes[l3];
            known = true;
        }
        placed += known;
        members->isolated_sharer |= isolated;
        members->holds_caches &= known || !online;
    }
    members->whole_caches = placed == cpus_of_caches;
}

static void clear_sums(struct gathering *gathering)
{
    struct plan *plan = gathering->frame->plan;
    frame_release(gathering->sums);
    gathering->sums = frame_new(plan, plan->catalog->kind_count);
    for (int kind = 0; kind < plan->catalog->kind_count; kind++)
        frame_add_row(gathering->sums, OWNER_TASK, 0, kind)->status = STATUS_OFFLINE;
}

/* A thread often runs too briefly on one CPU to meet every group, so tasks are added before they are scaled. */
static struct members sum_tasks(struct gathering *gathering, const struct members *tasks)
{
    const struct plan *plan = gathering->frame->plan;
    bool untimed = false;
    clear_sums(gathering);
    for (int i = 0; i < tasks->count; i++) {
        const struct row *row = tasks->rows[i];
        struct row *sum = &gathering->sums->rows[row->kind];
        if (sum->status == STATUS_OFFLINE || row->status != STATUS_OK)
            sum->status = row->status;
        row_add(sum, row, &plan->kinds[row->kind]);
        untimed |= !row->total_ns;
    }
    struct members members = {.rows = gathering->summed};
    for (int kind = 0; kind < plan->catalog->kind_count; kind++) {
        struct row *sum = &gathering->sums->rows[kind];
        sum->total_ns = untimed ? 0 : sum->total_ns;
        row_scale(sum, &plan->kinds[kind], gathering->frame->duration_ns);
        if (sum->status != STATUS_OFFLINE)
            gathering->summed[members.count++] = sum;
    }
    return members;
}

struct members gathering_members(struct gathering *gathering, int first, int end)
{
    struct members members = {.rows = gathering->rows + first, .count = end - first};
    if (members.count > 1 && members.rows[0]->owner == OWNER_TASK)
        return sum_tasks(gathering, &members);
    if (members.count && members.rows[0]->owner == OWNER_CPU && gathering->scope >= SCOPE_L3)
        find_caches(gathering, &members, gathering->ids[first]);
    return members;
}
