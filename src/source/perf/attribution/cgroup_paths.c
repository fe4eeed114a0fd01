#include "cgroup_paths.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "misstop/alloc.h"

enum { ROOT_ID = 1, SPARE_PATHS = 256 };

static const char *path_of(const struct cgroup_paths *cgroups, int id)
{
    int index = idmap_find(&cgroups->index, id);
    return index < 0 ? NULL : cgroups->paths[index].text;
}

/* The newest first, since a path may have been removed and made again. */
static int id_of(const struct cgroup_paths *cgroups, const char *path)
{
    for (int i = cgroups->index.count - 1; i >= 0; i--)
        if (strcmp(cgroups->paths[i].text, path) == 0)
            return cgroups->paths[i].id;
    return UNKNOWN_CGROUP;
}

static void add(struct cgroup_paths *cgroups, int id, const char *path)
{
    if (path_of(cgroups, id))
        return;
    cgroups->paths = xgrow(cgroups->paths, cgroups->index.count, sizeof *cgroups->paths);
    cgroups->paths[idmap_add(&cgroups->index, id)] = (struct cgroup_path){id, xstrdup(path)};
}

static void add_below(struct cgroup_paths *cgroups, const char *folder, size_t mount_length)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (entry->d_type != DT_DIR || strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        char *child = xformat("%s/%s", folder, entry->d_name);
        add(cgroups, (int)entry->d_ino, child + mount_length);
        add_below(cgroups, child, mount_length);
        free(child);
    }
    closedir(listing);
}

static void add_hierarchy(struct cgroup_paths *cgroups)
{
    char *mount = procfs_cgroup_mount();
    struct stat top;
    if (mount && stat(mount, &top) == 0) {
        cgroups->sees_root = top.st_ino == ROOT_ID;
        add(cgroups, (int)top.st_ino, "/");
        add_below(cgroups, mount, strlen(mount));
    }
    free(mount);
}

void cgroup_paths_list(struct cgroup_paths *cgroups)
{
    cgroup_paths_free(cgroups);
    add_hierarchy(cgroups);
    cgroups->listed_count = cgroups->index.count;
}

/* The record's path starts from the machine's root cgroup, even for a reader in a cgroup namespace. */
void cgroup_paths_add(struct cgroup_paths *cgroups, int id, const char *path)
{
    if (cgroups->sees_root)
        add(cgroups, id, path);
}

const char *cgroup_paths_find(struct cgroup_paths *cgroups, int id, struct task_id task)
{
    if (id == UNKNOWN_CGROUP || path_of(cgroups, id))
        return path_of(cgroups, id);
    if (!cgroups->listed_again)
        add_hierarchy(cgroups);
    cgroups->listed_again = true;
    /* Only /proc can name a cgroup outside the mounted part of the hierarchy. If the path from /proc already has
     * another id, the task has moved since the sample, and that path is not used. */
    char *path = path_of(cgroups, id) ? NULL : procfs_cgroup(task.pid, task.tid);
    if (path && id_of(cgroups, path) <= UNKNOWN_CGROUP)
        add(cgroups, id, path);
    free(path);
    return path_of(cgroups, id);
}

int cgroup_paths_current(struct cgroup_paths *cgroups, struct task_id task)
{
    char *path = procfs_cgroup(task.pid, task.tid);
    int id = path ? id_of(cgroups, path) : UNKNOWN_CGROUP;
    if (path && id == UNKNOWN_CGROUP) {
        id = -1 - cgroups->index.count; /* the kernel's ids are positive */
        add(cgroups, id, path);
    }
    free(path);
    return id;
}

/* The kernel has no record for the removal of a cgroup, so a fresh listing drops those that have gone. */
void cgroup_paths_end_tick(struct cgroup_paths *cgroups)
{
    if (cgroups->index.count > 2 * cgroups->listed_count + SPARE_PATHS)
        cgroup_paths_list(cgroups);
    cgroups->listed_again = false;
}

void cgroup_paths_free(struct cgroup_paths *cgroups)
{
    for (int i = 0; i < cgroups->index.count; i++)
        free(cgroups->paths[i].text);
    free(cgroups->paths);
    idmap_free(&cgroups->index);
    *cgroups = (struct cgroup_paths){0};
}
