#include "ring.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The first is what perf_event_mlock_kb allows each CPU by default. Our records are all far below the last. */
enum { MOST_BYTES = 512 << 10, LEAST_BYTES = 16 << 10, RECORD_WORDS = 64 };

static size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

int ring_map(struct ring *ring, int fd)
{
    for (size_t bytes = MOST_BYTES;; bytes /= 2) {
        void *memory = mmap(NULL, page_bytes() + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (memory != MAP_FAILED) {
            *ring = (struct ring){memory, bytes};
            return 0;
        }
        if (bytes <= LEAST_BYTES || bytes <= page_bytes())
            return errno;
    }
}

void ring_unmap(struct ring *ring)
{
    if (ring->control)
        munmap(ring->control, page_bytes() + ring->data_bytes);
    ring->control = NULL;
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
