/* Reads one source file, if it is safe to show. Anyone can build a program whose line table names /etc/shadow. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "misstop/alloc.h"
#include "source_files.h"

#ifndef O_PATH
#define O_PATH O_RDONLY
#endif

enum { MOST_SOURCE_BYTES = 16 << 20, MOST_SOURCE_LINES = 1 << 20, MOST_LINE_BYTES = 1024, TAB_WIDTH = 4 };

static const char not_here[] = "the file is not on this machine", unreadable[] = "the file cannot be read";

/* A build folder is seldom deeper than this below the top of its sources. */
enum { MOST_FOLDERS_UP = 4 };

/* Where a program's files are looked for. */
struct search {
    char root[32]; /* a process's root folder, or empty if there is no process */
    bool has_object;
    struct stat object;
};

/* Opens the folder of a path below a root, and follows no symbolic link. Clears *public if there is a folder on the
 * way that not everyone may enter. */
static int open_folder(const char *root, const char *path, bool *public)
{
    char *folders = xstrndup(path, (size_t)(strrchr(path, '/') - path)), *rest = NULL;
    int fd = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    for (const char *name = strtok_r(folders, "/", &rest); name && fd >= 0; name = strtok_r(NULL, "/", &rest)) {
        struct stat status;
        int next = openat(fd, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        close(fd);
        fd = next;
        *public &= fd >= 0 && fstat(fd, &status) == 0 && (status.st_mode & S_IXOTH);
    }
    free(folders);
    return fd;
}

/* Merely opening a device can have effects, so the type is checked both before and after. */
static int open_if_regular(const char *root, const char *path, struct stat *status, bool *public)
{
    const char *name = strrchr(path, '/') + 1;
    int folder = open_folder(root, path, public), fd = -1;
    if (folder < 0)
        return -1;
    if (fstatat(folder, name, status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status->st_mode))
        fd = openat(folder, name, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC);
    close(folder);
    if (fd >= 0 && fstat(fd, status) == 0 && S_ISREG(status->st_mode)) {
        *public &= (status->st_mode & S_IROTH) != 0;
        return fd;
    }
    if (fd >= 0)
        close(fd);
    return -1;
}

static bool has_source_suffix(const char *path)
{
    static const char *const suffixes[] = {".c",   ".h",   ".cc",  ".hh",  ".cpp", ".hpp", ".cxx", ".hxx", ".c++",
                                           ".inc", ".inl", ".ipp", ".tcc", ".s",   ".asm", ".rs",  ".go",  ".zig",
                                           ".f",   ".f90", ".f95", ".d",   ".m",   ".mm",  ".ml",  ".hs",  ".swift",
                                           ".adb", ".ads", ".nim", ".pas", ".cu",  ".l",   ".y"};
    const char *suffix = strrchr(path, '.');
    return suffix && speller_among(suffix, suffixes, COUNT_OF(suffixes)).known;
}

/* For a file that not everyone can read. access(2) leaves out the capabilities that the program may have been given.
 * Root can read anything, so it asks instead whether the file is that of whoever made the program. */
static const char *why_private(const char *root, const char *path, const struct stat *file, const struct search *search)
{
    if (!has_source_suffix(path))
        return "the file is private, and its name is not that of a source file";
    if (getuid() == 0)
        return search->has_object && search->object.st_uid == file->st_uid
                   ? NULL
                   : "the file is private, and its owner is not the program's";
    char *whole = xformat("%s%s", root, path);
    bool allowed = access(whole, R_OK) == 0;
    free(whole);
    return allowed ? NULL : unreadable;
}

static const char *read_bytes(struct source_text *text, int fd, off_t size)
{
    if (size > MOST_SOURCE_BYTES)
        return "the file is larger than 16 MiB";
    char *bytes = xcalloc((size_t)size + 1, 1);
    size_t length = 0;
    for (ssize_t got; length < (size_t)size && (got = read(fd, bytes + length, (size_t)size - length)) > 0;)
        length += (size_t)got;
    text->bytes = (struct text){bytes, length, (size_t)size + 1};
    return length == 0 ? "the file is empty" : strlen(bytes) < length ? "the file is not text" : NULL;
}

static void find_lines(struct source_text *text)
{
    for (size_t at = 0; at < text->bytes.length && text->line_count < MOST_SOURCE_LINES;) {
        text->line_starts = xgrow(text->line_starts, text->line_count, sizeof *text->line_starts);
        text->line_starts[text->line_count++] = (uint32_t)at;
        at += strcspn(text->bytes.data + at, "\n") + 1;
    }
}

/* Returns whether there is such a file, even if it is refused. */
static bool read_below(struct source_text *text, const struct search *search, const char *root, const char *path)
{
    struct stat status;
    bool public = true;
    int fd = open_if_regular(root, path, &status, &public);
    if (fd < 0)
        return false;
    text->refusal = public ? NULL : why_private(root, path, &status, search);
    if (!text->refusal)
        text->refusal = read_bytes(text, fd, status.st_size);
    close(fd);
    text->newer = !text->refusal && search->has_object && status.st_mtime > search->object.st_mtime;
    return true;
}

/* The process's own view comes first, since a container can have another file at the same path. */
static bool read_absolute(struct source_text *text, const struct search *search, const char *path)
{
    if (search->root[0] && read_below(text, search, search->root, path))
        return true;
    char *real = realpath(path, NULL);
    text->refusal = real ? "this is no regular file that can be read" : errno == EACCES ? unreadable : not_here;
    bool found = real && read_below(text, search, "/", real);
    free(real);
    return found;
}

/* A build with -ffile-prefix-map leaves paths that start from the top of its sources. */
static void read_relative(struct source_text *text, const struct search *search, const char *path, const char *object)
{
    char *folder = xstrdup(object[0] == '/' ? object : "/");
    bool found = false;
    for (int up = 0; !found && up <= MOST_FOLDERS_UP && strrchr(folder, '/') > folder; up++) {
        *strrchr(folder, '/') = '\0';
        char *whole = xformat("%s/%s", folder, path);
        found = read_absolute(text, search, whole);
        free(whole);
    }
    free(folder);
    if (!found)
        text->refusal = "its path is relative, and it is not in the program's folder or one above that";
}

static bool find_object(struct search *search, const char *root, const char *object)
{
    bool public = true;
    int folder = open_folder(root, object, &public);
    if (folder < 0)
        return false;
    search->has_object = fstatat(folder, strrchr(object, '/') + 1, &search->object, AT_SYMLINK_NOFOLLOW) == 0 &&
                         S_ISREG(search->object.st_mode);
    close(folder);
    return search->has_object;
}

void source_text_read(struct source_text *text, const char *path, const char *object, int pid)
{
    struct search search = {0};
    if (pid > 0)
        snprintf(search.root, sizeof search.root, "/proc/%d/root/", pid);
    if (object[0] == '/' && !find_object(&search, search.root, object))
        find_object(&search, "/", object);
    if (path[0] == '/')
        read_absolute(text, &search, path);
    else
        read_relative(text, &search, path, object);
    if (text->refusal)
        text_free(&text->bytes);
    find_lines(text);
}

void source_text_free(struct source_text *text)
{
    text_free(&text->bytes);
    free(text->line_starts);
    *text = (struct source_text){0};
}

bool source_text_add_line(const struct source_text *text, int line, struct text *out)
{
    if (line < 1 || line > text->line_count)
        return false;
    const char *at = text->bytes.data + text->line_starts[line - 1];
    for (int used = 0; *at && *at != '\n' && used < MOST_LINE_BYTES; at++) {
        int spaces = *at == '\t' ? TAB_WIDTH - used % TAB_WIDTH : 0;
        if (spaces)
            text_add(out, "%*s", spaces, "");
        else if (*at != '\r' || at[1] != '\n')
            text_add_bytes(out, at, 1);
        used += spaces ? spaces : 1;
    }
    return true;
}
