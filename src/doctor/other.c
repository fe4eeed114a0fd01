/* On a Unix whose counters we cannot read, there is one diagnosis. */
#include "os.h"

#include <sys/utsname.h>

const bool doctor_os_has_tasks = false;

void doctor_os_describe(const struct open_probes *probes, struct text *report)
{
    (void)probes;
    struct utsname system;
    if (uname(&system) >= 0)
        doctor_line(report, "system", "%s %s", system.sysname, system.release);
}

void doctor_os_find_obstacles(const struct open_probes *probes, struct problem problems[DIAGNOSES])
{
    (void)probes;
    struct problem *problem = &problems[DIAGNOSIS_UNSUPPORTED_OS];
    text_add(&problem->cause, "misstop reads counters only on Linux and FreeBSD.");
    text_add(&problem->remedy, "Record on such a machine with --record FILE, and look at it here:\n"
                               "  misstop --replay FILE");
}

void doctor_os_advise_busy(struct text *remedy)
{
    (void)remedy;
}
