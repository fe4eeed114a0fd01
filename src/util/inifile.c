/* inih parses the sections and keys. It cannot join lines at a backslash or end a line at "# ", and it splits a line
 * that is longer than its buffer without an error. Only Debian's build can enlarge that buffer. So this file gives inih
 * one joined line at a time, cut to fit, and adds the rest to the value afterwards. */
#include "misstop/inifile.h"

#include <errno.h>
#include <ini.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "misstop/alloc.h"
#include "misstop/file.h"
#include "misstop/utf8.h"

struct reader {
    char *rest; /* the unread lines; NULL after the last */
    int line, last_line, section_line;
    struct text joined; /* the current line, with its continuations and without comments */
    const char *tail;   /* the part of it that did not fit inih's buffer */
    bool awaits_entry;  /* the line is neither blank nor a section, and inih has not yet found a key in it */
    bool stopped;
    ini_visitor *visit;
    void *context;
    struct error *error;
};

/* Works in place, so `by` must be no longer than `old`. */
static void replace_all(char *text, const char *old, const char *by)
{
    char *to = strstr(text, old);
    if (!to)
        return;
    for (const char *from = to; *from;) {
        if (strncmp(from, old, strlen(old)) == 0) {
            for (const char *byte = by; *byte; byte++)
                *to++ = *byte;
            from += strlen(old);
        } else {
            *to++ = *from++;
        }
    }
    *to = '\0';
}

bool inifile_normalise(const char *origin, const char *bytes, size_t length, struct text *out, struct error *error)
{
    if (length > INI_MAX_BYTES)
        return FAIL(error, EXIT_USAGE, "%s: larger than the limit of %d KiB; is it the right file?", origin,
                    INI_MAX_BYTES / 1024);
    if (memchr(bytes, '\0', length))
        return FAIL(error, EXIT_USAGE, "%s: not UTF-8 text; convert it, as in: iconv -f UTF-16 -t UTF-8 FILE", origin);
    char *text = xstrndup(bytes, length);
    replace_all(text, "\xef\xbb\xbf", ""); /* byte-order mark */
    replace_all(text, "\xc2\xa0", " ");    /* no-break space */
    replace_all(text, "\r\n", "\n");
    replace_all(text, "\r", "\n");
    text_add_bytes(out, text, strlen(text));
    free(text);
    return true;
}

size_t inifile_uncommented_length(const char *line)
{
    size_t length = strcspn(line, "\n");
    for (size_t at = 0; at < length;) {
        size_t blanks = strspn(line + at, " \t");
        const char *sign = line + at + blanks;
        /* Within a line, a '#' before a letter or digit may be a colour. */
        bool starts_comment = *sign == ';' || (*sign == '#' && (at == 0 || strchr(" \t\n", sign[1])));
        if (starts_comment && (at == 0 || blanks))
            return at;
        at += blanks + 1;
    }
    return length;
}

static void join_lines(struct reader *reader)
{
    text_clear(&reader->joined);
    reader->line = reader->last_line + 1;
    while (reader->rest) {
        char *line = text_trim(strsep(&reader->rest, "\n"));
        reader->last_line++;
        size_t length = inifile_uncommented_length(line);
        bool continued = length && line[length - 1] == '\\';
        line[length - continued] = '\0';
        line = text_trim(line);
        text_add(&reader->joined, "%s%s", *line && reader->joined.length ? " " : "", line);
        if (!continued)
            break;
    }
}

/* inih would cut a long section name short, and ignore what follows the ']', both without an error. */
static bool check_line(const char *line, size_t length, struct error *error)
{
    if (length > INI_MAX_LINE_BYTES)
        return FAIL(error, EXIT_USAGE, "the line is longer than the limit of %d bytes", INI_MAX_LINE_BYTES);
    if (!utf8_is_valid(line))
        return FAIL(error, EXIT_USAGE, "not UTF-8 text; convert it, as in: iconv -f WINDOWS-1252 -t UTF-8 FILE");
    if (line[0] != '[')
        return true;
    if (strchr(line, ']') != line + length - 1)
        return FAIL(error, EXIT_USAGE, "a section's name stands alone on its line, between [ and ]");
    return length - 2 <= INI_MAX_SECTION_BYTES ||
           FAIL(error, EXIT_USAGE, "the section's name is longer than the limit of %d bytes", INI_MAX_SECTION_BYTES);
}

/* inih's ini_reader. It ends the input at the first error, after which inih itself would go on. */
static char *feed_line(char *buffer, int room, void *stream)
{
    struct reader *reader = stream;
    if (reader->stopped || reader->awaits_entry || !reader->rest)
        return NULL;
    join_lines(reader);
    const char *line = text_string(&reader->joined);
    reader->stopped = !check_line(line, reader->joined.length, reader->error);
    if (reader->stopped)
        return NULL;
    /* inih wants room for a line ending, and would strip blanks before the cut. */
    text_copy(buffer, (size_t)room - 2, line);
    reader->tail = line + strlen(text_trim(buffer));
    if (*line == '[')
        reader->section_line = reader->line;
    reader->awaits_entry = *line && *line != '[';
    return buffer;
}

/* inih's ini_handler. */
static int take_entry(void *user, const char *section, const char *key, const char *head)
{
    struct reader *reader = user;
    if (!*key)
        return 0;
    char *value = xformat("%s%s", head, reader->tail), *name = xstrdup(section);
    struct ini_entry entry = {text_trim(name),      key,          text_trim(value), reader->line, reader->last_line,
                              reader->section_line, &reader->line};
    bool fits = strlen(key) <= INI_MAX_NAME_BYTES ||
                FAIL(reader->error, EXIT_USAGE, "the key is longer than the limit of %d bytes", INI_MAX_NAME_BYTES);
    reader->awaits_entry = false;
    reader->stopped = !fits || !reader->visit(reader->context, &entry, reader->error);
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
    if (!inifile_normalise(origin, bytes, length, &text, error))
        return false;
    struct reader reader = {.rest = text.data, .visit = visit, .context = context, .error = error};
    if (ini_parse_stream(feed_line, &reader, take_entry, &reader) < 0)
        alloc_exhausted();
    if (reader.awaits_entry)
        error_set(error, EXIT_USAGE, "expected 'key = value' or '[section]', not '%.60s'", reader.joined.data);
    else if (!reader.stopped)
        error->status = 0;
    if (error->status)
        error_prefix(error, "%s:%d: ", origin, reader.line);
    text_free(&reader.joined);
    text_free(&text);
    return error->status == 0;
}

static struct names paths_read;
static struct text *piped; /* for each of those paths, its contents if it is a pipe, which can be read only once */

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
    /* Reading stops just past the size limit, and inifile_normalise then refuses the file. */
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
