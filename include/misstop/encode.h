/* Event names to codes, through libpfm4, which is loaded only when first needed. Not thread-safe. */
#ifndef MISSTOP_ENCODE_H
#define MISSTOP_ENCODE_H

#include <stdbool.h>

#include "misstop/machine.h"
#include "misstop/profile.h"

/* Sets the type, code and code1 of `event` from a name in libpfm4's or perf's spelling. With `pmu`, one of
 * libpfm4's PMU names, for that CPU whether or not it is present. */
bool encode_event(const char *name, const char *pmu, struct event *event, struct error *error);

typedef void event_visitor(void *context, const char *name, const char *description);

/* Visits libpfm4's events, each unit mask as EVENT:MASK, for `pmu` or else this CPU. False if it has none. */
bool encode_each_event(const char *pmu, event_visitor *visit, void *context);

/* Gives codes to the profile's CODE_BY_NAME events, marks those that have none absent, and resolves it. */
bool encode_profile(struct profile *profile, bool present, struct error *error);

/* Adds a user's [NAME=]EVENT to the profiles as a column. It is absent on the kinds of core that lack it, and an
 * error if all do. `warning` gains a line if the event is not what its name suggests. */
bool encode_custom(const char *spec, const struct machine *machine, struct profile *const *profiles, bool present,
                   struct text *warning, struct error *error);

#endif
