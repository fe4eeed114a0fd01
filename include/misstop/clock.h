/* Time, behind an interface so that tests can supply their own. */
#ifndef MISSTOP_CLOCK_H
#define MISSTOP_CLOCK_H

#include <stdint.h>
#include <time.h>

#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)

struct clock {
    int64_t (*now_ns)(struct clock *clock);       /* monotonic; stands still during suspend */
    int64_t (*wall_ms)(struct clock *clock);      /* since 1970, UTC */
    int64_t (*suspended_ns)(struct clock *clock); /* total time that the machine was suspended */
    void (*sleep_ns)(struct clock *clock, int64_t duration_ns);
};

struct clock *clock_system(void);
int64_t clock_now_ns(void); /* the system clock's now_ns */
struct timespec clock_timespec(int64_t ns);

enum { ISO_TIME_BYTES = 32 };

/* As in 2024-05-01T12:00:00.250Z. */
void clock_format_iso(int64_t wall_ms, char out[ISO_TIME_BYTES]);

/* As in 2024-05-01 14:00:00 CEST. */
void clock_format_local(int64_t wall_ms, char out[ISO_TIME_BYTES]);

#endif
