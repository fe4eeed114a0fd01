/* Turns sampling on while counts by function are wanted, keeps counters free for it, and adapts its frequency. */
#include <math.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/integers.h"
#include "state.h"

/* For all CPUs together. Naming a sample takes a few microseconds, so this costs about 1% of a CPU. */
enum { WANTED_SAMPLES_PER_S = 4000 };

/* A hardware event costs the program an interrupt for each sample, and a software event only a record. */
enum { LOWEST_HZ = 19, HIGHEST_HARDWARE_HZ = 997, HIGHEST_SOFTWARE_HZ = 3989 };

/* The share of a machine's CPUs that is taken to be busy until the first samples are in. */
#define FIRST_BUSY_SHARE 0.25

/* A change of frequency reopens the events, so it is raised only this long after the last. */
#define RAISE_PAUSE_NS (5 * NS_PER_S)
#define SETTLE_NS (200 * NS_PER_MS)

/* How long to wait for samples that are still being named, at the end of a tick and of the run. */
#define TICK_PATIENCE_NS (20 * NS_PER_MS)
#define LAST_PATIENCE_NS (10 * NS_PER_S)

void sampling_stop(struct sampler *sampler)
{
    if (sampler->sampling.open)
        sampler->source->ops->stop_sampling(sampler->source);
    sampler->sampling.open = false;
}

static struct bits hardware_events(const struct sampling_plan *plan, int kind)
{
    struct bits events = {{0}};
    BITS_EACH (event, plan->events[kind])
        if (!plan->catalog->profiles[kind]->events[event].software)
            events = bits_with(events, event);
    return events;
}

static bool takes_counters(const struct sampling_plan *plan)
{
    for (int kind = 0; kind < MAX_KINDS; kind++)
        if (!bits_empty(hardware_events(plan, kind)))
            return true;
    return false;
}

static bool choose(struct sampler *sampler, const struct plan *plan, struct sampling_plan *chosen)
{
    struct error error;
    if (sampling_choose(plan, sampler->request.code_column, chosen, &error))
        return true;
    xreplace(&sampler->sampling.refusal, error.text);
    return false;
}

bool sampling_reserve_counters(struct sampler *sampler, const struct plan *plan)
{
    struct sampling *sampling = &sampler->sampling;
    struct sampling_plan chosen = {0};
    xreplace(&sampling->refusal, NULL);
    sampling->wanted = sampler->request.code && sampler->source->ops->start_sampling && choose(sampler, plan, &chosen);
    for (int kind = 0; kind < sampler->catalog->kind_count; kind++) {
        struct probes *probes = &sampler->probes[kind];
        probes->sampled = hardware_events(&chosen, kind);
        /* Our own sampling would look like another user of the counters. */
        if (!sampling->wanted || (!probes->measured && !bits_empty(hardware_events(&sampling->plan, kind))))
            sampling_stop(sampler);
    }
    if (sampling->wanted && (!sampling->open || strcmp(chosen.quantity, sampling->plan.quantity) != 0)) {
        sampling->plan = chosen;
        sampling->stale = true;
    }
    return takes_counters(&chosen);
}

/* The CPUs that are counted, or all of them where the targets are tasks. */
static struct cpulist sampled_cpus(const struct sampler *sampler, bool *leaves_some_out, int *count)
{
    struct cpulist counted = {{0}}, cpus = {{0}};
    for (const struct target *target = sampler->targets; target < sampler->targets + sampler->target_count; target++) {
        if (target->spec.owner == OWNER_CPU && target->counted)
            cpulist_add(&counted, target->id);
        *leaves_some_out |= target->spec.owner == OWNER_CPU && !target->counted;
    }
    for (int i = 0; i < sampler->machine->cpu_count; i++) {
        int cpu = sampler->machine->cpus[i].id;
        if (sampler->source->ops->tasks || (sampler->states[i].online && cpulist_has(&counted, cpu))) {
            cpulist_add(&cpus, cpu);
            ++*count;
        }
    }
    return cpus;
}

static void set_frequency(struct sampler *sampler, double frequency_hz)
{
    struct sampling *sampling = &sampler->sampling;
    int highest = takes_counters(&sampling->plan) ? HIGHEST_HARDWARE_HZ : HIGHEST_SOFTWARE_HZ;
    int chosen = frequency_hz < highest ? greater((int)frequency_hz | 1, LOWEST_HZ) : highest;
    sampling->stale |= chosen != sampling->plan.frequency_hz;
    sampling->plan.frequency_hz = chosen;
}

void sampling_refresh(struct sampler *sampler)
{
    struct sampling *sampling = &sampler->sampling;
    if (!sampling->wanted)
        return;
    bool isolated = false;
    int cpu_count = 0;
    struct cpulist cpus = sampled_cpus(sampler, &isolated, &cpu_count);
    if (!sampling->plan.frequency_hz)
        set_frequency(sampler, WANTED_SAMPLES_PER_S /
                                   (sampler->source->per_task ? 1.0 : greater(cpu_count, 1) * FIRST_BUSY_SHARE));
    if (!sampling->stale && memcmp(&cpus, &sampling->plan.cpus, sizeof cpus) == 0)
        return;
    struct error error;
    sampling->plan.cpus = cpus;
    sampling->plan.machine = sampler->machine;
    if (isolated)
        sampling->plan.partial = "isolated CPUs are not sampled";
    sampling->open = sampler->source->ops->start_sampling(sampler->source, &sampling->plan, &error);
    sampling->stale = false;
    sampling->opened_ns = sampler->clock->now_ns(sampler->clock);
    xreplace(&sampling->refusal, sampling->open ? NULL : error.text);
}

/* The kernel adapts the period to the frequency on each CPU. How many CPUs are busy is for us to allow for. */
static void adapt_frequency(struct sampler *sampler, const struct frame *frame, const struct code *code)
{
    double samples = (double)code->method.lost + 1, frequency_hz = sampler->sampling.plan.frequency_hz;
    for (int i = 0; i < code->row_count; i++)
        samples += code->rows[i].samples;
    double load = samples * NS_PER_S / (double)frame->duration_ns / WANTED_SAMPLES_PER_S;
    /* The kernel starts with a period of 1, so throttling just after the events open says nothing of the frequency. */
    if (code->method.throttled && sampler->start_ns - frame->duration_ns > sampler->sampling.opened_ns + SETTLE_NS)
        set_frequency(sampler, frequency_hz / 2);
    else if (load > 1.5 && samples > WANTED_SAMPLES_PER_S / 2.0 && !code->method.partial)
        set_frequency(sampler, frequency_hz / load);
    else if (load < 0.25 && sampler->start_ns >= sampler->sampling.opened_ns + RAISE_PAUSE_NS)
        set_frequency(sampler, frequency_hz * fmin(0.5 / load, 4));
}

const char *sampler_unsampled(const struct sampler *sampler)
{
    const struct source_ops *ops = sampler->source->ops;
    if (sampler->request.code && !ops->start_sampling && !ops->collect_code)
        return "only Linux's counters can be sampled to tell which code caused an event; run a command with --simulate";
    return sampler->sampling.refusal;
}

struct code *sampling_collect(struct sampler *sampler, const struct frame *frame, bool last)
{
    if (!sampler->sampling.open)
        return code_new_absent(sampler_unsampled(sampler));
    struct code *code =
        sampler->source->ops->collect_samples(sampler->source, last ? LAST_PATIENCE_NS : TICK_PATIENCE_NS);
    adapt_frequency(sampler, frame, code);
    return code;
}
