#include "chase.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { LINE_BYTES = 64, HUGE_PAGE_BYTES = 2 << 20 };
#define SCRAMBLER UINT32_C(0x9e3779b1) /* odd, and near 2^32 over the golden ratio */

struct cache_line {
    volatile uint32_t key;
    char rest[LINE_BYTES - sizeof(uint32_t)];
};

#ifdef __OPTIMIZE__
const bool chase_is_exact = true;
#else
const bool chase_is_exact = false;
#endif

static long page_faults(void)
{
    struct rusage usage = {0};
    (void)getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt;
}

/* No two pages are alike, so a hypervisor cannot merge them, and no key can be predicted. */
static void fill(struct chase *chase)
{
    uint32_t key = 1;
    for (uint32_t i = 0; i < chase->line_count; i++) {
        key ^= key << 13;
        key ^= key >> 17;
        key ^= key << 5;
        chase->lines[i].key = key;
    }
}

int chase_open(struct chase *chase, size_t bytes)
{
    *chase = (struct chase){.mapped_bytes = bytes + 2 * (size_t)HUGE_PAGE_BYTES, .line_count = bytes / LINE_BYTES};
    chase->mapping = mmap(NULL, chase->mapped_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (chase->mapping == MAP_FAILED)
        return errno;
#ifdef MADV_HUGEPAGE
    (void)madvise(chase->mapping, chase->mapped_bytes, MADV_HUGEPAGE);
#endif
    chase->lines = (struct cache_line *)((char *)chase->mapping + -(uintptr_t)chase->mapping % HUGE_PAGE_BYTES);

    /* MADV_HUGEPAGE is only a hint. If it worked, filling the memory takes far fewer faults than there are pages. */
    long faults_before = page_faults();
    fill(chase);
    chase->huge_pages = (page_faults() - faults_before) * 20 < (long)(bytes / (size_t)sysconf(_SC_PAGESIZE));
    return 0;
}

void chase_close(struct chase *chase)
{
    (void)munmap(chase->mapping, chase->mapped_bytes);
}

/* Sanitizers are off because their checks would add loads. Adding `step` keeps the state out of a short cycle. */
__attribute__((no_sanitize("address", "thread", "undefined"))) void chase_run(struct chase *chase, uint32_t loads)
{
    const struct cache_line *lines = chase->lines;
    uint32_t line_count = chase->line_count;
    uint32_t state = chase->state;
    for (uint32_t step = loads; step > 0; step--)
        state = (state ^ lines[(uint64_t)state * line_count >> 32].key) * SCRAMBLER + step;
    chase->state = state;
}
