/* Finds the events and counters that open and run but count nothing, as in many virtual machines. It counts a pointer
 * chase that must make them non-zero. */
#ifndef MISSTOP_DOCTOR_SILENCE_H
#define MISSTOP_DOCTOR_SILENCE_H

#include "doctor/chase/workload.h"

/* The result for one kind of core. An event in neither set could not be counted, or is not caused by any chase. */
struct silence {
    bool tried;
    struct bits live, silent; /* of the profile's events */
    int silent_counters;      /* those on which an event that is live elsewhere counts nothing */
};

/* The thread's source must count user mode. This takes about 0.3 s, and longer if an event seems silent. */
struct silence silence_find(const struct pinned_thread *thread, const struct profile *profile);

#endif
