/* Starts a replay: opens the recording, and chooses its part and the length of its ticks. */
#include "misstop/record.h"
#include "run.h"

/* The recorded length stays in the settings, unless ticks are merged to a longer one. */
static void choose_tick(struct options *options)
{
    struct settings *settings = &options->settings;
    if (options->merged_tick_ns && options->merged_tick_ns < settings->tick_ns)
        text_add(&settings->warnings,
                 "--delay cannot split the recording's ticks of %g s; it only merges shorter ones\n",
                 (double)settings->tick_ns / NS_PER_S);
    else if (options->merged_tick_ns)
        settings->tick_ns = options->merged_tick_ns;
}

bool run_start_replay(struct run *run, struct error *error)
{
    struct options *options = run->options;
    options->settings.tick_ns = 0;
    run->feed = replay_feed(options->replay, &options->settings, error);
    if (!run->feed)
        return false;
    choose_tick(options);
    struct replay_part part = {options->from, options->to, options->merged_tick_ns};
    return run_select(run, run->feed->plan->catalog, error) && replay_choose_part(run->feed, &part, error);
}
