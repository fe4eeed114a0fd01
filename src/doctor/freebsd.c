/* Finds what prevents counting on FreeBSD. */
#include "os.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "misstop/hwpmc.h"
#include "misstop/sysctl.h"

#define UNPRIVILEGED "security.bsd.unprivileged_syspmcs"

const bool doctor_os_has_tasks = false;

static bool is_jailed(void)
{
    return sysctl_number("security.jail.jailed", 0) != 0;
}

static void describe_driver(const struct hwpmc_driver *driver, struct text *report)
{
    if (driver->error) {
        doctor_line(report, "hwpmc", "%s", driver->error == ENOENT ? "not loaded" : strerror(driver->error));
        return;
    }
    char cpuid[128];
    sysctl_text("kern.hwpmc.cpuid", cpuid, sizeof cpuid);
    doctor_line(report, "hwpmc", "loaded, %s%s", driver->general_count ? "for " : "with software events only",
                driver->general_count ? cpuid : "");
    doctor_line(report, "libpmc", "%s table of event names for this CPU", driver->has_table ? "has a" : "has no");
}

void doctor_os_describe(const struct open_probes *probes, struct text *report)
{
    (void)probes;
    char release[128];
    sysctl_text("kern.osrelease", release, sizeof release);
    doctor_line(report, "system", "FreeBSD %s%s", release, is_jailed() ? ", in a jail" : "");
    struct hwpmc_driver driver = hwpmc_driver_open();
    describe_driver(&driver, report);
    if (!driver.error)
        doctor_line(report, "access", "%s, " UNPRIVILEGED "=%d", geteuid() == 0 ? "root" : "not root",
                    sysctl_number(UNPRIVILEGED, 0));
}

static void explain_no_driver(int error, struct problem *problem)
{
    if (error != ENOENT) {
        text_add(&problem->cause, "libpmc cannot use the hwpmc driver: %s.", strerror(error));
        text_add(&problem->remedy, "The kernel and libpmc must be of one release. Finish any upgrade, reboot,\n"
                                   "and build misstop again.");
        return;
    }
    text_add(&problem->cause, "The hwpmc driver is not loaded.");
    text_add(&problem->remedy, "As root, load it:\n"
                               "  kldload hwpmc\n"
                               "To load it at every boot:\n"
                               "  sysrc kld_list+=hwpmc\n"
                               "A custom kernel needs 'options HWPMC_HOOKS'.");
}

static void explain_no_pmu(const struct machine *machine, struct problem *problem)
{
    text_add(&problem->cause, "hwpmc offers only software events on this CPU.");
    if (machine->hypervisor[0])
        advise_on_missing_pmu(machine, &problem->remedy);
    else
        text_add(&problem->remedy, "The driver knows a fixed list of CPUs; a later FreeBSD may know this one.");
}

void doctor_os_find_obstacles(const struct open_probes *probes, struct problem problems[DIAGNOSES])
{
    struct hwpmc_driver driver = hwpmc_driver_open();
    /* A jail can neither load the driver nor use it, so nothing else is worth saying there. */
    if (is_jailed()) {
        text_add(&problems[DIAGNOSIS_SANDBOX].cause, "This is a jail, where not even root may count a whole CPU.");
        text_add(&problems[DIAGNOSIS_SANDBOX].remedy, "Run misstop on the host.");
    } else if (driver.error) {
        explain_no_driver(driver.error, &problems[DIAGNOSIS_NO_DRIVER]);
    } else if (driver.general_count == 0) {
        explain_no_pmu(probes->source->machine, &problems[DIAGNOSIS_NO_PMU]);
    } else if (probes->cpu_hardware.failure.fault == FAULT_DENIED) {
        text_add(&problems[DIAGNOSIS_PERMISSION].cause, "Only root may count a whole CPU.");
        text_add(&problems[DIAGNOSIS_PERMISSION].remedy,
                 "Run misstop as root. Or, as root, let every user count, which also lets\n"
                 "them sample what other users' programs are doing:\n"
                 "  sysctl " UNPRIVILEGED "=1");
    }
}

/* hwpmc gives the owner only of a system-wide counter, and the owner may differ from CPU to CPU. */
static int find_holder(void)
{
    struct hwpmc_driver driver = hwpmc_driver_open();
    int last_cpu = sysctl_number("kern.smp.maxid", 0);
    for (int cpu = 0; cpu <= last_cpu; cpu++) {
        int pid = hwpmc_holders(&driver, cpu, true).pid;
        if (pid && pid != getpid())
            return pid;
    }
    return 0;
}

void doctor_os_advise_busy(struct text *remedy)
{
    int holder = find_holder();
    if (holder)
        text_add(remedy, "Process %d holds counters.\n", holder);
    text_add(remedy, "hwpmc does not share a counter. End any pmcstat, pmc or other misstop.\n"
                     "This lists the counters and who has them:\n"
                     "  pmccontrol -l");
}
