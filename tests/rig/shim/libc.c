/* The functions of libc that the shim stands in for. They alone are exported. */
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's headers use reserved names
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim.h"

#define EXPORT __attribute__((visibility("default")))
#define LOCKED(call)          \
    ({                        \
        enter();              \
        long result = (call); \
        leave();              \
        result;               \
    })

EXPORT ssize_t __read_chk(int fd, void *buffer, size_t size, size_t room);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void enter(void)
{
    pthread_mutex_lock(&lock);
}

static void leave(void)
{
    pthread_mutex_unlock(&lock);
}

/* A child may close its events, so it must not inherit a lock that another thread held. */
__attribute__((constructor)) static void guard_forks(void)
{
    pthread_atfork(enter, leave, leave);
}

EXPORT long syscall(long number, ...)
{
    va_list args;
    va_start(args, number);
    void *first = va_arg(args, void *);
    long a[5];
    for (int i = 0; i < 5; i++)
        a[i] = va_arg(args, long);
    va_end(args);
    if (number == SYS_perf_event_open && rig.ncpus)
        return LOCKED(open_event(first, a[0], a[1], a[2], a[3]));
    return REAL(syscall)(number, first, a[0], a[1], a[2], a[3], a[4]);
}

EXPORT ssize_t read(int fd, void *buffer, size_t size)
{
    return event_at(fd) ? LOCKED(read_event(event_at(fd), buffer, size)) : REAL(read)(fd, buffer, size);
}

ssize_t __read_chk(int fd, void *buffer, size_t size, size_t room)
{
    if (size > room)
        abort();
    return read(fd, buffer, size);
}

EXPORT int ioctl(int fd, unsigned long request, ...)
{
    va_list args;
    va_start(args, request);
    void *arg = va_arg(args, void *);
    va_end(args);
    return event_at(fd) ? LOCKED(control_event(event_at(fd), (uint32_t)request, arg)) : REAL(ioctl)(fd, request, arg);
}

EXPORT int close(int fd)
{
    if (event_at(fd)) {
        enter();
        close_event(fd);
        leave();
    }
    return REAL(close)(fd);
}

EXPORT long sysconf(int name)
{
    if (!rig.ncpus || (name != _SC_NPROCESSORS_CONF && name != _SC_NPROCESSORS_ONLN))
        return REAL(sysconf)(name);
    long n = 0;
    for (const struct cpu *c = rig.cpus; c < rig.cpus + rig.ncpus; c++)
        n += name == _SC_NPROCESSORS_CONF ? c->present : online(c);
    return n;
}

EXPORT int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set)
{
    if (!rig.own_affinity)
        return REAL(sched_getaffinity)(pid, size, set);
    if (size * 8 < (size_t)rig.ncpus) {
        errno = EINVAL;
        return -1;
    }
    CPU_ZERO_S(size, set);
    for (int i = 0; i < rig.ncpus; i++)
        if (rig.cpus[i].allowed && online(&rig.cpus[i]))
            CPU_SET_S(i, size, set);
    return 0;
}

/* The modelled CPUs do not exist, so binding to one moves nothing. Returns an errno. */
static int bind_to(size_t size, const cpu_set_t *set)
{
    int granted = 0;
    for (int i = 0; i < rig.ncpus; i++)
        if (CPU_ISSET_S(i, size, set) && rig.cpus[i].allowed && online(&rig.cpus[i])) {
            note("bound cpu=%d\n", i);
            granted++;
        }
    return granted || !rig.own_affinity ? 0 : EINVAL;
}

EXPORT int sched_setaffinity(pid_t pid, size_t size, const cpu_set_t *set)
{
    if (!rig.ncpus)
        return REAL(sched_setaffinity)(pid, size, set);
    int error = bind_to(size, set);
    if (error)
        errno = error;
    return error ? -1 : 0;
}

EXPORT int pthread_setaffinity_np(pthread_t thread, size_t size, const cpu_set_t *set)
{
    return rig.ncpus ? bind_to(size, set) : REAL(pthread_setaffinity_np)(thread, size, set);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
