/* Creates and replaces the user's files. Symbolic links stay, and a file made under sudo goes to the user. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "misstop/alloc.h"
#include "misstop/file.h"

enum { MAX_LINKS = 40 };

char *file_folder(const char *path)
{
    char *copy = xstrdup(path), *folder = xstrdup(dirname(copy));
    free(copy);
    return folder;
}

char *file_follow_links(const char *path)
{
    /* stat(2) comes first, because the kernel refuses a loop of links and, with fs.protected_symlinks, another
     * user's link in a folder such as /tmp. readlink(2) checks neither. */
    struct stat status;
    if (stat(path, &status) != 0 && errno != ENOENT)
        return NULL;
    char *target = xstrdup(path);
    for (int links = 0; links < MAX_LINKS; links++) {
        char link[PATH_MAX] = "";
        if (readlink(target, link, sizeof link - 1) < 0)
            break;
        char *folder = file_folder(target);
        free(target);
        target = link[0] == '/' ? xstrdup(link) : xformat("%s/%s", folder, link);
        free(folder);
    }
    return target;
}

/* A failure is ignored, because some file systems have no owners. */
static void try_to_give(int fd, const struct stat *owner)
{
    int failed = fchown(fd, owner->st_uid, owner->st_gid);
    (void)failed;
}

static void give_to_sudo_user(int fd, const char *path)
{
    const char *variable = getenv("SUDO_UID");
    uint64_t user;
    if (geteuid() != 0 || !variable || !text_to_u64(variable, &user))
        return;
    char *folder = file_folder(path);
    struct stat status;
    if (stat(folder, &status) == 0 && status.st_uid == user)
        try_to_give(fd, &status);
    free(folder);
}

int file_create(const char *path, unsigned mode)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, (mode_t)mode);
    if (fd >= 0)
        give_to_sudo_user(fd, path);
    return fd;
}

static void make_folder(const char *path)
{
    int fd = mkdir(path, 0700) == 0 ? open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) : -1;
    if (fd < 0)
        return;
    give_to_sudo_user(fd, path);
    close(fd);
}

void file_make_folders_for(const char *path)
{
    char *folder = xstrdup(path);
    for (char *slash = strchr(folder + (folder[0] == '/'), '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        make_folder(folder);
        *slash = '/';
    }
    free(folder);
}

static int write_temporary(int fd, const char *target, const struct text *text, unsigned mode, bool sync)
{
    struct stat old;
    if (geteuid() == 0 && stat(target, &old) == 0 && old.st_uid != 0)
        try_to_give(fd, &old);
    else
        give_to_sudo_user(fd, target);
    int failure = fchmod(fd, (mode_t)mode) ? errno : file_write_all(fd, text->data, text->length);
    if (!failure && sync && fsync(fd))
        failure = errno;
    if (close(fd) && !failure)
        failure = errno;
    return failure;
}

int file_replace(const char *path, const struct text *text, unsigned mode, bool sync)
{
    char *target = file_follow_links(path);
    if (!target)
        return errno;
    char *temporary = xformat("%s.XXXXXX", target);
    int fd = mkstemp(temporary);
    int failure = fd < 0 ? errno : write_temporary(fd, target, text, mode, sync);
    if (!failure && rename(temporary, target))
        failure = errno;
    if (failure && fd >= 0)
        unlink(temporary);
    free(temporary);
    free(target);
    return failure;
}
