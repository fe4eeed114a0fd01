/* Compares the code that libpmc would program for an event's name with the code in the profile. */
#ifndef MISSTOP_SOURCE_HWPMC_VERIFY_H
#define MISSTOP_SOURCE_HWPMC_VERIFY_H

#include "misstop/machine.h"
#include "misstop/profile.h"

enum name_check {
    NAME_RIGHT,
    NAME_WRONG,    /* it would count something else */
    NAME_UNLISTED, /* not in the CPU's table: one of libpmc's older names, or no name at all */
};

enum name_check verify_name(const struct event *event, const struct identity *identity);

#endif
