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

uint64_t counted_busy_ns(const struct sampler *sampler, int cpu, enum mode mode)
{
    const struct cpu_state *before = state_of(sampler, sampler->last_states, cpu);
    const struct cpu_state *after = state_of(sampler, sampler->states, cpu);
    if (!before->online || !after->online)
        return 0;
    return (mode == MODE_KERNEL ? 0 : excess(after->user_ns, before->user_ns)) +
           (mode == MODE_USER ? 0 : excess(after->kernel_ns, before->kernel_ns));
}

void set_cpu_times(const struct sampler *sampler, struct row *row)
{
    const struct cpu_state *before = state_of(sampler, sampler->last_states, row->id);
    const struct cpu_state *after = state_of(sampler, sampler->states, row->id);
    row->busy_ns = counted_busy_ns(sampler, row->id, MODE_BOTH);
    row->steal_ns = excess(after->steal_ns, before->steal_ns);
    row->total_ns = excess(after->total_ns, before->total_ns);
    if (row->total_ns < row->busy_ns + row->steal_ns)
        row->total_ns = row->busy_ns + row->steal_ns;
}
