/* Opens files that other users' processes name. Only regular files are opened, since opening a FIFO can block and
 * opening a device can have effects. Each open function returns a descriptor, or -1. */
#ifndef MISSTOP_SYMBOLS_PROCESS_FILES_H
#define MISSTOP_SYMBOLS_PROCESS_FILES_H

#include <sys/stat.h>

#include "misstop/symbols.h"

enum { OWN_ROOT = 0 };

/* The task through which to reach a process in /proc. A sampled thread may have ended, and so may the main one. */
int living_task(int pid, int tid);

/* For a path that we chose. */
int open_regular(const char *path, struct stat *status);

/* Opens a path as a task sees it, or as we do for OWN_ROOT. It follows no symbolic link and no "..", since those
 * could lead out of a container. */
int open_in_root(int tid, const char *path, struct stat *status);

/* Opens the file that a task has mapped, and no other that now has its path. If the task has gone, its parent's root
 * and our own are tried. *root_tid is then the one in whose root to look for related files. */
int open_mapped(int tid, int parent, const struct mapping_record *mapping, struct stat *status, int *root_tid);

#endif
