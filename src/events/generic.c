/* The kernel's own events, by perf's names. The codes are those of perf_event_open(2). */
#include <stdio.h>

#include "misstop/alloc.h"
#include "private.h"

static const struct {
    const char *name, *alias;
    enum code_type type;
    unsigned code;
    const char *quantity, *description;
} named[] = {
    {"cycles", "cpu-cycles", CODE_GENERIC, 0, "cycles", "cycles in which the CPU is not halted"},
    {"instructions", NULL, CODE_GENERIC, 1, "instructions", "instructions retired"},
    {"cache-references", NULL, CODE_GENERIC, 2, NULL, "accesses to a cache; which one depends on the CPU"},
    {"cache-misses", NULL, CODE_GENERIC, 3, NULL, "misses in a cache; which one depends on the CPU"},
    {"branches", "branch-instructions", CODE_GENERIC, 4, NULL, "branches retired"},
    {"branch-misses", NULL, CODE_GENERIC, 5, NULL, "branches mispredicted"},
    {"bus-cycles", NULL, CODE_GENERIC, 6, NULL, "cycles of the bus clock"},
    {"stalled-cycles-frontend", "idle-cycles-frontend", CODE_GENERIC, 7, NULL, "cycles stalled in the front end"},
    {"stalled-cycles-backend", "idle-cycles-backend", CODE_GENERIC, 8, NULL, "cycles stalled in the back end"},
    {"ref-cycles", NULL, CODE_GENERIC, 9, "ref_cycles", "unhalted cycles at a fixed frequency"},
    {"cpu-clock", NULL, CODE_SOFTWARE, 0, NULL, "nanoseconds of the CPU's clock"},
    {"task-clock", NULL, CODE_SOFTWARE, 1, NULL, "nanoseconds for which a task runs"},
    {"page-faults", "faults", CODE_SOFTWARE, 2, NULL, "page faults"},
    {"context-switches", "cs", CODE_SOFTWARE, 3, NULL, "context switches"},
    {"cpu-migrations", "migrations", CODE_SOFTWARE, 4, NULL, "tasks moved from another CPU"},
    {"minor-faults", NULL, CODE_SOFTWARE, 5, NULL, "page faults that need no disk"},
    {"major-faults", NULL, CODE_SOFTWARE, 6, NULL, "page faults that wait for a disk"},
    {"alignment-faults", NULL, CODE_SOFTWARE, 7, NULL, "unaligned accesses that the kernel mends"},
    {"emulation-faults", NULL, CODE_SOFTWARE, 8, NULL, "instructions that the kernel emulates"},
};

static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node"};

static const struct {
    const char *name;
    unsigned code;
} cache_operations[] = {
    {"loads", 0x000},         {"stores", 0x100},         {"prefetches", 0x200},
    {"load-misses", 0x10000}, {"store-misses", 0x10100}, {"prefetch-misses", 0x10200},
};

enum { CACHE_EVENTS = COUNT_OF(caches) * COUNT_OF(cache_operations), CACHE_NAME_BYTES = 32 };

/* Names the nth generic cache event, and returns its code. */
static unsigned cache_event(int nth, char name[CACHE_NAME_BYTES])
{
    int cache = nth / COUNT_OF(cache_operations), operation = nth % COUNT_OF(cache_operations);
    snprintf(name, CACHE_NAME_BYTES, "%s-%s", caches[cache], cache_operations[operation].name);
    return (unsigned)cache | cache_operations[operation].code;
}

bool encode_generic(const char *name, struct event *event)
{
    for (int i = 0; i < COUNT_OF(named); i++) {
        if (text_same(name, named[i].name) || (named[i].alias && text_same(name, named[i].alias))) {
            event->software = named[i].type == CODE_SOFTWARE;
            event->type = named[i].type;
            event->code = named[i].code;
            return true;
        }
    }
    for (int i = 0; i < CACHE_EVENTS; i++) {
        char known[CACHE_NAME_BYTES];
        unsigned code = cache_event(i, known);
        if (text_same(name, known)) {
            event->software = false;
            event->type = CODE_CACHE;
            event->code = code;
            return true;
        }
    }
    return false;
}

const char *encode_generic_quantity(const struct event *event)
{
    for (int i = 0; i < COUNT_OF(named); i++)
        if (event->type == named[i].type && event->code == named[i].code)
            return named[i].quantity;
    return NULL;
}

void encode_each_generic(event_visitor *visit, void *context)
{
    if (!encode_to_codes)
        return;
    for (int i = 0; i < COUNT_OF(named); i++)
        visit(context, named[i].name, named[i].description);
    for (int i = 0; i < CACHE_EVENTS; i++) {
        char name[CACHE_NAME_BYTES];
        cache_event(i, name);
        visit(context, name, "a generic event: what it counts, if anything, depends on the CPU");
    }
}
