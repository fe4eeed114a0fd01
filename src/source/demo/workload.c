#include "workload.h"

#include <math.h>
#include <stdint.h>

#include "misstop/alloc.h"
#include "misstop/random.h"

#define CYCLES_PER_S 3.2e9

/* The cycles that a load waits for each level of the hierarchy, on top of its wait for the levels before. */
#define L1D_WAIT 0.04
#define L2_WAIT 7.0
#define L3_WAIT 32.0
#define HITM_WAIT 70.0
#define DRAM_WAIT 210.0

/* These describe a style of work. Stalls and IPC are computed from them, so the columns agree with each other. */
enum parameter {
    BASE_CPI,    /* cycles per instruction, not counting memory stalls */
    LOAD_SHARE,  /* loads per instruction */
    STORE_SHARE, /* stores per instruction */
    L1D_MISS,    /* L1D misses per load */
    L2_MISS,     /* L2 misses per L1D miss */
    L3_MISS,     /* L3 misses per L2 miss */
    OVERLAP,     /* misses that are outstanding at once */
    PREFETCHES,  /* lines prefetched for each load that misses L1D */
    CONTENDED,   /* the share of L2 misses that find the line modified in another core */
    CODE_MISS,   /* L1I misses per instruction */
    IN_KERNEL,   /* the share of the time that is spent in kernel mode */
    SWITCHES,    /* context switches per second of CPU time */
    FAULTS,      /* page faults per second of CPU time */
    PARAMETERS
};

enum style { COMPUTE, IN_L2, IN_L3, CHASE, STREAM, FALSE_SHARING, SERVER, COMPILER, KERNEL, STYLES };

static const double styles[STYLES][PARAMETERS] = {
    [COMPUTE] = {0.31, 0.26, 0.08, 0.003, 0.09, 0.05, 3.0, 0.3, 0.002, 0.0001, 0.01, 12, 20},
    [IN_L2] = {0.38, 0.36, 0.09, 0.310, 0.02, 0.06, 2.6, 0.2, 0.001, 0.0001, 0.01, 15, 10},
    [IN_L3] = {0.45, 0.32, 0.07, 0.200, 0.78, 0.03, 2.2, 0.1, 0.004, 0.0003, 0.02, 25, 60},
    [CHASE] = {0.55, 0.30, 0.02, 0.380, 0.91, 0.82, 2.4, 0.02, 0.001, 0.0002, 0.02, 18, 140},
    [STREAM] = {0.42, 0.40, 0.20, 0.016, 0.42, 0.78, 7.0, 4.0, 0.001, 0.0001, 0.06, 30, 9000},
    [FALSE_SHARING] = {0.50, 0.25, 0.22, 0.090, 0.95, 0.02, 1.1, 0.05, 0.870, 0.0001, 0.01, 20, 5},
    [SERVER] = {0.62, 0.29, 0.13, 0.050, 0.34, 0.24, 2.8, 0.4, 0.030, 0.0140, 0.32, 14000, 1900},
    [COMPILER] = {0.52, 0.27, 0.12, 0.032, 0.24, 0.14, 2.8, 0.5, 0.003, 0.0090, 0.11, 160, 42000},
    [KERNEL] = {0.80, 0.28, 0.15, 0.060, 0.40, 0.20, 2.0, 0.3, 0.060, 0.0200, 1.00, 22000, 0},
};

struct demo_task {
    struct demo_identity identity;
    enum style style, other_style;
    double phase_s; /* the period in which it changes to other_style and back, or 0 */
    double load;    /* the share of a CPU that it wants while it is awake */
    double awake;   /* roughly the share of the time for which it is awake */
    double burst_s; /* how long it typically stays awake or asleep */
    int cpu, other_cpu;
    double stay_s; /* how long it stays on one of the two CPUs before it migrates, or 0 if it never does */
};

#define BATCH "/batch.slice/analytics.service"
#define DATABASE "/system.slice/postgresql.service"
#define WEB "/system.slice/nginx.service"
#define QUEUE "/system.slice/docker-4f1c9a27be03d85e6a7c10f2b94d3e8a5c6f07b1d2e9a4c83f5b6d70e1a29c48.scope"
#define DESKTOP "/user.slice/user-1000.slice/session-2.scope"

