#include "destination.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "misstop/alloc.h"
#include "misstop/file.h"
#include "misstop/record.h"

enum { TEXTFILE_MODE = 0644 };

/* Never a device or a pipe, nor the file behind /dev/stdout. */
static bool is_replaceable(const char *path)
{
    struct stat status;
    return stat(path, &status) != 0 || (S_ISREG(status.st_mode) && !sink_names(path, STDOUT_FILENO));
}

/* Says so now, and not a tick later, which may be an hour. A link is followed only when the file is written. */
static bool check_folder(const char *path, struct error *error)
{
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISLNK(status.st_mode))
        return true;
    char *copy = xstrdup(path);
    const char *folder = dirname(copy);
    bool writable = access(folder, W_OK | X_OK) == 0 ||
                    FAIL(error, EXIT_USAGE, "cannot write to %s: folder %s: %s", path, folder, strerror(errno));
    free(copy);
    return writable;
}

bool destination_open(struct destination *destination, const struct output_settings *settings, struct error *error)
{
    const char *path = settings->path && !settings->silent ? settings->path : "-";
    *destination = (struct destination){0};
    if (sink_is_standard(path))
        return sink_open(&destination->sink, path, true, error);
    if (record_recognise(path))
        return FAIL(error, EXIT_USAGE, "%s is a recording, which --output would destroy; choose another name", path);
    if (settings->format != FORMAT_PROMETHEUS || !is_replaceable(path))
        return sink_open(&destination->sink, path, true, error);
    destination->textfile = path;
    return check_folder(path, error);
}

bool destination_write(struct destination *destination, const struct text *text, struct error *error)
{
    if (!destination->textfile)
        return sink_write(&destination->sink, text, error);
    int failure = text->length ? file_replace(destination->textfile, text->data, text->length, TEXTFILE_MODE) : 0;
    return !failure || FAIL(error, EXIT_FAILED, "cannot replace %s: %s", destination->textfile, strerror(failure));
}

/* Behind a link, the file goes and the link stays. */
static void remove_textfile(const char *path)
{
    char *real = realpath(path, NULL);
    if (real && unlink(real) != 0)
        report("cannot remove %s: %s; remove it yourself, or its last values will be served for ever", path,
               strerror(errno));
    free(real);
}

bool destination_close(struct destination *destination, bool stale, struct error *error)
{
    if (!destination->textfile)
        return sink_close(&destination->sink, error);
    if (stale)
        remove_textfile(destination->textfile);
    return true;
}
