#include "switch_records.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "misstop/alloc.h"

enum { SPOTTER_PERIOD_NS = 200000 };

/* A switch takes some 180 bytes, and a CPU can fill 512 KiB in less than the 20 ms between drains. The largest ring
 * holds the switches of 10,000 threads that wake together. Big machines get smaller ones, to bound the total. */
enum { LARGEST_RING = 4 << 20, SMALLEST_WANTED_RING = 512 << 10, ALL_RINGS = 64 << 20 };

/* A sample is: id, task, time, the group's read, and last the cgroup. */
enum { SAMPLE_ID, SAMPLE_TASK, SAMPLE_TIME, SAMPLE_READ };

/* Switches happen in the kernel, so a tracker's events must see it whatever mode is counted. */
struct perf_event_attr tracker_leader(struct tracker_settings settings)
{
    struct perf_event_attr attr = task_records_attr(PERF_COUNT_SW_CONTEXT_SWITCHES, MODE_BOTH);
    attr.sample_type |= PERF_SAMPLE_READ | (settings.samples_cgroup ? PERF_SAMPLE_CGROUP : 0);
    return attr;
}

/* A leader on this thread, which is never enabled. Returns a descriptor, or minus an errno. */
static int open_probe(struct tracker_settings settings)
{
    struct perf_event_attr attr = tracker_leader(settings);
    return perf_open_one(&attr, &(struct perf_place){.pid = 0, .cpu = -1}, -1);
}

static int probe_rings(const int *fds, int count, struct tracker_settings *settings)
{
    size_t wanted = LARGEST_RING;
    while (wanted > SMALLEST_WANTED_RING && (size_t)count > ALL_RINGS / wanted)
        wanted /= 2;
    struct ring *rings = xcalloc((size_t)count, sizeof *rings);
    int error = ring_share(rings, fds, count, wanted);
    settings->ring_bytes = rings[0].data_bytes;
    for (int i = 0; i < count; i++)
        ring_unmap(&rings[i]);
    free(rings);
    return error;
}

/* Other processes of this user may hold part of the allowance, so only mapping the rings shows what is left. */
int tracker_probe(int count, struct tracker_settings *settings)
{
    int *fds = xcalloc((size_t)count, sizeof *fds), opened = 0, error = 0;
    settings->samples_cgroup = true;
    while (opened < count) {
        int fd = open_probe(*settings);
        if (fd >= 0) {
            fds[opened++] = fd;
        } else if (fd == -EINVAL && settings->samples_cgroup) {
            settings->samples_cgroup = false;
        } else {
            error = -fd;
            break;
        }
    }
    if (!error)
        error = probe_rings(fds, count, settings);
    while (opened > 0)
        close(fds[--opened]);
    free(fds);
    return error;
}

static int send_to_ring(const struct tracker *tracker, int fd, uint64_t *id)
{
    return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, tracker->switches_fd) || ioctl(fd, PERF_EVENT_IOC_ID, id) ? errno : 0;
}

static void arm_spotter(const struct tracker *tracker)
{
    ioctl(tracker->spotter_fd, PERF_EVENT_IOC_REFRESH, 1);
}

static int open_events(struct tracker *tracker)
{
    struct perf_place place = {.pid = -1, .cpu = tracker->cpu};
    struct perf_event_attr switches = task_records_attr(PERF_COUNT_SW_DUMMY, MODE_BOTH);
    struct perf_event_attr spotter = task_records_attr(PERF_COUNT_SW_CPU_CLOCK, MODE_BOTH);
    spotter.sample_period = SPOTTER_PERIOD_NS;
    switches.context_switch = switches.comm = switches.task = 1;
    switches.cgroup = tracker->settings.samples_cgroup;
    if ((tracker->switches_fd = perf_open_one(&switches, &place, -1)) < 0)
        return -tracker->switches_fd;
    if ((tracker->spotter_fd = perf_open_one(&spotter, &place, -1)) < 0)
        return -tracker->spotter_fd;
    int error = ring_map(&tracker->ring, tracker->switches_fd, tracker->settings.ring_bytes);
    if (error || (error = send_to_ring(tracker, tracker->spotter_fd, &tracker->spotter_id)))
        return error;
    return ioctl(tracker->switches_fd, PERF_EVENT_IOC_ENABLE, 0) ? errno : 0;
}

