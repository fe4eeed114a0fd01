#include "gather.h"

#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/idmap.h"

struct cgroups {
    struct idmap ids;
    const char **paths; /* with room for one for each row */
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
    for (int index; (index = idmap_find(&seen->ids, id)) >= 0; id = id % INT32_MAX + 1)
        if (strcmp(seen->paths[index], path) == 0)
            return id;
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
    struct cgroups seen = {.paths = xcalloc((size_t)frame->row_count, sizeof(const char *))};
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
        .ids = xcalloc((size_t)count, sizeof(int)),
        .count = count,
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
    for (int owner = 0; owner < OWNER_COUNT; owner++)
        free(gathering->shared_rows[owner]);
    free(gathering->ids);
    frame_release(gathering->sums);
}

int gathering_run_end(const struct gathering *gathering, int first)
{
    int end = first;
    while (end < gathering->count && gathering->ids[end] == gathering->ids[first])
        end++;
    return end;
}

/* The number of CPUs of a shared row's owner, or 0 if any lies outside table row `id`. An L3 can be split among nodes,
 * or among the sockets that a hypervisor makes up, and its counts then belong to no one of them. */
static int cpus_if_within(const struct gathering *gathering, const struct row *shared, int id)
{
    const struct machine *machine = gathering->frame->plan->machine;
    int count = 0;
    for (const struct cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++) {
        if (cpu_owner_id(cpu, shared->owner) != shared->id)
            continue;
        if (scope_id(gathering->scope, cpu) != id)
            return 0;
        count++;
    }
    return count;
}

static bool has_row(const struct shared_members *shared, const struct row *row)
{
    for (int i = shared->count - 1; i >= 0; i--)
        if (shared->rows[i] == row)
            return true;
    return false;
}

static bool has_every_owner(const struct gathering *gathering, const struct shared_members *shared, enum owner owner,
                            int id)
{
    const struct machine *machine = gathering->frame->plan->machine;
    for (const struct cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++)
        if (scope_id(gathering->scope, cpu) == id && cpu_owner_id(cpu, owner) != NOWHERE &&
            !has_row(shared, frame_find(gathering->frame, owner, cpu_owner_id(cpu, owner))))
            return false;
    return true;
}

static struct shared_members find_shared(struct gathering *gathering, const struct members *members, enum owner owner,
                                         int id)
{
    const struct machine *machine = gathering->frame->plan->machine;
    if (!gathering->shared_rows[owner])
        gathering->shared_rows[owner] =
            xcalloc((size_t)machine_owner_count(machine, owner), sizeof(const struct row *));
    struct shared_members shared = {.rows = gathering->shared_rows[owner], .cover_all_cpus = true};
    int their_cpus = 0, covered = 0;
    for (int i = 0; i < members->count; i++) {
        const struct row *cpu = members->rows[i];
        const struct row *row = frame_find(gathering->frame, owner, cpu_owner_id(machine_cpu(machine, cpu->id), owner));
        if (cpu->status == STATUS_ISOLATED && !row) {
            shared.unwatched = true;
            continue;
        }
        bool known = has_row(&shared, row), online = cpu->status != STATUS_OFFLINE;
        int size = !known && row && row->status != STATUS_OFFLINE ? cpus_if_within(gathering, row, id) : 0;
        if (size) {
            gathering->shared_rows[owner][shared.count++] = row;
            their_cpus += size;
            known = true;
        }
        covered += known;
        shared.lost |= online && row && row->status == STATUS_OFFLINE;
        shared.see_isolated |= cpu->status == STATUS_ISOLATED;
        shared.cover_all_cpus &= known || !online;
    }
    shared.cover_no_others = covered == their_cpus;
    shared.complete = shared.count && has_every_owner(gathering, &shared, owner, id);
    return shared;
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
    if (!members.count || members.rows[0]->owner != OWNER_CPU)
        return members;
    for (enum owner owner = OWNER_L3; owner_is_shared(owner); owner++)
        if (gathering->scope >= scope_of_owner(owner))
            members.shared[owner] = find_shared(gathering, &members, owner, gathering->ids[first]);
    return members;
}
