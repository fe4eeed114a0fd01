/* Advice on getting counters from each hypervisor. Each function adds the remedy of a finding. */
#ifndef MISSTOP_DOCTOR_ADVICE_H
#define MISSTOP_DOCTOR_ADVICE_H

#include "misstop/machine.h"
#include "misstop/text.h"

/* For a guest that has no PMU. */
void advise_on_missing_pmu(const struct machine *machine, struct text *remedy);

/* For events that open and do not count, in a guest or on bare metal. */
void advise_on_silent_events(const struct machine *machine, struct text *remedy);

/* For a counter on which no event counts. */
void advise_on_silent_counters(const struct machine *machine, struct text *remedy);

#endif
