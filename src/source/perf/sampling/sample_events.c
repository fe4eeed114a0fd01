#include "sample_events.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "misstop/alloc.h"
#include "misstop/integers.h"

enum { LARGEST_RING = 256 << 10, SMALLEST_WANTED_RING = 64 << 10, ALL_RINGS = 8 << 20 };

/* Each takes over 1 KiB of the kernel's memory, and is read in every tick. */
enum { MOST_EVENTS = 16384 };

enum { ZERO_SKID = 2 }; /* of precise_ip */

struct sample_event {
    struct perf_group group; /* of one */
    int ring;
    bool timed; /* it takes a counter, and is the first of its place on its CPU */
    struct totals last;
};

struct opener {
    struct sample_events *events;
    const struct source *source;
    const struct sampling_plan *plan;
    struct sampled_places places;
    int frequency_hz;
    const struct event *event; /* the one being opened */
};

static bool is_intel(const struct core_kind *kind)
{
    return strcmp(kind->identity.vendor, "GenuineIntel") == 0;
}

/* PEBS has the data address for the events of loads and stores, from Haswell on. */
static bool has_data_address(const struct core_kind *kind, const struct event *event)
{
    if (event->software)
        return event->code == PERF_COUNT_SW_PAGE_FAULTS || event->code == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
               event->code == PERF_COUNT_SW_PAGE_FAULTS_MAJ;
    if (!is_intel(kind) || strncmp(event->name, "MEM_", strlen("MEM_")) != 0)
        return false;
    char *name = file_value("/sys/bus/event_source/devices/%s/caps/pmu_name", kind->pmu);
    bool has = name && !strstr("nehalem westmere sandybridge ivybridge silvermont", name);
    free(name);
    return has;
}

/* With `freq` the kernel adapts the period, even in inherited events, which PERF_EVENT_IOC_PERIOD does not reach. AMD
 * is not asked for precision, since the kernel would turn its cycles into IBS. */
static int sampling_attr(const struct opener *opener, int kind, struct perf_event_attr *attr)
{
    int error = perf_event_attr_for(opener->source, kind, NULL, opener->event, attr);
    if (error)
        return error;
    sample_records_ask(attr);
    attr->freq = 1;
    attr->sample_freq = (uint64_t)opener->frequency_hz;
    attr->precise_ip = !opener->event->software && is_intel(&opener->source->machine->kinds[kind]) ? ZERO_SKID : 0;
    return 0;
}

/* Not every event can be precise, and few guests have PEBS. Returns a descriptor, or minus an errno. */
static int open_most_precise(struct perf_event_attr *attr, const struct perf_place *place)
{
    for (;; attr->precise_ip--) {
        int fd = perf_open_one(attr, place, -1);
        if (!attr->precise_ip || (fd != -EOPNOTSUPP && fd != -EINVAL && fd != -ENXIO))
            return fd;
    }
}

/* These return 0 or an errno. */
static int open_at(struct sample_events *events, struct perf_event_attr *attr, struct perf_place place, bool timed)
{
    attr->enable_on_exec = place.on_exec;
    int fd = events->event_count < MOST_EVENTS ? open_most_precise(attr, &place) : -EMFILE;
    if (fd < 0)
        return fd == -ESRCH ? 0 : -fd;
    events->events = xgrow(events->events, events->event_count, sizeof *events->events);
    events->events[events->event_count++] =
        (struct sample_event){.group = {.fds = {fd}, .fd_count = 1}, .ring = events->ring_count, .timed = timed};
    return procfs_has_descriptors_after(fd) ? 0 : EMFILE;
}

/* The first event on a CPU also brings the records of tasks and mappings. Those are needed from every CPU, so one that
 * has no event to sample gets a dummy. */
static int open_event_on_cpu(struct opener *opener, const struct cpu *cpu, bool first, bool data_addresses)
{
    struct perf_event_attr attr;
    int error = sampling_attr(opener, cpu->kind, &attr);
    attr.task = attr.comm = attr.comm_exec = attr.mmap = attr.mmap2 = first;
    attr.mmap_data = first && data_addresses;
    for (int i = 0; i < opener->places.count; i++) {
        struct perf_place place = opener->places.items[i];
        place.cpu = cpu->id;
        error = error ? error : open_at(opener->events, &attr, place, first && !opener->event->software);
    }
    return error;
}

static int open_on_cpu(struct opener *opener, const struct cpu *cpu, struct bits chosen)
{
    static const struct event dummy = {
        .name = "dummy", .type = CODE_SOFTWARE, .code = PERF_COUNT_SW_DUMMY, .software = true};
    struct sample_events *events = opener->events;
    const struct event *all = opener->plan->catalog->profiles[cpu->kind]->events;
    int before = events->event_count, error = 0;
    opener->event = bits_empty(chosen) ? &dummy : &all[bits_next(chosen, 0)];
    struct ring_origin origin = {.cpu = cpu->id,
                                 .factor = opener->plan->factors[cpu->kind],
                                 .software = opener->event->software,
                                 .data_addresses =
                                     has_data_address(&opener->source->machine->kinds[cpu->kind], opener->event)};
    if (bits_empty(chosen))
        error = open_event_on_cpu(opener, cpu, true, false);
    BITS_EACH (index, chosen) {
        opener->event = error ? opener->event : &all[index];
        error = error ? error : open_event_on_cpu(opener, cpu, events->event_count == before, origin.data_addresses);
    }
    if (events->event_count > before) {
        events->rings[events->ring_count].fd = events->events[before].group.fds[0];
        events->origins[events->ring_count++] = origin;
    }
    return error == ENODEV && events->event_count == before ? 0 : error; /* it is offline */
}

