/* The tasks that run on the demo's machine, and the rates of their events as a pure function of time. */
#ifndef MISSTOP_SOURCE_DEMO_WORKLOAD_H
#define MISSTOP_SOURCE_DEMO_WORKLOAD_H

enum { DEMO_CORES = 8, DEMO_CPUS = 2 * DEMO_CORES, DEMO_CORES_PER_L3 = 4, DEMO_TASKS = 20, DEMO_TSC_KHZ = 2400000 };

/* The number of a hardware event is its code in demo.ini. */
enum demo_event {
    DEMO_NO_EVENT,
    DEMO_CYCLES,
    DEMO_INSTRUCTIONS,
    DEMO_LOADS,
    DEMO_LOAD_L1D_MISS,
    DEMO_LOAD_L2_MISS,
    DEMO_LOAD_L3_MISS,
    DEMO_FILL_BUFFER_HIT,
    DEMO_HITM,
    DEMO_HITM_REMOTE,
    DEMO_DRAM_LOCAL,
    DEMO_DRAM_REMOTE,
    DEMO_STORES,
    DEMO_STALL_BACKEND,
    DEMO_STALL_LOAD,
    DEMO_STALL_L1D,
    DEMO_STALL_L2,
    DEMO_STALL_L3,
    DEMO_STALL_STORE,
    DEMO_L1D_FILL,
    DEMO_L1I_MISS,
    DEMO_L2_REQUEST,
    DEMO_L2_MISS,
    DEMO_L3_MISS,
    DEMO_DTLB_WALK,
    DEMO_REF_CYCLES,
    DEMO_L2_MISS_WAIT,
    DEMO_DRAM_READ,
    DEMO_DRAM_WRITE,
    DEMO_HARDWARE_EVENTS,
    DEMO_CONTEXT_SWITCHES = DEMO_HARDWARE_EVENTS,
    DEMO_MIGRATIONS,
    DEMO_PAGE_FAULTS,
    DEMO_EVENTS
};

struct demo_identity {
    int tid, pid;
    const char *thread, *process, *cgroup;
};

/* What one task is doing at one instant. */
struct demo_activity {
    int cpu;
    double share;              /* of that CPU's time; the shares on a CPU add up to at most 1 */
    double in_kernel;          /* the share of its time and of its events that is in kernel mode */
    double rates[DEMO_EVENTS]; /* per second of elapsed time */
};

const struct demo_identity *demo_identity(int task);
void demo_activities(double seconds, struct demo_activity activities[DEMO_TASKS]);

#endif
