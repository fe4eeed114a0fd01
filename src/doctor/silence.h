/* Finds the events and counters that open, run and count nothing, by counting a chase that must move them. */
#ifndef MISSTOP_DOCTOR_SILENCE_H
#define MISSTOP_DOCTOR_SILENCE_H

#include "doctor/chase/workload.h"

/* Of one kind of core. An event in neither set could not be counted, or no chase has to move it. */
struct silence {
    bool tried;
    struct bits live, silent; /* of the profile's events */
    int silent_counters;      /* those on which an event that is live elsewhere counts nothing */
};

/* The bench's source must count user mode. It takes about 0.3 s, and longer if an event seems silent. */
struct silence silence_find(const struct pinned_thread *thread, const struct profile *profile);

#endif
