/* The planner, which packs the events of the wanted columns into groups that fit the counters. It does no I/O. */
#ifndef MISSTOP_PLANNER_H
#define MISSTOP_PLANNER_H

#include "misstop/plan.h"

#endif
