/* Runs the self-test on silicon that a JSON model on standard input describes, on the fake source. With the
 * argument "doctor" it runs the doctor's chase, and prints "KIND live|silent CODE" for each event that is settled.
 *
 * {"guest": false, "huge_pages": true, "kinds": [KIND...]}, with one CPU of each KIND:
 *   "profile"           a name or a path
 *   "told", "real"      the three caches' KiB, as the OS gives them and as they are
 *   "room"              a group of more events opens and never runs
 *   "allowed"           whether the thread may run there
 *   "ns"                the time of a load that L1D, L2, L3 or RAM serves
 *   "events"            by code in hexadecimal, the count for each of those; any other code counts nothing */
#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>

#include "../unit/fake_source.h"
#include "doctor/selftest/selftest.h"
#include "doctor/silence.h"
#include "misstop/alloc.h"

static json_t *model;
static double chased_bytes;

static json_t *of_kind(int kind, const char *key)
{
    return json_object_get(json_array_get(json_object_get(model, "kinds"), (size_t)kind), key);
}

static double element(const json_t *array, int index)
{
    return json_number_value(json_array_get(array, (size_t)index));
}

/* The mean over the levels that serve the chase. Each cache holds its share of the lines, and of those before. */
static double per_load(const json_t *by_depth)
{
    double mean = 0;
    double served = 0;
    for (int depth = 0; depth < DEPTHS; depth++) {
        double held = depth == DEPTH_RAM ? 1 : element(of_kind(fake.task_cpu, "real"), depth) * 1024 / chased_bytes;
        double share = fmax(fmin(held, 1) - served, 0);
        mean += share * element(by_depth, depth);
        served += share;
    }
    return mean;
}

static double ns_per_load(void)
{
    return per_load(of_kind(fake.task_cpu, "ns"));
}

static double rate(const struct target_spec *target, const struct event *event, int counter)
{
    (void)counter;
    char code[32];
    snprintf(code, sizeof code, "0x%llx", (unsigned long long)event->code);
    return per_load(json_object_get(of_kind(target->kind, "events"), code)) / ns_per_load() * 1e9;
}

static void run_loads(struct chase *chase, uint32_t loads)
{
    (void)chase;
    fake_advance(llround(loads * ns_per_load()));
}

static int pin(int cpu)
{
    if (!json_is_true(of_kind(cpu, "allowed")))
        return EINVAL;
    fake.task_cpu = cpu;
    return 0;
}

static int open_chase(struct chase *chase, size_t bytes)
{
    chased_bytes = (double)bytes;
    chase->huge_pages = json_is_true(json_object_get(model, "huge_pages"));
    return 0;
}

static void close_chase(struct chase *chase)
{
    (void)chase;
}

static struct machine *modelled_machine(int kind_count)
{
    struct machine *machine = machine_new(kind_count);
    machine->kind_count = kind_count;
    machine->tsc_khz = 2000000; /* as in the rig, whose reference cycles the model has */
    if (json_is_true(json_object_get(model, "guest")))
        text_copy(machine->hypervisor, sizeof machine->hypervisor, "a model");
    for (int kind = 0; kind < kind_count; kind++) {
        machine->cpus[kind] = (struct cpu){.id = kind, .kind = kind, .core = kind};
        for (int level = 0; level < CACHE_LEVELS; level++)
            machine->cpus[kind].cache_bytes[level] = (uint64_t)element(of_kind(kind, "told"), level) << 10;
    }
    machine_number(machine);
    return machine;
}

static struct catalog *modelled_catalog(int kind_count, struct error *error)
{
    struct profile *profiles[MAX_KINDS];
    for (int kind = 0; kind < kind_count; kind++) {
        profiles[kind] = profile_load(json_string_value(of_kind(kind, "profile")), &(struct profile_setting){0}, error);
        if (!profiles[kind])
            return NULL;
    }
    return catalog_new(profiles, kind_count, error);
}

static void open_source(int kind_count)
{
    struct fake_settings settings = {
        .counters = MAX_GROUP_EVENTS, .rate = rate, .cannot_multiplex = true, .self_only = true};
    fake_open(modelled_machine(kind_count), settings);
    fake.source.mode = MODE_USER;
    for (int cpu = 0; cpu < kind_count; cpu++)
        fake.held[cpu] = settings.counters - (int)json_integer_value(of_kind(cpu, "room"));
}

static int print_silences(struct source *source, const struct catalog *catalog, struct workload *workload)
{
    for (int kind = 0; kind < catalog->kind_count; kind++) {
        const struct profile *profile = catalog->profiles[kind];
        struct pinned_thread thread = pin_to_kind(source, workload, kind);
        struct silence silence = silence_find(&thread, profile);
        BITS_EACH (event, bits_union(silence.live, silence.silent))
            printf("%d %s %#llx\n", kind, bits_has(silence.live, event) ? "live" : "silent",
                   (unsigned long long)profile->events[event].code);
    }
    return EXIT_DONE;
}

int main(int argc, char **argv)
{
    model = json_loadf(stdin, 0, NULL);
    int kind_count = (int)json_array_size(json_object_get(model, "kinds"));
    struct error error = {.text = "no model"};
    struct catalog *catalog = kind_count ? modelled_catalog(kind_count, &error) : NULL;
    if (!catalog) {
        report("%s", error.text);
        return EXIT_USAGE;
    }
    open_source(kind_count);
    int64_t start_ns = fake.now_ns;
    struct workload workload = {fake.clock, UINT64_C(16) << 30, pin, open_chase, run_loads, .close = close_chase};
    bool doctor = argc > 1 && text_same(argv[1], "doctor");
    int status =
        doctor ? print_silences(&fake.source, catalog, &workload) : selftest_with(&fake.source, catalog, &workload);
    fprintf(stderr, "took %.1f s\n", (double)(fake.now_ns - start_ns) / 1e9);
    catalog_release(catalog);
    machine_release(fake.source.machine);
    json_decref(model);
    return status;
}
