#include "process_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "misstop/alloc.h"
#include "misstop/clock.h"
#include "misstop/text.h"

enum { PROC_PATH_BYTES = 96 };

int living_task(int pid, int tid)
{
    char link[PROC_PATH_BYTES], target;
    snprintf(link, sizeof link, "/proc/%d/root", tid);
    if (tid == pid || readlink(link, &target, 1) < 0)
        return pid;
    snprintf(link, sizeof link, "/proc/%d/root", pid);
    return readlink(link, &target, 1) < 0 ? tid : pid;
}

/* Closes an O_PATH descriptor, and opens its file for reading. The kernel's own files that block, such as /proc/kmsg,
 * are regular but have no size. */
static int reopen_if_regular(int path_fd, struct stat *status)
{
    if (path_fd < 0)
        return -1;
    char link[PROC_PATH_BYTES];
    snprintf(link, sizeof link, "/proc/self/fd/%d", path_fd);
    bool regular = fstat(path_fd, status) == 0 && S_ISREG(status->st_mode) && status->st_size > 0;
    int fd = regular ? open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    close(path_fd);
    return fd;
}

int open_regular(const char *path, struct stat *status)
{
    return reopen_if_regular(open(path, O_PATH | O_CLOEXEC), status);
}

int open_in_root(int tid, const char *path, struct stat *status)
{
    char root[PROC_PATH_BYTES] = "/";
    if (tid != OWN_ROOT)
        snprintf(root, sizeof root, "/proc/%d/root", tid);
    int fd = open(root, O_PATH | O_CLOEXEC);
    char *copy = xstrdup(path), *rest = NULL;
    for (const char *name = strtok_r(copy, "/", &rest); name && fd >= 0; name = strtok_r(NULL, "/", &rest)) {
        int next = strcmp(name, "..") == 0 ? -1 : openat(fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
        close(fd);
        fd = next;
    }
    free(copy);
    return reopen_if_regular(fd, status);
}

/* On overlayfs and Btrfs, stat gives another device than the one in a mapping. */
static bool is_on_device(int fd, const struct stat *status, dev_t device)
{
    struct statfs system;
    return status->st_dev == device || (fstatfs(fd, &system) == 0 && (system.f_type == OVERLAYFS_SUPER_MAGIC ||
                                                                      (uint32_t)system.f_type == BTRFS_SUPER_MAGIC));
}

/* A file that is made anew, as by a linker, often gets the inode of the one that it replaces. */
static bool was_written_since(const struct stat *status, int64_t time_ns)
{
    enum { SLACK_MS = 2 };
    int64_t now_ms = clock_system()->wall_ms(clock_system());
    int64_t then_ms = now_ms - (clock_now_ns() - time_ns) / NS_PER_MS + SLACK_MS;
    double written_ms = (double)status->st_mtim.tv_sec * 1e3 + (double)status->st_mtim.tv_nsec / 1e6;
    return written_ms > (double)then_ms && written_ms <= (double)(now_ms + SLACK_MS);
}

static int keep_if_mapped(int fd, const struct stat *status, const struct mapping_record *mapping)
{
    if (fd < 0 || (status->st_ino == mapping->inode && is_on_device(fd, status, mapping->device) &&
                   !was_written_since(status, mapping->time_ns)))
        return fd;
    close(fd);
    return -1;
}

/* These links lead even to a deleted file. Only root may follow the first. */
static int open_by_link(int tid, const struct mapping_record *mapping, struct stat *status)
{
    char link[PROC_PATH_BYTES];
    snprintf(link, sizeof link, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid, mapping->start, mapping->end);
    int fd = keep_if_mapped(open_regular(link, status), status, mapping);
    snprintf(link, sizeof link, "/proc/%d/exe", tid);
    return fd >= 0 ? fd : keep_if_mapped(open_regular(link, status), status, mapping);
}

int open_mapped(int tid, int parent, const struct mapping_record *mapping, struct stat *status, int *root_tid)
{
    const int roots[] = {tid, parent, OWN_ROOT};
    for (int i = 0; i < COUNT_OF(roots); i++) {
        *root_tid = roots[i];
        int fd = keep_if_mapped(open_in_root(roots[i], mapping->path, status), status, mapping);
        if (fd >= 0)
            return fd;
    }
    *root_tid = tid;
    return open_by_link(tid, mapping, status);
}
