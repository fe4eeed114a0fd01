#include "misstop/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "misstop/alloc.h"
#include "misstop/text.h"
#include "misstop/wakeup.h"

enum { KERNEL_FILE_BYTES = 1 << 20 };

/* Returns false if a signal has come while there is nothing to read. */
static bool wait_for_input(int fd)
{
    struct pollfd waits[] = {{.fd = fd, .events = POLLIN}, {.fd = signals_fd(), .events = POLLIN}};
    while (poll(waits, COUNT_OF(waits), -1) < 0 && errno == EINTR)
        continue;
    return waits[0].revents;
}

static int read_rest(int fd, bool polled, size_t limit, struct text *out)
{
    for (;;) {
        char block[4096];
        if (polled && !wait_for_input(fd))
            return EINTR;
        ssize_t got = read(fd, block, sizeof block);
        if (got == 0)
            return 0;
        if (got < 0 && errno != EINTR && !(polled && errno == EAGAIN))
            return errno;
        if (got > 0)
            text_add_bytes(out, block, (size_t)got);
        if (out->length > limit)
            return EFBIG;
    }
}

static int read_whole(const char *path, bool polled, size_t limit, struct text *out)
{
    text_clear(out);
    text_add_bytes(out, "", 0);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | (polled ? O_NONBLOCK : 0));
    if (fd < 0)
        return errno;
    int failure = read_rest(fd, polled, limit, out);
    close(fd);
    return failure;
}

int file_read(const char *path, size_t limit, struct text *out)
{
    return read_whole(path, false, limit, out);
}

int file_read_interruptibly(const char *path, size_t limit, struct text *out)
{
    return read_whole(path, true, limit, out);
}

static PRINTF_LIKE(1, 0) char *read_value(const char *path_format, va_list arguments)
{
    struct text path = {0}, contents = {0};
    text_add_list(&path, path_format, arguments);
    char *value = file_read(path.data, KERNEL_FILE_BYTES, &contents) ? NULL : xstrdup(text_trim(contents.data));
    text_free(&path);
    text_free(&contents);
    return value;
}

char *file_value(const char *path_format, ...)
{
    va_list arguments;
    va_start(arguments, path_format);
    char *value = read_value(path_format, arguments);
    va_end(arguments);
    return value;
}

long file_number(long fallback, const char *path_format, ...)
{
    va_list arguments;
    va_start(arguments, path_format);
    char *value = read_value(path_format, arguments);
    va_end(arguments);
    if (!value)
        return fallback;
    char *end;
    long number = strtol(value, &end, 0);
    bool whole = end != value && !*end;
    free(value);
    return whole ? number : fallback;
}

int file_write_all(int fd, const char *bytes, size_t length)
{
    while (length) {
        ssize_t written = write(fd, bytes, length);
        if (written >= 0) {
            bytes += written;
            length -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

char *file_config_path(const char *name)
{
    const char *base = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
    if (base && base[0] == '/')
        return xformat("%s/misstop/%s", base, name);
    return home && *home ? xformat("%s/.config/misstop/%s", home, name) : NULL;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void names_add(struct names *names, const char *name)
{
    names->items = xgrow(names->items, names->count, sizeof *names->items);
    names->items[names->count++] = xstrdup(name);
}

void names_sort(struct names *names)
{
    if (names->count)
        qsort(names->items, (size_t)names->count, sizeof *names->items, compare_names);
}

bool names_have(const struct names *names, const char *name)
{
    for (int i = 0; i < names->count; i++)
        if (text_same(names->items[i], name))
            return true;
    return false;
}

void names_free(struct names *names)
{
    for (int i = 0; i < names->count; i++)
        free(names->items[i]);
    free(names->items);
    *names = (struct names){0};
}

struct names file_list(const char *folder, const char *suffix)
{
    struct names names = {0};
    DIR *listing = opendir(folder);
    if (!listing)
        return names;
    size_t tail = strlen(suffix);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        size_t length = strlen(entry->d_name);
        if (entry->d_name[0] == '.' || length <= tail || strcmp(entry->d_name + length - tail, suffix) != 0)
            continue;
        names_add(&names, entry->d_name);
        names.items[names.count - 1][length - tail] = '\0';
    }
    closedir(listing);
    names_sort(&names);
    return names;
}

const struct embedded *embedded_find(const struct embedded *files, const char *name)
{
    for (; files->name; files++)
        if (text_same(files->name, name))
            return files;
    return NULL;
}

char *file_find_program(const char *name)
{
    const char *path = getenv("PATH");
    char *folders = xstrdup(path ? path : "/usr/bin:/usr/local/bin"), *rest = folders, *found = NULL;
    for (const char *folder; (folder = text_next_word(&rest, ":"));) {
        struct stat status;
        found = xformat("%s/%s", folder, name);
        if (stat(found, &status) == 0 && S_ISREG(status.st_mode) && access(found, X_OK) == 0)
            break;
        xreplace(&found, NULL);
    }
    free(folders);
    return found;
}
