/* Finds the slips in the user's profiles that loading one cannot find. */
#ifndef MISSTOP_PROFILE_CHECK_H
#define MISSTOP_PROFILE_CHECK_H

#include "misstop/text.h"

/* Adds a line for each, from the files in the user's folder, from `chosen`, which may be NULL, and from those that
 * they extend. They are warnings, so that a slip in a file for another CPU stops no run. */
void profile_check_files(const char *chosen, struct text *warnings);

#endif
