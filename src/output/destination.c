#include "destination.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "misstop/file.h"
#include "misstop/record.h"

enum { TEXTFILE_MODE = 0644 };

/* Only a regular file is replaced by renaming, and not if it is the one behind /dev/stdout or /dev/stderr. */
static bool is_replaceable(const char *path)
{
    struct stat status;
    return stat(path, &status) != 0 ||
           (S_ISREG(status.st_mode) && !sink_names(path, STDOUT_FILENO) && !sink_names(path, STDERR_FILENO));
}

/* The folder is checked at the start, because the first write may be an hour away. */
static bool check_folder(const char *path, struct error *error)
{
    char *target = file_follow_links(path);
    if (!target)
        return FAIL(error, EXIT_USAGE, "cannot write to %s: %s", path, strerror(errno));
    char *folder = file_folder(target);
    bool writable = access(folder, W_OK | X_OK) == 0 ||
                    FAIL(error, EXIT_USAGE, "cannot write to %s: folder %s: %s", path, folder, strerror(errno));
    free(folder);
    free(target);
    return writable;
}

bool destination_open(struct destination *destination, const struct output_settings *settings, struct error *error)
{
    const char *path = settings->path && !settings->silent ? settings->path : "-";
    *destination = (struct destination){0};
    if (sink_is_standard(path))
        return sink_open(&destination->sink, path, SINK_OVERWRITE, error);
    if (record_recognise(path))
        return FAIL(error, EXIT_USAGE, "%s is a recording, which --output would destroy; choose another name", path);
    if (!settings->format->exporter || !is_replaceable(path))
        return sink_open(&destination->sink, path, SINK_OVERWRITE, error);
    destination->textfile = path;
    return check_folder(path, error) && sink_check_unlocked(path, error);
}

bool destination_write(struct destination *destination, const struct text *text, struct error *error)
{
    if (!destination->textfile)
        return sink_write(&destination->sink, text, error);
    if (text->length == 0)
        return true;
    int failure = file_replace(destination->textfile, text, TEXTFILE_MODE, false);
    if (failure)
        return FAIL(error, EXIT_FAILED, "cannot replace %s: %s", destination->textfile, strerror(failure));
    destination->written = stat(destination->textfile, &destination->last_written) == 0;
    return true;
}

/* The modification time is compared too, because file systems soon reuse the inode number of a replaced file. */
static bool is_last_written(const struct destination *destination)
{
    const struct stat *ours = &destination->last_written;
    struct stat now;
    return destination->written && stat(destination->textfile, &now) == 0 && now.st_dev == ours->st_dev &&
           now.st_ino == ours->st_ino && now.st_mtim.tv_sec == ours->st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == ours->st_mtim.tv_nsec;
}

/* If the path is a symbolic link, its target is removed and the link stays. */
static void remove_textfile(const char *path)
{
    char *target = file_follow_links(path);
    if (target && unlink(target) != 0)
        report("cannot remove %s: %s; remove it yourself, or its last values will be served for ever", path,
               strerror(errno));
    free(target);
}

bool destination_close(struct destination *destination, bool stale, struct error *error)
{
    if (!destination->textfile)
        return sink_close(&destination->sink, error);
    if (stale && is_last_written(destination))
        remove_textfile(destination->textfile);
    return true;
}