/* CPUs n and n + 8 share a core. CPUs 13 and 15 stay idle. The last row is the work that belongs to no task. */
static const struct demo_task tasks[] = {
    {{3120, 3120, "raytrace", "raytrace", DESKTOP}, COMPUTE, COMPUTE, 0, 1.00, 1, 1, 0, 0, 0},
    {{3121, 3120, "tile-worker", "raytrace", DESKTOP}, COMPUTE, IN_L2, 47, 0.96, 1, 1, 8, 8, 0},
    {{2750, 2750, "matmul", "matmul", BATCH}, IN_L2, IN_L2, 0, 0.97, 1, 1, 1, 1, 0},
    {{1412, 1412, "postgres", "postgres", DATABASE}, IN_L3, IN_L3, 0, 0.82, 1, 1, 2, 2, 0},
    {{1413, 1413, "postgres", "postgres", DATABASE}, IN_L3, CHASE, 31, 0.64, 1, 1, 10, 14, 19},
    {{2801, 2801, "graphwalk", "graphwalk", BATCH}, CHASE, CHASE, 0, 1.00, 1, 1, 3, 3, 0},
    {{2866, 2866, "logscan", "logscan", BATCH}, STREAM, STREAM, 0, 0.92, 1, 1, 4, 4, 0},
    {{1951, 1950, "producer", "ringqueue", QUEUE}, FALSE_SHARING, FALSE_SHARING, 0, 0.94, 1, 1, 5, 5, 0},
    {{1952, 1950, "consumer", "ringqueue", QUEUE}, FALSE_SHARING, FALSE_SHARING, 0, 0.90, 1, 1, 6, 6, 0},
    {{981, 981, "nginx", "nginx", WEB}, SERVER, SERVER, 0, 0.46, 1, 1, 7, 7, 0},
    {{982, 982, "nginx", "nginx", WEB}, SERVER, SERVER, 0, 0.80, 0.3, 0.06, 9, 9, 0},
    {{4407, 4407, "cc1plus", "cc1plus", DESKTOP}, COMPILER, IN_L3, 13, 0.98, 0.55, 4, 11, 12, 11},
    {{1420, 1420, "autovacuum", "postgres", DATABASE}, STREAM, IN_L3, 23, 0.35, 0.3, 6, 2, 12, 29},
    {{2214, 2200, "GC Thread#0", "java", QUEUE}, CHASE, STREAM, 7, 0.85, 0.2, 1.2, 12, 12, 0},
    {{2231, 2200, "http-worker", "java", QUEUE}, SERVER, COMPILER, 17, 0.22, 1, 1, 12, 7, 8},
    {{3342, 3342, "tmux: server", "tmux: server", DESKTOP}, SERVER, SERVER, 0, 0.03, 0.5, 0.4, 11, 9, 5},
    {{61, 61, "ksoftirqd/7", "ksoftirqd/7", "/"}, KERNEL, KERNEL, 0, 0.05, 1, 1, 7, 7, 0},
    {{212, 212, "kworker/4:1", "kworker/4:1", "/"}, KERNEL, KERNEL, 0, 0.06, 0.5, 0.8, 4, 4, 0},
    {{118, 118, "kswapd0", "kswapd0", "/"}, KERNEL, KERNEL, 0, 0.02, 0.6, 2, 3, 3, 0},
    {{0, 0, NULL, NULL, NULL}, KERNEL, KERNEL, 0, 0.01, 1, 1, 7, 7, 0},
};

_Static_assert(COUNT_OF(tasks) == DEMO_TASKS, "DEMO_TASKS must follow the table");

const struct demo_identity *demo_identity(int task)
{
    return &tasks[task].identity;
}

/* A pseudo-random number from 0 to 1 that depends only on the arguments. */
static double noise(uint64_t stream, uint64_t index)
{
    uint64_t seed = ((stream << 40U) + index) * UINT64_C(0x9e3779b97f4a7c15); /* spreads neighbouring seeds */
    return random_unit(&seed);
}

