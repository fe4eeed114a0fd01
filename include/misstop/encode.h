/* Event names to codes. libpfm4 is loaded only when a name first needs it, which briefly changes the environment:
 * call these before any other thread starts. `present` is false where the profile is of another CPU than this. */
#ifndef MISSTOP_ENCODE_H
#define MISSTOP_ENCODE_H

#include <stdbool.h>

#include "misstop/machine.h"
#include "misstop/profile.h"

/* False on systems whose source takes events by name, and looks the names up itself. */
extern const bool encode_to_codes;

enum lookup {
    LOOKUP_FOUND,
    LOOKUP_UNKNOWN, /* no such name; the error suggests the nearest */
    LOOKUP_REFUSED, /* it is known, and cannot be counted as it is spelled */
};

/* Looks for a name among the profile's events, as r<hex>, among the kernel's own, and in libpfm4, in that order.
 * If the profile has the event, under any name, *event is a shallow copy and *index says which. Otherwise *event
 * has only an owner, a type and codes, and *index is -1. */
enum lookup encode_find(const struct profile *profile, bool present, const char *name, struct event *event, int *index,
                        struct error *error);

/* Whether a profile's entry is only what is left of an event that `NAME = none` took away. */
bool encode_is_removed(const struct event *event);

/* Whether two names are the same but for case, and for '.' in place of ':'. */
bool encode_same_name(const char *a, const char *b);
bool encode_name_starts(const char *name, const char *start);

/* The name of libpfm4's table for a profile's kind of core; NULL if it has none. */
const char *encode_table(const struct profile *profile, bool present);

/* Sets the type, code and code1 of `event` from one of libpfm4's tables alone. TABLE::NAME overrides `table`. */
enum lookup encode_event(const char *table, const char *name, struct event *event, struct error *error);

/* The strings last only for the call. */
typedef void event_visitor(void *context, const char *name, const char *description);

/* Visits a table's events, each unit mask as EVENT.MASK. A NULL table has none. */
void encode_each_event(const char *table, event_visitor *visit, void *context);

/* Visits the kernel's generic and software events, by perf's names. */
void encode_each_generic(event_visitor *visit, void *context);

/* Gives codes to the profile's CODE_BY_NAME events, marks those that have none absent, and resolves it. */
bool encode_profile(struct profile *profile, bool present, struct error *error);

/* Adds a user's [NAME=]EVENT to the profiles as a column. It is absent on the kinds of core that lack it, and an
 * error if all do. `warning` gains a line if the event is not what its name suggests. */
bool encode_custom(const char *spec, const struct machine *machine, struct profile *const *profiles, bool present,
                   struct text *warning, struct error *error);

#endif
