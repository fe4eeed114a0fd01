#include "misstop/clock.h"

#include <errno.h>
#include <stdio.h>

static int64_t read_ns(clockid_t id)
{
    struct timespec now;
    clock_gettime(id, &now);
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

int64_t clock_now_ns(void)
{
    return read_ns(CLOCK_MONOTONIC);
}

struct timespec clock_timespec(int64_t ns)
{
    return (struct timespec){.tv_sec = (time_t)(ns / NS_PER_S), .tv_nsec = (long)(ns % NS_PER_S)};
}

static int64_t system_now_ns(struct clock *clock)
{
    (void)clock;
    return clock_now_ns();
}

static int64_t system_wall_ms(struct clock *clock)
{
    (void)clock;
    return read_ns(CLOCK_REALTIME) / NS_PER_MS;
}

static int64_t system_suspended_ns(struct clock *clock)
{
    (void)clock;
#ifdef CLOCK_BOOTTIME
    /* CLOCK_BOOTTIME counts suspended time and CLOCK_MONOTONIC does not. Reading them in this order means that
     * preemption between the two can only make the result too small. */
    int64_t since_boot = read_ns(CLOCK_BOOTTIME);
    return since_boot - clock_now_ns();
#else
    return 0;
#endif
}

static void system_sleep_ns(struct clock *clock, int64_t duration_ns)
{
    (void)clock;
    struct timespec left = clock_timespec(duration_ns);
    while (nanosleep(&left, &left) && errno == EINTR)
        continue;
}

struct clock *clock_system(void)
{
    static struct clock clock = {system_now_ns, system_wall_ms, system_suspended_ns, system_sleep_ns};
    return &clock;
}

void clock_format_iso(int64_t wall_ms, char out[ISO_TIME_BYTES])
{
    int milliseconds = (int)((wall_ms % 1000 + 1000) % 1000);
    time_t seconds = (time_t)(wall_ms / 1000 - (wall_ms % 1000 < 0));
    struct tm parts = {0};
    gmtime_r(&seconds, &parts);
    size_t length = strftime(out, ISO_TIME_BYTES, "%Y-%m-%dT%H:%M:%S", &parts);
    snprintf(out + length, ISO_TIME_BYTES - length, ".%03dZ", milliseconds);
}

void clock_format_local(int64_t wall_ms, char out[ISO_TIME_BYTES])
{
    time_t seconds = (time_t)(wall_ms / 1000);
    struct tm moment;
    if (!localtime_r(&seconds, &moment) || !strftime(out, ISO_TIME_BYTES, "%F %T %Z", &moment))
        snprintf(out, ISO_TIME_BYTES, "?");
}
