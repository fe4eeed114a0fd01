/* FreeBSD's <sys/sysctl.h>, with what the Linux versions of <sys/resource.h> and <sys/time.h> lack. */
#ifndef STAND_IN_SYS_SYSCTL_H
#define STAND_IN_SYS_SYSCTL_H

#include <stddef.h>

enum { CP_USER, CP_NICE, CP_SYS, CP_INTR, CP_IDLE, CPUSTATES };

struct clockinfo {
    int hz, tick, spare, stathz, profhz;
};

int sysctlbyname(const char *name, void *old, size_t *old_length, const void *fresh, size_t fresh_length);

#endif
