#include "task_rings.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "misstop/alloc.h"

/* A process writes about 1 KiB of records. These sizes leave most of perf_event_mlock_kb to other programs. */
enum { ALL_RINGS = 1 << 20, SMALLEST_WANTED_RING = 128 << 10, WAKEUP_BYTES = 8 << 10 };

/* Each event takes over 1 KiB of the kernel's memory, and some microseconds to open. */
enum { MOST_EVENTS = 16384 };

/* Counters matter more, so these events may use only a quarter of the descriptors beyond the first few. */
enum { DESCRIPTOR_SHARE = 4, FIRST_DESCRIPTORS = 64 };

/* exclude_kernel does not filter these records, and user mode needs the least permission. */
static struct perf_event_attr dummy_attr(void)
{
    return task_records_attr(PERF_COUNT_SW_DUMMY, MODE_USER);
}

/* Returns a descriptor, or minus an errno. */
static int open_event(struct perf_event_attr attr, struct perf_place place)
{
    int fd = perf_open_one(&attr, &place, -1);
    if (fd < 0 || procfs_has_descriptors_after(fd))
        return fd;
    close(fd);
    return -EMFILE;
}

/* The rings belong to events on our own process, since poll keeps returning POLLHUP for a task that has exited. */
static int open_rings(struct task_rings *rings)
{
    struct perf_event_attr attr = dummy_attr();
    attr.watermark = 1;
    attr.wakeup_watermark = WAKEUP_BYTES;
    for (int i = 0; i < rings->machine->cpu_count; i++) {
        int fd = open_event(attr, (struct perf_place){.pid = getpid(), .cpu = rings->machine->cpus[i].id});
        if (fd < 0)
            return -fd;
        rings->rings[rings->ring_count++].fd = fd;
    }
    return ring_share(rings->rings, rings->ring_count, ALL_RINGS, SMALLEST_WANTED_RING, ALL_RINGS);
}

int task_rings_open(struct task_rings *rings)
{
    if (!task_rings_have_room(rings, 1))
        return EMFILE;
    rings->rings = xcalloc((size_t)rings->machine->cpu_count, sizeof *rings->rings);
    int error = open_rings(rings);
    if (error)
        task_rings_close(rings);
    return error;
}

int task_rings_add(struct task_rings *rings, int tid)
{
    struct perf_event_attr attr = dummy_attr();
    attr.task = attr.comm = attr.comm_exec = attr.mmap = 1;
    attr.disabled = 0;
    for (int i = 0; i < rings->ring_count; i++) {
        int fd = open_event(attr, (struct perf_place){.pid = tid, .cpu = rings->machine->cpus[i].id, .inherit = true});
        if (fd < 0)
            return -fd;
        ids_add(&rings->events, fd);
        if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, rings->rings[i].fd))
            return errno;
    }
    return 0;
}

bool task_rings_have_room(const struct task_rings *rings, int task_count)
{
    struct rlimit limit;
    rlim_t needed = (rlim_t)rings->events.count + ((rlim_t)task_count + 1) * (rlim_t)rings->machine->cpu_count;
    return needed <= MOST_EVENTS && getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
           FIRST_DESCRIPTORS + DESCRIPTOR_SHARE * needed <= limit.rlim_cur;
}

static void take_record(void *context, const struct perf_event_header *header, const uint64_t *words, size_t count)
{
    struct task_rings *rings = context;
    rings->lost |= header->type == PERF_RECORD_LOST;
    task_records_add(&rings->records, header, words, count);
}

static void drain_each(struct task_rings *rings)
{
    for (int i = 0; i < rings->ring_count; i++)
        if (ring_drain(&rings->rings[i], take_record, rings))
            rings->lost = true;
}

void task_rings_drain(struct task_rings *rings, task_record_visitor *visit, void *context)
{
    drain_each(rings);
    if (!rings->records.count)
        return;
    uint64_t latest_ns = rings->records.latest_ns;
    drain_each(rings);
    task_records_take(&rings->records, latest_ns, visit, context);
}

void task_rings_close(struct task_rings *rings)
{
    for (int i = 0; i < rings->events.count; i++)
        close(rings->events.items[i]);
    for (int i = 0; i < rings->ring_count; i++)
        ring_close(&rings->rings[i]);
    free(rings->events.items);
    free(rings->rings);
    task_records_free(&rings->records);
    *rings = (struct task_rings){.machine = rings->machine};
}
