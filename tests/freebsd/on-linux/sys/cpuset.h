/* FreeBSD's <sys/cpuset.h>, over Linux's sets. */
#ifndef STAND_IN_SYS_CPUSET_H
#define STAND_IN_SYS_CPUSET_H

#include <sched.h>

typedef cpu_set_t cpuset_t;

enum { CPU_WHICH_TID = 1, CPU_LEVEL_WHICH = 3 };

int cpuset_getaffinity(int level, int which, long id, size_t size, cpuset_t *set);
int cpuset_setaffinity(int level, int which, long id, size_t size, const cpuset_t *set);

#endif
