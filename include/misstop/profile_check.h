/* Finds the slips in the user's profiles that loading one cannot find. */
#ifndef MISSTOP_PROFILE_CHECK_H
#define MISSTOP_PROFILE_CHECK_H

#include "misstop/text.h"

/* Adds a line for each, from the files in the user's folder, from `chosen`, which may be NULL, and from those that
 * they extend. They are warnings, so that a slip in a file for another CPU stops no run. `own_vendor` is that of
 * this machine, which a `match` line may name even if no built-in profile does. */
void profile_check_files(const char *chosen, const char *own_vendor, struct text *warnings);

#endif
