/* A stand-in for libpmc and the hwpmc driver beneath it, with their limits and their traps. */
#include <pmc.h>

#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stand_in.h"

enum { MAX_ROWS = 48, PROCESS = 64, PLACES }; /* a place is a CPU's number, or PROCESS */

struct counter {
    pid_t owner; /* or 0 */
    bool running, leaks, of_l3;
    double rate, count;
};

static struct counter counters[PLACES][MAX_ROWS];
static struct pmc_cpuinfo cpu_info;
static bool initialised;
static double last_advance;

static const struct pmc_classinfo *class_of(int row, int *index)
{
    const struct pmc_classinfo *class = cpu_info.pm_classes;
    for (*index = row; *index >= (int)class->pm_num; class ++)
        *index -= (int)class->pm_num;
    return class;
}

int pmc_init(void)
{
    if (json_integer_value(model("init_error")))
        return fail_with((int)json_integer_value(model("init_error")));
    if (initialised)
        return 0;
    size_t i;
    json_t *item;
    json_array_foreach(model("classes"), i, item)
    {
        cpu_info.pm_classes[cpu_info.pm_nclass++] = (struct pmc_classinfo){
            (enum pmc_class)integer(item, "class"), (uint32_t)integer(item, "width"), (uint32_t)integer(item, "count")};
        cpu_info.pm_npmc += (uint32_t)integer(item, "count");
    }
    json_array_foreach(model("held"), i, item)
        counters[integer(item, "cpu") < 0 ? PROCESS : integer(item, "cpu")][integer(item, "row")]
            .owner = (pid_t)integer(item, "pid");
    initialised = true;
    return 0;
}

int pmc_cpuinfo(const struct pmc_cpuinfo **info)
{
    *info = &cpu_info;
    return initialised ? 0 : fail_with(ENXIO);
}

int pmc_npmc(int cpu)
{
    return !initialised ? fail_with(ENXIO) : !modelled_cpu(cpu) ? fail_with(EINVAL) : (int)cpu_info.pm_npmc;
}

static enum pmc_disp disposition(int row)
{
    for (int place = 0; place < PLACES; place++)
        if (counters[place][row].owner)
            return place == PROCESS ? PMC_DISP_THREAD : PMC_DISP_STANDALONE;
    return PMC_DISP_FREE;
}

int pmc_pmcinfo(int cpu, struct pmc_pmcinfo **info)
{
    int rows = pmc_npmc(cpu), index;
    if (rows < 0 || !(*info = calloc(1, sizeof **info + (size_t)rows * sizeof(struct pmc_info))))
        return -1;
    for (int row = 0; row < rows; row++) {
        pid_t owner = counters[cpu][row].owner;
        (*info)->pm_pmcs[row] =
            (struct pmc_info){class_of(row, &index)->pm_class, 1, disposition(row), owner ? owner : -1};
    }
    return 0;
}

static const json_t *look_up(const char *list, const char *spec, size_t length)
{
    char name[256] = "";
    for (size_t i = 0; i < length && i < sizeof name - 1; i++)
        name[i] = (char)tolower((unsigned char)spec[i]);
    return json_object_get(model(list), name);
}

int pmc_pmu_enabled(void)
{
    return json_object_size(model("table")) > 0;
}

int pmc_pmu_pmcallocate(const char *name, struct pmc_op_pmcallocate *request)
{
    const json_t *event = look_up("table", name, strlen(name));
    if (!event)
        return ENOENT;
    uint64_t config = strtoull(json_string_value(json_object_get(event, "config")), NULL, 16);
    request->pm_class = (enum pmc_class)integer(event, "class");
    if (request->pm_class == PMC_CLASS_K8)
        request->pm_md.pm_amd = (struct pmc_md_amd_op_pmcallocate){config, (uint32_t)integer(event, "of_l3")};
    else
        request->pm_md.pm_iap = (struct pmc_md_iap_op_pmcallocate){config, (uint64_t)integer(event, "offcore")};
    return 0;
}

static bool share(int cpu, int other, const char *part)
{
    return other != cpu && integer(modelled_cpu(cpu), part) == integer(modelled_cpu(other), part);
}

/* Brings every running counter up to date. An event that leaks also counts on the sibling's counter of its row. */
static void advance(void)
{
    double now = seconds_since_boot(), elapsed = now - last_advance;
    last_advance = now;
    for (int place = 0; place < PLACES; place = modelled_cpu(place + 1) || place == PROCESS ? place + 1 : PROCESS) {
        for (int row = 0; row < (int)cpu_info.pm_npmc; row++) {
            struct counter *counter = &counters[place][row];
            if (!counter->running)
                continue;
            counter->count += counter->rate * elapsed;
            int sibling = place ^ 1;
            if (counter->leaks && place != PROCESS && share(place, sibling, "core") && counters[sibling][row].running)
                counters[sibling][row].count += counter->rate * elapsed;
        }
    }
}

