/* usage: timer_work PERIOD_MS SECONDS
 * Spins in user mode from the first to the third millisecond of every period. The kernel's rotation timer fires at
 * multiples of 4 ms on the same clock, so with a period that 4 divides, the work always falls within one turn. */
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

static const int64_t MS = 1000000, SECOND = 1000000000;

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    int64_t period_ns = strtol(argv[1], NULL, 10) * MS, end_ns = now_ns() + strtol(argv[2], NULL, 10) * SECOND;
    while (now_ns() < end_ns) {
        int64_t start_ns = (now_ns() / period_ns + 1) * period_ns + MS;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &(struct timespec){start_ns / SECOND, start_ns % SECOND}, NULL);
        while (now_ns() < start_ns + 2 * MS)
            continue;
    }
    return 0;
}