struct tracker *tracker_open(int cpu, struct tracker_settings settings, struct roster *roster, int *error)
{
    struct tracker *tracker = xcalloc(1, sizeof *tracker);
    *tracker = (struct tracker){settings, cpu, .switches_fd = -1, .spotter_fd = -1};
    tracker->ledger = (struct cpu_ledger){.roster = roster, .running = {UNKNOWN_TASK, UNKNOWN_TASK}};
    *error = open_events(tracker);
    if (*error) {
        tracker_close(tracker);
        return NULL;
    }
    tracker->ledger.since_ns = (uint64_t)clock_now_ns();
    arm_spotter(tracker);
    return tracker;
}

void tracker_close(struct tracker *tracker)
{
    if (!tracker)
        return;
    ring_unmap(&tracker->ring);
    if (tracker->spotter_fd >= 0)
        close(tracker->spotter_fd);
    if (tracker->switches_fd >= 0)
        close(tracker->switches_fd);
    cpu_ledger_free(&tracker->ledger);
    free(tracker);
}

int tracker_join(struct tracker *tracker, struct tracked_group *group)
{
    int error = send_to_ring(tracker, group->group.fds[0], &group->books.id);
    if (error)
        return error;
    group->tracker = tracker;
    group->books.handle = group;
    group->books.event_count = group->group.fd_count - group->group.first;
    cpu_ledger_add(&tracker->ledger, &group->books);
    return 0;
}

static void take_sample(struct tracker *tracker, const uint64_t *words, size_t count)
{
    struct totals totals;
    int cgroup = tracker->settings.samples_cgroup ? (int)words[count - 1] : UNKNOWN_CGROUP;
    if (words[SAMPLE_ID] == tracker->spotter_id)
        cpu_ledger_spot(&tracker->ledger, task_id_in(words[SAMPLE_TASK]), words[SAMPLE_TIME]);
    for (struct ledger_group *books = tracker->ledger.groups; books; books = books->next)
        if (books->id == words[SAMPLE_ID] && !perf_group_decode(&((struct tracked_group *)books)->group,
                                                                words + SAMPLE_READ, count - SAMPLE_READ, &totals))
            cpu_ledger_sample(&tracker->ledger, books, task_id_in(words[SAMPLE_TASK]), cgroup, &totals);
}

static void lose(struct tracker *tracker)
{
    cpu_ledger_lose(&tracker->ledger);
    arm_spotter(tracker);
}

static void take_record(void *context, const struct perf_event_header *header, const uint64_t *words, size_t count)
{
    struct tracker *tracker = context;
    if (header->type == PERF_RECORD_SAMPLE && count >= SAMPLE_READ)
        take_sample(tracker, words, count);
    if (header->type == PERF_RECORD_SAMPLE || count <= TRAILER_WORDS)
        return;
    const uint64_t *trailer = words + count - TRAILER_WORDS;
    if (header->type == PERF_RECORD_SWITCH_CPU_WIDE) {
        /* A switch is reported twice, by the task that leaves and by the one that comes. */
        struct task_id own = task_id_in(trailer[TRAILER_TASK]), other = task_id_in(words[0]);
        if (header->misc & PERF_RECORD_MISC_SWITCH_OUT)
            cpu_ledger_switch(&tracker->ledger, own, other, trailer[TRAILER_TIME]);
        else if (own.tid != tracker->ledger.running.tid)
            cpu_ledger_switch(&tracker->ledger, other, own, trailer[TRAILER_TIME]);
    } else if (header->type == PERF_RECORD_LOST) {
        tracker->lost_records += words[1];
        lose(tracker);
    } else {
        roster_add_record(tracker->ledger.roster, header, words, count);
    }
}

void tracker_drain(struct tracker *tracker)
{
    if (ring_drain(&tracker->ring, take_record, tracker))
        lose(tracker);
}