/* What the silicon counts when this event is programmed on that counter of its class: 0 on a wrong one. */
static struct counter program(int cpu, const json_t *event, int index)
{
    const char *signal = json_string_value(json_object_get(event, "signal"));
    const json_t *counted = json_object_get(json_object_get(modelled_cpu(cpu), "signals"), signal);
    bool general = integer(event, "class") != PMC_CLASS_IAF && !integer(event, "of_l3");
    if (general && integer(event, "class") != PMC_CLASS_SOFT && index >= json_integer_value(model("real_counters")))
        return (struct counter){.owner = getpid(), .rate = -1};
    bool right_counter = !general || ((integer(counted, "counters") >> index) & 1);
    return (struct counter){.owner = getpid(),
                            .rate = right_counter ? json_number_value(json_object_get(counted, "rate")) : 0,
                            .leaks = integer(counted, "leaks"),
                            .of_l3 = integer(event, "of_l3")};
}

static void insist_on_one_cpu_of_l3(int cpu, int row)
{
    for (int other = 0; modelled_cpu(other); other++)
        if (share(cpu, other, "l3") && counters[other][row].of_l3)
            breach("two CPUs of one L3 have allocated the same counter of it");
}

static int check_request(enum pmc_mode mode, uint32_t flags, int cpu)
{
    if (!initialised)
        breach("pmc_allocate before pmc_init");
    if (flags || (mode == PMC_MODE_TC ? cpu != PMC_CPU_ANY : mode != PMC_MODE_SC || !modelled_cpu(cpu)))
        return EINVAL;
    return mode == PMC_MODE_SC && json_is_true(model("denied")) ? EPERM : 0;
}

int pmc_allocate(const char *spec, enum pmc_mode mode, uint32_t flags, int cpu, pmc_id_t *id, uint64_t count)
{
    /* After a name from the table, whatever follows a comma is ignored. */
    const json_t *event = look_up("table", spec, strcspn(spec, ","));
    if (!event && !(event = look_up("legacy", spec, strlen(spec))))
        return fail_with(EINVAL);
    int error = check_request(mode, flags, cpu);
    if (error || count)
        return fail_with(error ? error : EINVAL);
    int place = mode == PMC_MODE_TC ? PROCESS : cpu, index;
    enum pmc_disp other_use = mode == PMC_MODE_TC ? PMC_DISP_STANDALONE : PMC_DISP_THREAD;
    for (int row = 0; row < (int)cpu_info.pm_npmc; row++) {
        enum pmc_class class = class_of(row, &index)->pm_class;
        if (class != integer(event, "class") || !((integer(event, "rows") >> index) & 1))
            continue;
        if (counters[place][row].owner || disposition(row) == other_use)
            continue;
        if (integer(event, "of_l3") && place != PROCESS)
            insist_on_one_cpu_of_l3(cpu, row);
        counters[place][row] = program(place == PROCESS ? current_cpu() : cpu, event, index);
        *id = (pmc_id_t)(place << 16 | (int)class << 8 | row);
        return 0;
    }
    return fail_with(EINVAL);
}

static struct counter *find(pmc_id_t id)
{
    if (id >> 16 >= PLACES || PMC_ID_TO_ROWINDEX(id) >= MAX_ROWS)
        breach("no such counter");
    struct counter *counter = &counters[id >> 16][PMC_ID_TO_ROWINDEX(id)];
    if (counter->owner != getpid())
        breach("a counter was used without being allocated");
    advance();
    return counter;
}

int pmc_width(pmc_id_t id, uint32_t *width)
{
    int index;
    *width = class_of((int)PMC_ID_TO_ROWINDEX(id), &index)->pm_width;
    return 0;
}

int pmc_start(pmc_id_t id)
{
    struct counter *counter = find(id);
    if (counter->rate < 0)
        breach("a counter that this CPU lacks was started");
    counter->running = true;
    return 0;
}

/* Every counter wraps after it has run for 5 ms, unless the driver counts its overflows. */
int pmc_read(pmc_id_t id, pmc_value_t *value)
{
    const struct counter *counter = find(id);
    uint32_t width;
    pmc_width(id, &width);
    *value = ((uint64_t)counter->count - (uint64_t)(counter->rate * 0.005)) & (UINT64_MAX >> (64 - width));
    if (json_is_true(model("counts_overflows")))
        *value = (uint64_t)counter->count;
    return 0;
}

int pmc_release(pmc_id_t id)
{
    *find(id) = (struct counter){0};
    return 0;
}
