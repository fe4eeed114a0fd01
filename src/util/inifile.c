/* inih splits a long line and reports success, takes an indented line for part of the last value, and cuts long
 * section names short. So it is fed tidy lines that fit its buffer, and the end of a long value goes round it. */
#include "misstop/inifile.h"

#include <errno.h>
#include <ini.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "misstop/alloc.h"
#include "misstop/file.h"

struct reader {
    char *rest; /* the unread lines; NULL after the last */
    int line, last_line, section_line;
    struct text logical; /* the line in hand, joined and without its comment */
    const char *tail;    /* what inih was not given of it */
    bool awaits_entry, stopped;
    ini_visitor *visit;
    void *context;
    struct error *error;
};

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static void cut_comment(char *line)
{
    for (char *c = line; *c; c++) {
        bool after_blank = c > line && is_blank(c[-1]);
        /* A '#' before a letter or digit may be a colour. */
        bool starts = *c == ';' || (*c == '#' && (c == line || !c[1] || is_blank(c[1])));
        if (starts && (c == line || after_blank)) {
            *c = '\0';
            return;
        }
    }
}

static char *next_physical_line(struct reader *reader)
{
    char *line = reader->rest, *end = strchr(line, '\n');
    if (end)
        *end = '\0';
    reader->rest = end ? end + 1 : NULL;
    reader->last_line++;
    line = text_trim(line);
    cut_comment(line);
    return text_trim(line);
}

static void join_lines(struct reader *reader)
{
    text_clear(&reader->logical);
    reader->line = reader->last_line + 1;
    for (bool more = true; more && reader->rest;) {
        char *line = next_physical_line(reader);
        size_t length = strlen(line);
        more = length && line[length - 1] == '\\';
        if (more)
            line[length - 1] = '\0';
        line = text_trim(line);
        if (*line && reader->logical.length)
            text_add_bytes(&reader->logical, " ", 1);
        text_add_bytes(&reader->logical, line, strlen(line));
    }
}

static bool check_line(const char *line, size_t length, struct error *error)
{
    if (length > INI_MAX_LINE_BYTES)
        return FAIL(error, EXIT_USAGE, "the line is longer than the limit of %d bytes", INI_MAX_LINE_BYTES);
    if (line[0] == '[') {
        if (strchr(line, ']') != line + length - 1)
            return FAIL(error, EXIT_USAGE, "a section's name stands alone on its line, between [ and ]");
        return length - 2 <= INI_MAX_SECTION_BYTES ||
               FAIL(error, EXIT_USAGE, "the section's name is longer than the limit of %d bytes",
                    INI_MAX_SECTION_BYTES);
    }
    size_t name = strcspn(line, "=:");
    if (length && (name == 0 || name == length))
        return FAIL(error, EXIT_USAGE, "expected 'key = value' or '[section]', not '%.60s'", line);
    return name <= INI_MAX_NAME_BYTES ||
           FAIL(error, EXIT_USAGE, "the key is longer than the limit of %d bytes", INI_MAX_NAME_BYTES);
}

static char *feed_line(char *buffer, int room, void *stream)
{
    struct reader *reader = stream;
    if (reader->awaits_entry) {
        reader->stopped = true;
        error_set(reader->error, EXIT_USAGE, "expected 'key = value' or '[section]'");
    }
    if (reader->stopped || !reader->rest)
        return NULL;
    join_lines(reader);
    const char *line = text_string(&reader->logical);
    if (!check_line(line, reader->logical.length, reader->error)) {
        reader->stopped = true;
        return NULL;
    }
    size_t head = strnlen(line, (size_t)room - 3);
    while (head && is_blank(line[head - 1]))
        head--;
    text_copy(buffer, head + 1, line);
    reader->tail = line + head;
    if (*line == '[')
        reader->section_line = reader->line;
    reader->awaits_entry = *line && *line != '[';
    return buffer;
}

static int take_entry(void *user, const char *section, const char *key, const char *head)
{
    struct reader *reader = user;
    char *value = *reader->tail ? xformat("%s%s", head, reader->tail) : xstrdup(head), *name = xstrdup(section);
    struct ini_entry entry = {text_trim(name),      key,          text_trim(value), reader->line, reader->last_line,
                              reader->section_line, &reader->line};
    reader->awaits_entry = false;
    reader->stopped = !reader->visit(reader->context, &entry, reader->error);
    free(value);
    free(name);
    return 1;
}

int inifile_choose_section(const struct ini_entry *entry, const char *const *names, int count, struct error *error)
{
    int section = text_choose(entry->section, names, count, "section", error);
    if (section < 0)
        *entry->error_line = entry->section_line;
    return section;
}

bool inifile_parse(const char *origin, const char *bytes, size_t length, ini_visitor *visit, void *context,
                   struct error *error)
{
    struct text text = {0};
    error->status = 0;
    if (inifile_decode(bytes, length, &text, error)) {
        struct reader reader = {.rest = text.data, .visit = visit, .context = context, .error = error};
        if (ini_parse_stream(feed_line, &reader, take_entry, &reader) < 0)
            alloc_exhausted();
        if (!reader.stopped)
            error->status = 0;
        if (error->status)
            error_prefix(error, "%s:%d: ", origin, reader.line);
        text_free(&reader.logical);
    } else {
        error_prefix(error, "%s: ", origin);
    }
    text_free(&text);
    return error->status == 0;
}

static struct names paths_read;
static struct text *piped; /* for each of those: what it held if it is a pipe, which can be read only once */

static int find_path(const char *path)
{
    for (int i = 0; i < paths_read.count; i++)
        if (strcmp(paths_read.items[i], path) == 0)
            return i;
    return -1;
}

static void remember(const char *path, const struct text *bytes)
{
    struct stat status;
    piped = xgrow(piped, paths_read.count, sizeof *piped);
    if (stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
        text_add_bytes(&piped[paths_read.count], bytes->data, bytes->length);
    names_add(&paths_read, path);
}

const struct names *inifile_paths_read(void)
{
    return &paths_read;
}

bool inifile_read(const char *path, struct text *bytes, struct error *error)
{
    int known = find_path(path);
    if (known >= 0 && piped[known].data) {
        text_clear(bytes);
        text_add_bytes(bytes, piped[known].data, piped[known].length);
        return true;
    }
    /* A file past the limit is cut just past it, and refused when it is decoded. */
    int failure = file_read_interruptibly(path, INI_MAX_BYTES, bytes);
    if (failure == EINTR)
        return FAIL(error, EXIT_FAILED, "interrupted while reading %s", path);
    if (failure && failure != EFBIG)
        return FAIL(error, EXIT_USAGE, "cannot read %s: %s", path, strerror(failure));
    if (known < 0)
        remember(path, bytes);
    return true;
}

bool inifile_load(const char *path, ini_visitor *visit, void *context, struct error *error)
{
    struct text bytes = {0};
    bool ok = inifile_read(path, &bytes, error) && inifile_parse(path, bytes.data, bytes.length, visit, context, error);
    text_free(&bytes);
    return ok;
}