/* Interpolates between the noise at the whole numbers on either side of `position`. */
static double smooth_noise(uint64_t stream, double position)
{
    uint64_t index = (uint64_t)position;
    double part = position - (double)index;
    return noise(stream, index) * (1 - part) + noise(stream, index + 1) * part;
}

/* Each task has a separate stream of noise for each parameter, and two more. */
enum { NOISE_AWAKE = PARAMETERS, NOISE_LOAD, NOISES_PER_TASK };

static uint64_t stream_of(int task, int purpose)
{
    return (uint64_t)task * NOISES_PER_TASK + (uint64_t)purpose;
}

static double wanted_share(int index, double seconds)
{
    const struct demo_task *task = &tasks[index];
    if (noise(stream_of(index, NOISE_AWAKE), (uint64_t)(seconds / task->burst_s)) >= task->awake)
        return 0;
    double margin = fmin(task->load, 1 - task->load);
    return task->load + margin * (smooth_noise(stream_of(index, NOISE_LOAD), seconds / 1.3) - 0.5);
}

/* The weight of the task's other style. It stays at 0 for a while, rises to 1, stays there, and falls again. */
static double other_style_weight(const struct demo_task *task, double seconds)
{
    if (task->phase_s == 0)
        return 0;
    double triangle = 1 - fabs(2 * fmod(seconds / task->phase_s, 1) - 1);
    return fmin(1, fmax(0, 3 * triangle - 1));
}

static void find_parameters(int index, double seconds, double params[PARAMETERS])
{
    const struct demo_task *task = &tasks[index];
    double weight = other_style_weight(task, seconds);
    for (int i = 0; i < PARAMETERS; i++)
        params[i] = styles[task->style][i] * (1 - weight) + styles[task->other_style][i] * weight;
    for (int i = L1D_MISS; i <= L3_MISS; i++) {
        double margin = fmin(params[i], 1 - params[i]);
        params[i] += margin * 0.6 * (smooth_noise(stream_of(index, i), seconds / 1.7) - 0.5);
    }
}

/* This function and the next two fill `each` with the events' counts per instruction. */
static void count_loads(const double params[PARAMETERS], double each[DEMO_EVENTS])
{
    each[DEMO_LOADS] = params[LOAD_SHARE];
    each[DEMO_LOAD_L1D_MISS] = each[DEMO_LOADS] * params[L1D_MISS];
    each[DEMO_LOAD_L2_MISS] = each[DEMO_LOAD_L1D_MISS] * params[L2_MISS];
    each[DEMO_LOAD_L3_MISS] = each[DEMO_LOAD_L2_MISS] * params[L3_MISS];
    each[DEMO_FILL_BUFFER_HIT] = each[DEMO_LOAD_L1D_MISS] * (0.1 + params[PREFETCHES]);
    each[DEMO_HITM] = (each[DEMO_LOAD_L2_MISS] - each[DEMO_LOAD_L3_MISS]) * params[CONTENDED];
    each[DEMO_HITM_REMOTE] = each[DEMO_LOAD_L3_MISS] * params[CONTENDED];
    double from_dram = each[DEMO_LOAD_L3_MISS] - each[DEMO_HITM_REMOTE];
    each[DEMO_DRAM_LOCAL] = from_dram * 0.85;
    each[DEMO_DRAM_REMOTE] = from_dram * 0.15;
    each[DEMO_DTLB_WALK] = each[DEMO_LOAD_L3_MISS] * 0.6 / (1 + 8 * params[PREFETCHES]);
}

