#include "switch_records.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "misstop/alloc.h"

enum { TIMER_PERIOD_NS = 200000 };

/* A switch takes some 180 bytes, and a CPU can fill 512 KiB in less than the 20 ms between drains. The largest ring
 * holds the switches of 10,000 threads that wake together. Big machines get smaller ones, to bound the total. */
enum { LARGEST_RING = 4 << 20, SMALLEST_WANTED_RING = 512 << 10, ALL_RINGS = 64 << 20 };

/* A sample is: id, task, time, the group's read, and last the cgroup. */
enum { SAMPLE_ID, SAMPLE_TASK, SAMPLE_TIME, SAMPLE_READ };

/* Context switches happen in the kernel, so this event must not exclude the kernel, even with --user. */
struct perf_event_attr switch_records_leader(struct switch_records_settings settings)
{
    struct perf_event_attr attr = task_records_attr(PERF_COUNT_SW_CONTEXT_SWITCHES, MODE_BOTH);
    attr.sample_type |= PERF_SAMPLE_READ | (settings.samples_cgroup ? PERF_SAMPLE_CGROUP : 0);
    return attr;
}

/* A leader on this thread, which is never enabled. Returns a descriptor, or minus an errno. */
static int open_probe(struct switch_records_settings settings)
{
    struct perf_event_attr attr = switch_records_leader(settings);
    return perf_open_one(&attr, &(struct perf_place){.pid = 0, .cpu = -1}, -1);
}

/* This user's other processes may hold part of perf_event_mlock_kb, so only mapping the rings shows what is left. */
int switch_records_probe(int count, struct switch_records_settings *settings)
{
    struct ring *rings = xcalloc((size_t)count, sizeof *rings);
    int opened = 0, error = 0;
    settings->samples_cgroup = true;
    while (opened < count) {
        int fd = open_probe(*settings);
        if (fd >= 0) {
            rings[opened++].fd = fd;
        } else if (fd == -EINVAL && settings->samples_cgroup) {
            settings->samples_cgroup = false;
        } else {
            error = -fd;
            break;
        }
    }
    if (!error)
        error = ring_share(rings, count, LARGEST_RING, SMALLEST_WANTED_RING, ALL_RINGS);
    settings->ring_bytes = rings[0].data_bytes;
    while (opened > 0)
        ring_close(&rings[--opened]);
    free(rings);
    return error;
}

static int send_to_ring(const struct switch_records *records, int fd, uint64_t *id)
{
    if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, records->ring.fd) || ioctl(fd, PERF_EVENT_IOC_ID, id))
        return errno;
    return 0;
}

static void arm_timer(const struct switch_records *records)
{
    ioctl(records->timer_fd, PERF_EVENT_IOC_REFRESH, 1);
}

static int open_events(struct switch_records *records)
{
    struct perf_place place = {.pid = -1, .cpu = records->cpu};
    struct perf_event_attr switches = task_records_attr(PERF_COUNT_SW_DUMMY, MODE_BOTH);
    struct perf_event_attr timer = task_records_attr(PERF_COUNT_SW_CPU_CLOCK, MODE_BOTH);
    timer.sample_period = TIMER_PERIOD_NS;
    switches.context_switch = switches.comm = switches.task = 1;
    switches.cgroup = records->settings.samples_cgroup;
    if ((records->ring.fd = perf_open_one(&switches, &place, -1)) < 0)
        return -records->ring.fd;
    if ((records->timer_fd = perf_open_one(&timer, &place, -1)) < 0)
        return -records->timer_fd;
    int error = ring_map(&records->ring, records->settings.ring_bytes);
    if (error || (error = send_to_ring(records, records->timer_fd, &records->timer_id)))
        return error;
    return ioctl(records->ring.fd, PERF_EVENT_IOC_ENABLE, 0) ? errno : 0;
}

struct switch_records *switch_records_open(int cpu, struct switch_records_settings settings,
                                           struct task_names *task_names, int *error)
{
    struct switch_records *records = xcalloc(1, sizeof *records);
    *records = (struct switch_records){settings, cpu, .ring.fd = -1, .timer_fd = -1};
    records->accounting = (struct accounting){.task_names = task_names, .running = {UNKNOWN_TASK, UNKNOWN_TASK}};
    *error = open_events(records);
    if (*error) {
        switch_records_close(records);
        return NULL;
    }
    records->accounting.since_ns = (uint64_t)clock_now_ns();
    arm_timer(records);
    return records;
}

void switch_records_close(struct switch_records *records)
{
    if (!records)
        return;
    if (records->timer_fd >= 0)
        close(records->timer_fd);
    ring_close(&records->ring);
    accounting_free(&records->accounting);
    free(records);
}

int switch_records_join(struct switch_records *records, struct cpu_group *group)
{
    int error = send_to_ring(records, group->group.fds[0], &group->accounted.id);
    if (error)
        return error;
    group->records = records;
    group->accounted.handle = group;
    group->accounted.event_count = group->group.fd_count - group->group.first;
    accounting_add(&records->accounting, &group->accounted);
    return 0;
}

static void take_sample(struct switch_records *records, const uint64_t *words, size_t count)
{
    struct totals totals;
    int cgroup = records->settings.samples_cgroup ? (int)words[count - 1] : UNKNOWN_CGROUP;
    if (words[SAMPLE_ID] == records->timer_id)
        accounting_timer_sample(&records->accounting, task_id_in(words[SAMPLE_TASK]), words[SAMPLE_TIME]);
    for (struct accounted_group *accounted = records->accounting.groups; accounted; accounted = accounted->next)
        if (accounted->id == words[SAMPLE_ID] && !perf_group_decode(&((struct cpu_group *)accounted)->group,
                                                                    words + SAMPLE_READ, count - SAMPLE_READ, &totals))
            accounting_sample(&records->accounting, accounted, task_id_in(words[SAMPLE_TASK]), cgroup, &totals);
}

static void note_lost_records(struct switch_records *records)
{
    accounting_records_lost(&records->accounting);
    arm_timer(records);
}

static void take_record(void *context, const struct perf_event_header *header, const uint64_t *words, size_t count)
{
    struct switch_records *records = context;
    if (header->type == PERF_RECORD_SAMPLE && count >= SAMPLE_READ)
        take_sample(records, words, count);
    if (header->type == PERF_RECORD_SAMPLE || count <= TRAILER_WORDS)
        return;
    const uint64_t *trailer = words + count - TRAILER_WORDS;
    if (header->type == PERF_RECORD_SWITCH_CPU_WIDE) {
        /* A switch is reported twice, by the task that leaves and by the one that comes. */
        struct task_id own = task_id_in(trailer[TRAILER_TASK]), other = task_id_in(words[0]);
        if (header->misc & PERF_RECORD_MISC_SWITCH_OUT)
            accounting_switch(&records->accounting, own, other, trailer[TRAILER_TIME]);
        else if (own.tid != records->accounting.running.tid)
            accounting_switch(&records->accounting, other, own, trailer[TRAILER_TIME]);
    } else if (header->type == PERF_RECORD_LOST) {
        records->lost_records += words[1];
        note_lost_records(records);
    } else {
        task_names_add_record(records->accounting.task_names, header, words, count);
    }
}

void switch_records_drain(struct switch_records *records)
{
    if (ring_drain(&records->ring, take_record, records))
        note_lost_records(records);
}
