/* For builds without elfutils, in which sampling never starts. */
#include "perf_sampling.h"

static const char reason[] = "this misstop was built without elfutils, which names the code; install libdw-dev and "
                             "libiberty-dev and build it again, or run a command with --simulate";

bool perf_sampling_start(struct perf_sampling **sampling, const struct source *source, const struct sampling_plan *plan,
                         struct sampled_places places, struct error *error)
{
    (void)sampling, (void)source, (void)plan, (void)places;
    return FAIL(error, EXIT_UNCOUNTABLE, "%s", reason);
}

void perf_sampling_drain(struct perf_sampling *sampling)
{
    (void)sampling;
}

struct code *perf_sampling_collect(struct perf_sampling *sampling, int64_t patience_ns, const char *partial)
{
    (void)sampling, (void)patience_ns, (void)partial;
    return code_new_absent(reason);
}

void perf_sampling_stop(struct perf_sampling **sampling)
{
    (void)sampling;
}