static int open_on_cpus(struct opener *opener)
{
    const struct machine *machine = opener->plan->machine;
    bool all_timed = true;
    for (const struct cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++) {
        bool sampled = cpu->kind != NOWHERE && cpulist_has(&opener->plan->cpus, cpu->id);
        struct bits chosen = sampled ? opener->plan->events[cpu->kind] : (struct bits){{0}};
        int error = sampled || (cpu->kind != NOWHERE && !cpu->isolated) ? open_on_cpu(opener, cpu, chosen) : 0;
        if (error)
            return error;
        all_timed &= !bits_empty(chosen);
    }
    opener->events->cpus_per_task = all_timed ? machine->cpu_count : 0;
    return 0;
}

static int connect_and_start(struct sample_events *events, bool on_exec)
{
    int error = ring_share(events->rings, events->ring_count, LARGEST_RING, SMALLEST_WANTED_RING, ALL_RINGS);
    if (error)
        return error;
    for (const struct sample_event *event = events->events; event < events->events + events->event_count; event++) {
        int fd = event->group.fds[0], owner = events->rings[event->ring].fd;
        if ((fd != owner && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, owner)) ||
            (!on_exec && perf_group_switch(&event->group, true)))
            return errno;
    }
    return 0;
}

static const char *cause_and_remedy(int error)
{
    switch (error) {
    case EACCES:
    case EPERM:
        return "the kernel denies it; 'misstop --doctor' says how to get permission";
    case EMFILE:
        return "that takes too many file descriptors, one for each thread on each CPU; raise 'ulimit -Hn', or sample "
               "a cgroup with -G or the whole machine";
    case ENOMEM:
        return "the limit on locked memory leaves no room for a ring buffer on each CPU; " RING_REMEDY;
    case EOPNOTSUPP:
        return "the kernel refuses, as it does where counters cannot interrupt; run a command with --simulate";
    case ENOENT:
        return "this machine has no such counter; sort by page_faults, or run a command with --simulate";
    default:
        return strerror(error);
    }
}

bool sample_events_open(struct sample_events *events, const struct source *source, const struct sampling_plan *plan,
                        struct sampled_places places, struct error *error)
{
    /* At the kernel's own limit, the events would be throttled. */
    int most_hz = (int)file_number(INT_MAX, "/proc/sys/kernel/perf_event_max_sample_rate") / 2;
    struct opener opener = {events, source, plan, places, clamped(most_hz, 1, plan->frequency_hz), NULL};
    events->rings = xcalloc((size_t)plan->machine->cpu_count, sizeof *events->rings);
    events->origins = xcalloc((size_t)plan->machine->cpu_count, sizeof *events->origins);
    events->events = xcalloc(0, sizeof *events->events);
    events->of_tasks = places.count && places.items->inherit;
    int failure = open_on_cpus(&opener);
    if (!failure && events->ring_count)
        failure = connect_and_start(events, places.items->on_exec);
    if (!failure)
        return true;
    struct text names = {0};
    sampling_name_events(plan, &names);
    error_set(error, EXIT_UNCOUNTABLE, "cannot sample %s: %s", text_string(&names), cause_and_remedy(failure));
    text_free(&names);
    sample_events_close(events);
    return false;
}

void sample_events_drain(struct sample_events *events, struct sample_records *records)
{
    for (int i = 0; i < events->ring_count; i++)
        sample_records_drain(records, &events->rings[i], &events->origins[i]);
}

/* An event that follows a task on one CPU is also enabled while the task runs on the others. */
struct sampled_totals sample_events_read(struct sample_events *events)
{
    struct sampled_totals totals = {0};
    for (struct sample_event *event = events->events; event < events->events + events->event_count; event++) {
        struct totals now;
        if (perf_group_read(&event->group, &now))
            continue;
        totals.enabled_ns += event->timed ? (double)excess(now.enabled_ns, event->last.enabled_ns) : 0;
        totals.running_ns += event->timed ? (double)excess(now.running_ns, event->last.running_ns) : 0;
        totals.count += (double)excess(now.counts[0], event->last.counts[0]) * events->origins[event->ring].factor;
        event->last = now;
    }
    if (events->of_tasks)
        totals.enabled_ns = events->cpus_per_task ? totals.enabled_ns / events->cpus_per_task : totals.running_ns;
    return totals;
}

void sample_events_close(struct sample_events *events)
{
    for (int i = 0; i < events->ring_count; i++) {
        events->rings[i].fd = -1; /* which is one of the events' */
        ring_close(&events->rings[i]);
    }
    for (int i = 0; i < events->event_count; i++)
        perf_group_close(&events->events[i].group);
    free(events->rings);
    free(events->origins);
    free(events->events);
    *events = (struct sample_events){0};
}
