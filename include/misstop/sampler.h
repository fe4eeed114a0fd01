/* Plans the groups, rotates them, reads them and makes frames. */
#ifndef MISSTOP_SAMPLER_H
#define MISSTOP_SAMPLER_H

#include <stdbool.h>
#include <stdint.h>

#include "misstop/feed.h"
#include "misstop/planner.h"
#include "misstop/source.h"

struct sampler_settings {
    struct request request;
    enum mux mux;
    const struct cpulist *cpus; /* NULL: all but the isolated ones */
    const char *counted_name;   /* for the method; or NULL */
    bool quick_first_tick;      /* a short tick at the start and after each request, for the screen */
};

struct sampler;

/* Tries the counters, plans and opens. The source and the clock must outlive it. It fails only if the plan needs too
 * many descriptors. If nothing can be counted, it succeeds, and the plan has the reasons. */
struct sampler *sampler_new(struct source *source, struct catalog *catalog, struct clock *clock,
                            const struct sampler_settings *settings, struct error *error);
void sampler_free(struct sampler *sampler);

struct plan *sampler_plan(const struct sampler *sampler);

/* The counters that were seen to run on a kind of core. */
struct capacity sampler_capacity(const struct sampler *sampler, int kind);

/* How many descriptors a plan's L3 and socket groups take, over the whole machine and all instances of their PMUs. */
int shared_descriptors(const struct plan *plan);

/* Before the first step: why counts cannot be attributed to tasks as requested, why code cannot be sampled as
 * requested, and why no group opened on any target although the plan has some. Each is NULL if all is well. */
const char *sampler_unattributed(const struct sampler *sampler);
const char *sampler_unsampled(const struct sampler *sampler);
const char *sampler_uncounted(const struct sampler *sampler);

/* Does what is due, and returns the time at which to call again. At the end of a tick *frame is the caller's;
 * otherwise it is NULL. */
int64_t sampler_step(struct sampler *sampler, struct frame **frame);

/* Ends this tick soon; the next follows the request. Step again afterwards. */
void sampler_request(struct sampler *sampler, const struct request *request);

/* Starts the first tick anew, where nothing can have been counted yet. */
void sampler_begin_again(struct sampler *sampler);

/* Ends this tick now, however short it was. */
struct frame *sampler_finish(struct sampler *sampler);

/* Runs a sampler that is on the system clock in a thread, and frees it when closed, or on failure. No frame is dropped:
 * while the reader lags far behind, the tick grows longer. */
struct feed *live_feed_start(struct sampler *sampler, struct error *error);

/* The same in two steps; between them the sampler is still the caller's to use. Close the feed if running fails. */
struct feed *live_feed_prepare(struct sampler *sampler, struct error *error);
bool live_feed_run(struct feed *feed, struct error *error);

/* Makes a live feed publish what it has counted so far, and then end. */
void live_feed_finish(struct feed *feed);

#endif
