/* Holding a privilege safely. */
#ifndef MISSTOP_PRIVILEGE_H
#define MISSTOP_PRIVILEGE_H

#include <stdbool.h>

#include "misstop/error.h"

/* First thing in main. Refuses to run setuid or setgid, and with raised privileges clears the variables through
 * which libraries load files or code. */
bool privilege_guard(struct error *error);

/* In a forked child, before exec: gives up every privilege that came with the program, and puts back in `environ`
 * the variables that were cleared. Async-signal-safe.
 * Returns 0 or an errno, after which the child must not run. */
int privilege_drop(void);

#endif
