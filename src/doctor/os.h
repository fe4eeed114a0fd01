/* What each operating system supplies to the portable doctor. The build chooses one implementation. */
#ifndef MISSTOP_DOCTOR_OS_H
#define MISSTOP_DOCTOR_OS_H

#include <stdbool.h>

#include "misstop/source.h"
#include "misstop/wrap.h"

/* Of several problems, the first in this order gives the verdict. doc/troubleshooting.md has a section for each. */
enum diagnosis {
    DIAGNOSIS_UNSUPPORTED_OS, /* this build has no source of counters */
    DIAGNOSIS_NO_DRIVER,      /* the kernel's counter support is missing, or not loaded */
    DIAGNOSIS_NO_PMU,         /* there are no hardware counters, or only software events */
    DIAGNOSIS_SANDBOX,        /* a seccomp filter, a container or a jail: becoming root would not help */
    DIAGNOSIS_PERMISSION,     /* becoming root would help */
    DIAGNOSIS_DESCRIPTORS,
    DIAGNOSIS_BUSY,
    DIAGNOSIS_DEAD,
    DIAGNOSIS_FAILED,
    DIAGNOSIS_UNKNOWN_CPU,
    DIAGNOSIS_OK,
    DIAGNOSES
};

/* One event, opened alone through the source and closed again. */
struct attempt {
    bool opened;
    struct open_failure failure; /* zeros if it opened, or if the profile has no such event */
};

/* A software event and a hardware one. `cpu_` is on an online CPU or, if the source has tasks, on the first of
 * them. `self_` is on the calling thread, in user mode only where the system allows that. */
struct open_probes {
    const struct source *source; /* it has the machine and the mode, and `per_task` for -p, -G or a command */
    struct attempt cpu_software, cpu_hardware, self_software, self_hardware;
};

/* Both texts are whole sentences, in lines of at most 76 characters with no final newline. A command to type
 * stands on a line of its own, after two spaces. An empty cause means that it was not found. */
struct problem {
    struct text cause, remedy;
};

/* Whether this system has -p, commands, --simulate and the software events of -g os. */
extern const bool doctor_os_has_tasks;

/* Adds "label   value" to the doctor's report, wrapping the value, which may hold outside text. */
enum { LABEL_WIDTH = 14, REPORT_WIDTH = 79 };
#define doctor_line(report, label, ...) \
    wrap_text(&(struct wrapper){report, REPORT_WIDTH}, label, LABEL_WIDTH, __VA_ARGS__)

/* Adds the lines on the system's driver, permission settings and watchdog. The portable code adds the CPU, the profile,
 * the hypervisor, the PMUs' names, the usable counters, the descriptor limit and the plan. */
void doctor_os_describe(const struct open_probes *probes, struct text *report);

/* Fills problems[D] for each D up to DIAGNOSIS_PERMISSION that stands in the way. Only if none does will the
 * portable part go on to measure the counters and look for the others. */
void doctor_os_find_obstacles(const struct open_probes *probes, struct problem problems[DIAGNOSES]);

/* Adds how to find and stop whatever holds the counters, in the form of a problem's remedy. */
void doctor_os_advise_busy(struct text *remedy);

/* These add advice that fits the hypervisor to the remedy of a problem. The first is for a guest that has no PMU. */
void advise_on_missing_pmu(const struct machine *machine, struct text *remedy);

/* For events that open and do not count, in a guest or on bare metal. */
void advise_on_silent_events(const struct machine *machine, struct text *remedy);

/* For a counter on which no event counts. */
void advise_on_silent_counters(const struct machine *machine, struct text *remedy);

#endif
