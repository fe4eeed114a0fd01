/* What is offered after a run that could count nothing, and so has set the options' `obstacle`. */
#ifndef MISSTOP_APP_NO_COUNTERS_H
#define MISSTOP_APP_NO_COUNTERS_H

#include "options.h"

/* Whether there is an obstacle, and a user at a terminal to ask. */
bool no_counters_can_ask(const struct options *options);

/* Shows the menu, and changes the options to those of the user's choice. False if the choice is to quit. */
bool no_counters_offer(struct options *options, char **arguments);

/* If there is a command to simulate, prints the user's command line with --simulate added. */
void no_counters_advise(const struct options *options, char **argv);

#endif
