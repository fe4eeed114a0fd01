/* A live feed that ends with the tasks that it counts. */
#ifndef MISSTOP_APP_TASK_FEED_H
#define MISSTOP_APP_TASK_FEED_H

#include "child.h"
#include "misstop/sampler.h"
#include "summary.h"

/* Takes the sampler over. With a child, which may be NULL, the first call for a frame releases it, so that every
 * other failure comes before the command has run; all frames go to the summary; and the feed must be
 * read to its end, which is the command's, before it is closed. */
struct feed *task_feed_start(struct sampler *sampler, struct source *source, struct child *child,
                             struct summary *summary, struct error *error);

#endif
