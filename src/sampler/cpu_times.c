/* What the OS says of each CPU at both ends of a tick: whether it is online, and how busy it was. */
#include "misstop/platform.h"
#include "state.h"

const struct cpu_state *state_of(const struct sampler *sampler, const struct cpu_state *states, int cpu)
{
    return &states[machine_cpu(sampler->machine, cpu) - sampler->machine->cpus];
}

void read_states(struct sampler *sampler)
{
    struct cpu_state *oldest = sampler->last_states;
    sampler->last_states = sampler->states;
    sampler->states = oldest;
    if (sampler->source->ops->cpu_states)
        sampler->source->ops->cpu_states(sampler->source, sampler->machine, sampler->states);
    else if (!sampler->source->ops->tasks)
        platform_cpu_states(sampler->machine, sampler->states);
}

/* The OS's totals can step back a little. */
static uint64_t growth(uint64_t before, uint64_t after)
{
    return after > before ? after - before : 0;
}

uint64_t counted_busy_ns(const struct sampler *sampler, int cpu, enum mode mode)
{
    const struct cpu_state *before = state_of(sampler, sampler->last_states, cpu);
    const struct cpu_state *after = state_of(sampler, sampler->states, cpu);
    if (!before->online || !after->online)
        return 0;
    return (mode == MODE_KERNEL ? 0 : growth(before->user_ns, after->user_ns)) +
           (mode == MODE_USER ? 0 : growth(before->kernel_ns, after->kernel_ns));
}

void set_cpu_times(const struct sampler *sampler, struct row *row)
{
    const struct cpu_state *before = state_of(sampler, sampler->last_states, row->id);
    const struct cpu_state *after = state_of(sampler, sampler->states, row->id);
    row->busy_ns = counted_busy_ns(sampler, row->id, MODE_BOTH);
    row->steal_ns = growth(before->steal_ns, after->steal_ns);
    row->total_ns = growth(before->total_ns, after->total_ns);
    if (row->total_ns < row->busy_ns + row->steal_ns)
        row->total_ns = row->busy_ns + row->steal_ns;
}
