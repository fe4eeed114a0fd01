/* What main() can do. Each returns the exit status, and sets the error only if there is something to print. */
#ifndef MISSTOP_APP_APP_H
#define MISSTOP_APP_APP_H

#include "options.h"

int app_watch(struct options *options, struct error *error);
int app_report(const struct options *options, struct error *error);

#endif