static void count_traffic(const double params[PARAMETERS], double each[DEMO_EVENTS])
{
    double lines_per_miss = 1 + params[PREFETCHES] + params[STORE_SHARE] / params[LOAD_SHARE];
    /* The L2's own prefetcher brings most of a stream in before any load asks for it. */
    double ahead = each[DEMO_LOAD_L1D_MISS] * params[PREFETCHES] * (1 - params[L2_MISS]) * params[L3_MISS];
    each[DEMO_STORES] = params[STORE_SHARE];
    each[DEMO_L1D_FILL] = each[DEMO_LOAD_L1D_MISS] * lines_per_miss;
    each[DEMO_L1I_MISS] = params[CODE_MISS];
    each[DEMO_L2_REQUEST] = each[DEMO_L1D_FILL] + each[DEMO_L1I_MISS];
    each[DEMO_L2_MISS] = each[DEMO_LOAD_L2_MISS] * lines_per_miss + ahead + each[DEMO_L1I_MISS] * 0.1;
    each[DEMO_L3_MISS] = each[DEMO_L2_MISS] * params[L3_MISS];
    /* The other L3 serves the contended lines. Of those that RAM serves, the ones that are stored to go back. */
    each[DEMO_DRAM_READ] = each[DEMO_L3_MISS] * (1 - params[CONTENDED]);
    each[DEMO_DRAM_WRITE] = each[DEMO_DRAM_READ] * params[STORE_SHARE] / (params[LOAD_SHARE] + params[STORE_SHARE]);
}

static void count_cycles(const double params[PARAMETERS], double each[DEMO_EVENTS])
{
    double overlap = params[OVERLAP];
    double at_l3 = each[DEMO_LOAD_L2_MISS] * L3_WAIT + each[DEMO_HITM] * HITM_WAIT;
    each[DEMO_STALL_L3] = each[DEMO_LOAD_L3_MISS] * DRAM_WAIT / overlap;
    each[DEMO_STALL_L2] = each[DEMO_STALL_L3] + at_l3 / overlap;
    each[DEMO_STALL_L1D] = each[DEMO_STALL_L2] + each[DEMO_LOAD_L1D_MISS] * L2_WAIT / overlap;
    each[DEMO_STALL_LOAD] = each[DEMO_STALL_L1D] + each[DEMO_LOADS] * L1D_WAIT;
    each[DEMO_STALL_STORE] = each[DEMO_STALL_L2] * 0.25 * params[STORE_SHARE] / params[LOAD_SHARE];
    each[DEMO_STALL_BACKEND] = each[DEMO_STALL_LOAD] + each[DEMO_STALL_STORE] + params[BASE_CPI] * 0.1;
    each[DEMO_CYCLES] = each[DEMO_STALL_LOAD] + each[DEMO_STALL_STORE] + params[BASE_CPI];
    each[DEMO_REF_CYCLES] = each[DEMO_CYCLES] * DEMO_TSC_KHZ * 1e3 / CYCLES_PER_S;
    each[DEMO_L2_MISS_WAIT] = each[DEMO_STALL_L2] * overlap;
}

static void find_rates(int index, double seconds, struct demo_activity *activity)
{
    double params[PARAMETERS];
    double each[DEMO_EVENTS] = {[DEMO_INSTRUCTIONS] = 1};
    find_parameters(index, seconds, params);
    count_loads(params, each);
    count_traffic(params, each);
    count_cycles(params, each);

    double instructions = activity->share * CYCLES_PER_S / each[DEMO_CYCLES];
    for (int event = 0; event < DEMO_HARDWARE_EVENTS; event++)
        activity->rates[event] = each[event] * instructions;
    activity->rates[DEMO_CONTEXT_SWITCHES] = activity->share * params[SWITCHES];
    activity->rates[DEMO_MIGRATIONS] = tasks[index].stay_s > 0 ? activity->share * params[SWITCHES] * 0.02 : 0;
    activity->rates[DEMO_PAGE_FAULTS] = activity->share * params[FAULTS];
    activity->in_kernel = params[IN_KERNEL];
}

void demo_activities(double seconds, struct demo_activity activities[DEMO_TASKS])
{
    double demand[DEMO_CPUS] = {0};
    for (int i = 0; i < DEMO_TASKS; i++) {
        const struct demo_task *task = &tasks[i];
        bool away = task->stay_s > 0 && (uint64_t)(seconds / task->stay_s) % 2 == 1;
        activities[i].cpu = away ? task->other_cpu : task->cpu;
        activities[i].share = wanted_share(i, seconds);
        demand[activities[i].cpu] += activities[i].share;
    }
    for (int i = 0; i < DEMO_TASKS; i++) {
        activities[i].share /= fmax(1, demand[activities[i].cpu]);
        find_rates(i, seconds, &activities[i]);
    }
}
