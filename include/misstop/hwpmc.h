/* What FreeBSD's counter driver says of itself. Only the FreeBSD build has these. */
#ifndef MISSTOP_HWPMC_H
#define MISSTOP_HWPMC_H

#include <stdbool.h>
#include <stdint.h>

#include "misstop/file.h"

/* hwpmc numbers the counters of a CPU in one sequence of rows, class after class. */
struct hwpmc_driver {
    int error;         /* why the driver cannot be used, as an errno; or 0 */
    bool has_table;    /* libpmc has a table of event names for this CPU */
    int general_class; /* the class of the general counters */
    int first_row;     /* of that class */
    int general_count; /* 0 where there are only software events */
};

struct hwpmc_driver hwpmc_driver_open(void);

struct hwpmc_holders {
    uint32_t general; /* a bit for each general counter that cannot be had */
    bool any;         /* some hardware counter cannot be had */
    int pid;          /* a process that holds one, or 0 */
};

/* What stands in the way of counting a whole CPU or, unless `whole_cpu`, a process. */
struct hwpmc_holders hwpmc_holders(const struct hwpmc_driver *driver, int cpu, bool whole_cpu);

/* The files of src/source/hwpmc/names. */
extern const struct embedded embedded_hwpmc_names[];

#endif
