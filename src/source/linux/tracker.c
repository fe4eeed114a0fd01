#include "tracker.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "misstop/alloc.h"

enum { SPOTTER_PERIOD_NS = 200000 };

/* A sample is: id, task, time, then the group's read. Other records end in: task, time, id. */
enum { SAMPLE_ID, SAMPLE_TASK, SAMPLE_TIME, SAMPLE_READ };
enum { TRAILER_TASK, TRAILER_TIME, TRAILER_WORDS = 3 };

/* Switches happen in the kernel, so these events must see it whatever mode is counted. */
static struct perf_event_attr recording_attr(uint64_t config, uint64_t period)
{
    struct perf_event_attr attr = perf_software_attr(config, MODE_BOTH);
    attr.sample_period = period;
    attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    attr.sample_id_all = attr.use_clockid = attr.disabled = 1;
    attr.clockid = CLOCK_MONOTONIC;
    return attr;
}

struct perf_event_attr tracker_leader(void)
{
    struct perf_event_attr attr = recording_attr(PERF_COUNT_SW_CONTEXT_SWITCHES, 1);
    attr.sample_type |= PERF_SAMPLE_READ;
    return attr;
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
    struct perf_event_attr switches = recording_attr(PERF_COUNT_SW_DUMMY, 1);
    struct perf_event_attr spotter = recording_attr(PERF_COUNT_SW_CPU_CLOCK, SPOTTER_PERIOD_NS);
    switches.context_switch = switches.comm = switches.task = 1;
    if ((tracker->switches_fd = perf_open_one(&switches, &place, -1)) < 0)
        return -tracker->switches_fd;
    if ((tracker->spotter_fd = perf_open_one(&spotter, &place, -1)) < 0)
        return -tracker->spotter_fd;
    int error = ring_map(&tracker->ring, tracker->switches_fd);
    if (error || (error = send_to_ring(tracker, tracker->spotter_fd, &tracker->spotter_id)))
        return error;
    return ioctl(tracker->switches_fd, PERF_EVENT_IOC_ENABLE, 0) ? errno : 0;
}

struct tracker *tracker_open(int cpu, struct roster *roster, int *error)
{
    struct tracker *tracker = xcalloc(1, sizeof *tracker);
    *tracker = (struct tracker){.cpu = cpu, .switches_fd = -1, .spotter_fd = -1};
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

/* Two 32-bit numbers in the order of memory, whatever the machine's byte order. */
static struct task_id pair_in(uint64_t word)
{
    struct task_id pair;
    memcpy(&pair, &word, sizeof pair);
    return pair;
}

static void take_sample(struct tracker *tracker, const uint64_t *words, size_t count)
{
    struct totals totals;
    if (words[SAMPLE_ID] == tracker->spotter_id)
        cpu_ledger_spot(&tracker->ledger, pair_in(words[SAMPLE_TASK]), words[SAMPLE_TIME]);
    for (struct ledger_group *books = tracker->ledger.groups; books; books = books->next)
        if (books->id == words[SAMPLE_ID] && !perf_group_decode(&((struct tracked_group *)books)->group,
                                                                words + SAMPLE_READ, count - SAMPLE_READ, &totals))
            cpu_ledger_sample(&tracker->ledger, books, pair_in(words[SAMPLE_TASK]), &totals);
}

static void take_fork(struct tracker *tracker, const uint64_t *words)
{
    struct task_id pids = pair_in(words[0]), tids = pair_in(words[1]); /* each the child's, then the parent's */
    if (pids.pid > 0 && pids.tid > 0)
        roster_fork(tracker->ledger.roster, (struct task_id){pids.pid, tids.pid}, (struct task_id){pids.tid, tids.tid});
}

static void take_name(struct tracker *tracker, const uint64_t *words, size_t count)
{
    char *name = xstrndup((const char *)(words + 1), (count - 1) * sizeof *words);
    if (pair_in(words[0]).tid > 0)
        roster_rename(tracker->ledger.roster, pair_in(words[0]), name);
    free(name);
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
        struct task_id own = pair_in(trailer[TRAILER_TASK]), other = pair_in(words[0]);
        if (header->misc & PERF_RECORD_MISC_SWITCH_OUT)
            cpu_ledger_switch(&tracker->ledger, own, other, trailer[TRAILER_TIME]);
        else if (own.tid != tracker->ledger.running.tid)
            cpu_ledger_switch(&tracker->ledger, other, own, trailer[TRAILER_TIME]);
    } else if (header->type == PERF_RECORD_FORK) {
        take_fork(tracker, words);
    } else if (header->type == PERF_RECORD_COMM) {
        take_name(tracker, words, count - TRAILER_WORDS);
    } else if (header->type == PERF_RECORD_LOST) {
        tracker->lost_records += words[1];
        lose(tracker);
    }
}

void tracker_drain(struct tracker *tracker)
{
    if (ring_drain(&tracker->ring, take_record, tracker))
        lose(tracker);
}
