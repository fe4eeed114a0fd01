#include "ring.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The longest record is PERF_RECORD_MMAP or PERF_RECORD_CGROUP, which hold a path. */
enum { LEAST_BYTES = 16 << 10, RECORD_WORDS = (PATH_MAX + 128) / sizeof(uint64_t) };

static size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

/* The kernel charges a ring to the user's perf_event_mlock_kb for each CPU, then to the process's RLIMIT_MEMLOCK, and
 * gives EPERM when both are used up. */
int ring_map(struct ring *ring, size_t data_bytes)
{
    void *memory = mmap(NULL, page_bytes() + data_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
    if (memory == MAP_FAILED)
        return errno == EPERM ? ENOMEM : errno;
    *ring = (struct ring){ring->fd, memory, data_bytes};
    return 0;
}

static void ring_unmap(struct ring *ring)
{
    if (ring->control)
        munmap(ring->control, page_bytes() + ring->data_bytes);
    ring->control = NULL;
}

void ring_close(struct ring *ring)
{
    ring_unmap(ring);
    if (ring->fd >= 0)
        close(ring->fd);
}

static int map_all(struct ring *rings, int count, size_t data_bytes)
{
    for (int i = 0; i < count; i++) {
        int error = ring_map(&rings[i], data_bytes);
        if (!error)
            continue;
        while (i > 0)
            ring_unmap(&rings[--i]);
        return error;
    }
    return 0;
}

int ring_share(struct ring *rings, int count, size_t largest, size_t smallest, size_t total)
{
    size_t data_bytes = largest;
    while (data_bytes > smallest && (size_t)count > total / data_bytes)
        data_bytes /= 2;
    for (;; data_bytes /= 2) {
        int error = map_all(rings, count, data_bytes);
        if (error != ENOMEM || data_bytes <= LEAST_BYTES || data_bytes <= page_bytes())
            return error;
    }
}

static void copy_out(const struct ring *ring, const char *data, uint64_t from, void *to, size_t bytes)
{
    size_t offset = (size_t)(from & (ring->data_bytes - 1));
    size_t before_end = bytes < ring->data_bytes - offset ? bytes : ring->data_bytes - offset;
    memcpy(to, data + offset, before_end);
    memcpy((char *)to + before_end, data, bytes - before_end);
}

bool ring_drain(struct ring *ring, record_visitor *visit, void *context)
{
    const char *data = (const char *)ring->control + page_bytes();
    uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE), tail = ring->control->data_tail;
    uint64_t words[RECORD_WORDS];
    bool full = head - tail + sizeof words > ring->data_bytes;
    struct perf_event_header header;
    for (; tail < head; tail += header.size) {
        copy_out(ring, data, tail, &header, sizeof header);
        if (header.size < sizeof header)
            break;
        size_t bytes = header.size - sizeof header;
        if (bytes <= sizeof words) {
            copy_out(ring, data, tail + sizeof header, words, bytes);
            visit(context, &header, words, bytes / sizeof *words);
        }
    }
    __atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
    return full;
}
