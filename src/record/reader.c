#include "reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format.h"
#include "misstop/alloc.h"
#include "misstop/sink.h"
#include "read.h"

/* The limit stops an endless stream of lines without frames from keeping the caller from its signals and keys. */
enum { MAX_LINES_WITHOUT_FRAME = 1000 };

static bool starts_with(const char *bytes, size_t length, const char *start)
{
    return length >= strlen(start) && memcmp(bytes, start, strlen(start)) == 0;
}

static bool is_blank(const struct line *line)
{
    for (size_t i = 0; i < line->length; i++)
        if (line->bytes[i] != ' ' && line->bytes[i] != '\t' && line->bytes[i] != '\r')
            return false;
    return true;
}

/* Jansson reports a failed allocation as a fault in its input. */
static void *allocate_for_parser(size_t size)
{
    return xrealloc(NULL, size, 1);
}

static json_t *parse_line(const struct line *line, struct check *check)
{
    if (!line_is_reasonable(line->bytes, line->length)) {
        check_fail(check, "the line holds more than any tick could");
        return NULL;
    }
    json_error_t fault;
    json_t *json = json_loadb(line->bytes, line->length, JSON_REJECT_DUPLICATES, &fault);
    if (!json)
        check_fail(check, "not JSON at column %d: %s", fault.column, fault.text);
    return json;
}

static void locate_error(const struct recording *recording, int64_t line, struct error *error)
{
    error_prefix(error, "%s:%" PRId64 ": %s", recording->name, line,
                 error->status == EXIT_USAGE ? "damaged recording: " : "");
}

static bool open_input(struct recording *recording, const char *path, struct error *error)
{
    recording->name = xstrdup(sink_is_standard(path) ? "standard input" : path);
    /* Without O_NONBLOCK, opening a named pipe would wait for its writer, and no signal could end the wait. */
    recording->fd = sink_is_standard(path) ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    recording->owned = recording->fd >= 0 && !sink_is_standard(path);
    struct stat status;
    if (recording->fd < 0 || fstat(recording->fd, &status) != 0)
        return FAIL(error, EXIT_USAGE, "cannot read %s: %s", recording->name, strerror(errno));
    if (S_ISDIR(status.st_mode))
        return FAIL(error, EXIT_USAGE, "cannot read %s: %s", recording->name, strerror(EISDIR));
    if (isatty(recording->fd))
        return FAIL(error, EXIT_USAGE, "%s is a terminal; pipe a recording in, or name its file", recording->name);
    recording->seekable = S_ISREG(status.st_mode);
    return true;
}

bool recording_wait(const struct recording *recording, struct error *error)
{
    struct pollfd waits[] = {{.fd = recording->fd, .events = POLLIN}, {.fd = signals_fd(), .events = POLLIN}};
    poll(waits, COUNT_OF(waits), -1);
    return !waits[1].revents || FAIL(error, EXIT_FAILED, "interrupted while reading %s", recording->name);
}

static bool fail_wrong_file(const struct recording *recording, const char *remedy, struct error *error)
{
    return FAIL(error, EXIT_USAGE, "%s is not a misstop recording; %s", recording->name,
                remedy ? remedy : "make one with --record FILE");
}

static const char *remedy_for(const char *bytes, size_t length)
{
    static const char *const compressed[] = {"\x1f\x8b", "\x28\xb5\x2f\xfd", "\3757zXZ", "BZh"};
    for (int i = 0; i < COUNT_OF(compressed); i++)
        if (starts_with(bytes, length, compressed[i]))
            return "it is compressed, so unpack it into a pipe, as in: zcat FILE | misstop --replay -";
    if (starts_with(bytes, length, "\xff\xfe") || starts_with(bytes, length, "\xfe\xff"))
        return "it is in UTF-16, so convert it: iconv -f UTF-16 -t UTF-8 FILE";
    return NULL;
}

/* Recognises a recording by its first bytes, because another kind of file may have no newline for gigabytes. */
static bool check_start(const struct recording *recording, struct lines *lines, struct error *error)
{
    enum { ENOUGH_BYTES = 8 };
    while (lines->end < ENOUGH_BYTES && !lines->ended) {
        enum line_result result = lines_fill(lines, error);
        if (result == LINE_ERROR)
            error_prefix(error, "%s: ", recording->name);
        if (result == LINE_ERROR || (result == LINE_WAIT && !recording_wait(recording, error)))
            return false;
    }
    if (starts_with(lines->buffer, lines->end, BYTE_ORDER_MARK)) {
        lines->start = strlen(BYTE_ORDER_MARK);
        lines->next.offset += (int64_t)lines->start;
    }
    if (lines->start == lines->end)
        return fail_wrong_file(recording, "it is empty", error);
    char first = lines->buffer[lines->start];
    return (first && strchr("{ \t\r\n", first)) ||
           fail_wrong_file(recording, remedy_for(lines->buffer, lines->end), error);
}

static bool read_first_line(const struct recording *recording, struct lines *lines, struct line *line,
                            struct error *error)
{
    while (lines->next.line < MAX_LINES_WITHOUT_FRAME) {
        enum line_result result = lines_next(lines, line, error);
        if (result == LINE_READ && !is_blank(line))
            return true;
        if (result == LINE_END)
            break;
        if (result == LINE_ERROR)
            locate_error(recording, lines->next.line, error);
        if (result == LINE_ERROR || (result == LINE_WAIT && !recording_wait(recording, error)))
            return false;
    }
    return fail_wrong_file(recording, "it is empty", error);
}

static struct plan *read_header_fields(struct field header, struct settings *settings)
{
    struct machine *machine = read_machine(field_member(header, "machine"));
    struct catalog *catalog = machine ? read_catalog(field_member(header, "profiles"), machine) : NULL;
    struct plan *plan = NULL;
    if (catalog) {
        read_selection(field_member(header, "selection"), catalog, settings);
        plan = read_plan(field_member(header, "plan"), machine, catalog);
        catalog_release(catalog);
    }
    machine_release(machine);
    return plan;
}

static bool read_header(struct recording *recording, const struct line *line, struct settings *settings,
                        struct error *error)
{
    if (!memmem(line->bytes, line->length, "\"" VERSION_KEY "\"", strlen(VERSION_KEY) + 2))
        return fail_wrong_file(recording, NULL, error);
    struct check check = {error, false};
    json_t *json = parse_line(line, &check);
    struct field header = {&check, json, "header"};
    int64_t version = field_integer(field_member(header, VERSION_KEY), 1, INT64_MAX);
    if (version == FORMAT_VERSION)
        recording->plan = read_header_fields(header, settings);
    json_decref(json);
    if (version > FORMAT_VERSION)
        return FAIL(error, EXIT_USAGE,
                    "%s is a recording of version %" PRId64 ", and this misstop reads up to %d; "
                    "use a newer misstop",
                    recording->name, version, FORMAT_VERSION);
    if (!json && line->unfinished && !memchr(line->bytes, '\r', line->length))
        return FAIL(error, EXIT_USAGE, "%s is cut short within its header, so it holds no ticks", recording->name);
    if (check.failed)
        locate_error(recording, line->position.line, error);
    return !check.failed;
}

bool recording_open(struct recording *recording, const char *path, struct cursor *cursor, struct settings *settings,
                    struct error *error)
{
    json_set_alloc_funcs(allocate_for_parser, free);
    *recording = (struct recording){0};
    *cursor = (struct cursor){.recording = recording};
    if (!open_input(recording, path, error))
        return false;
    off_t offset = recording->seekable ? lseek(recording->fd, 0, SEEK_CUR) : 0;
    cursor->lines = (struct lines){.fd = recording->fd, .seekable = recording->seekable, .next = {offset, 1}};
    struct line line;
    if (!check_start(recording, &cursor->lines, error) || !read_first_line(recording, &cursor->lines, &line, error) ||
        !read_header(recording, &line, settings, error))
        return false;
    recording->body = cursor->lines.next;
    cursor->plan = plan_hold(recording->plan);
    return true;
}

void recording_close(struct recording *recording)
{
    plan_release(recording->plan);
    if (recording->owned)
        close(recording->fd);
    free(recording->name);
}

void cursor_open(struct cursor *cursor, const struct recording *recording)
{
    *cursor = (struct cursor){.recording = recording,
                              .lines = {.fd = recording->fd, .seekable = true, .next = recording->body},
                              .plan = plan_hold(recording->plan)};
}

void cursor_free(struct cursor *cursor)
{
    plan_release(cursor->plan);
    lines_free(&cursor->lines);
}

static void adopt_plan(struct cursor *cursor, struct plan *plan, struct position position)
{
    plan_release(cursor->plan);
    cursor->plan = plan;
    cursor->plan_position = position;
}

static void read_plan_line(struct cursor *cursor, struct field line, struct position position)
{
    const struct plan *first = cursor->recording->plan;
    struct field changed = field_member(line, "machine");
    struct machine *machine = changed.json ? read_machine(changed) : machine_hold(first->machine);
    struct plan *plan = machine ? read_plan(field_member(line, "plan"), machine, first->catalog) : NULL;
    machine_release(machine);
    /* Batch output states the origin and the mode only once, at its start, so they must not change. */
    if (plan && (plan->method.origin != first->method.origin || plan->method.mode != first->method.mode))
        check_fail(line.check, "'origin' and 'mode' must be those of the header");
    if (plan)
        adopt_plan(cursor, plan, position);
}

/* Returns NULL unless the line is a valid tick in the usual form. */
static struct frame *read_usual_tick(const struct line *line, struct plan *plan)
{
    struct text rest = {0};
    struct frame *frame = scan_rows(line->bytes, line->length, plan, &rest);
    if (!frame)
        return NULL;
    struct error ignored;
    struct check check = {&ignored, false};
    json_t *json = parse_line(&(struct line){.bytes = rest.data, .length = rest.length}, &check);
    if (json_object_get(json, VERSION_KEY) || json_object_get(json, "plan"))
        check_fail(&check, "it is no tick");
    frame = read_frame((struct field){&check, json, "line"}, plan, frame);
    json_decref(json);
    text_free(&rest);
    return frame;
}

/* *frame stays NULL if the line is not a frame. */
static bool take_line(struct cursor *cursor, const struct line *line, struct frame **frame, struct error *error)
{
    *frame = read_usual_tick(line, cursor->plan);
    if (*frame || is_blank(line))
        return true;
    struct check check = {error, false};
    json_t *json = parse_line(line, &check);
    if (!json && line->unfinished) {
        cursor->cut_line = line->position.line;
        return true;
    }
    struct field field = {&check, json, "line"};
    if (field_member(field, VERSION_KEY).json)
        check_fail(&check, "another recording starts here; split the file");
    else if (field_member(field, "plan").json)
        read_plan_line(cursor, field, line->position);
    else if (!check.failed)
        *frame = read_frame(field, cursor->plan, NULL);
    json_decref(json);
    if (check.failed)
        locate_error(cursor->recording, line->position.line, error);
    return !check.failed;
}

enum feed_result cursor_next(struct cursor *cursor, struct frame **frame, struct error *error)
{
    *frame = NULL;
    for (int count = 0; count < MAX_LINES_WITHOUT_FRAME; count++) {
        struct line line;
        enum line_result result = lines_next(&cursor->lines, &line, error);
        if (result == LINE_WAIT || result == LINE_END)
            return result == LINE_WAIT ? FEED_WAIT : FEED_END;
        if (result == LINE_ERROR)
            locate_error(cursor->recording, cursor->lines.next.line, error);
        if (result == LINE_ERROR || !take_line(cursor, &line, frame, error))
            return FEED_ERROR;
        if (*frame)
            return FEED_FRAME;
    }
    error_set(error, EXIT_USAGE, "%d lines on end hold no tick", MAX_LINES_WITHOUT_FRAME);
    locate_error(cursor->recording, cursor->lines.next.line - 1, error);
    return FEED_ERROR;
}

static bool reload_plan(struct cursor *cursor, struct position position, struct error *error)
{
    if (position.line == 0) {
        adopt_plan(cursor, plan_hold(cursor->recording->plan), position);
        return true;
    }
    lines_seek(&cursor->lines, position);
    struct line line;
    struct frame *frame = NULL;
    if (lines_next(&cursor->lines, &line, error) == LINE_READ && !take_line(cursor, &line, &frame, error))
        return false;
    frame_release(frame);
    return cursor->plan_position.line == position.line ||
           FAIL(error, EXIT_FAILED, "%s has changed while it was being read", cursor->recording->name);
}

bool cursor_seek(struct cursor *cursor, const struct bookmark *bookmark, struct error *error)
{
    if (bookmark->plan.line != cursor->plan_position.line && !reload_plan(cursor, bookmark->plan, error))
        return false;
    lines_seek(&cursor->lines, bookmark->line);
    return true;
}

/* Reads the time of a frame without parsing the line, which keeps seeking fast. write_frame puts the time first. */
static bool read_leading_time(const struct line *line, int64_t *wall_ms)
{
    static const char start[] = "{\"" TIME_KEY "\":";
    if (line->unfinished || !starts_with(line->bytes, line->length, start))
        return false;
    int64_t value = 0;
    size_t at = strlen(start);
    for (; at < line->length && line->bytes[at] >= '0' && line->bytes[at] <= '9' && value <= MAX_WALL_MS; at++)
        value = value * 10 + (line->bytes[at] - '0');
    *wall_ms = value;
    return at < line->length && line->bytes[at] == ',' && value <= MAX_WALL_MS;
}

enum line_type line_classify(const struct line *line, int64_t *wall_ms)
{
    if (read_leading_time(line, wall_ms))
        return LINE_FRAME;
    struct error error;
    struct check check = {&error, false};
    json_t *json = parse_line(line, &check);
    struct field field = {&check, json, "line"};
    /* A line that cannot be parsed may be a plan. It counts as one, so that a seek past it reports the damage and
     * does not read later frames with the wrong plan. */
    bool is_plan = json ? field_member(field, "plan").json != NULL : !is_blank(line) && !line->unfinished;
    *wall_ms = field_integer(field_member(field, TIME_KEY), 0, MAX_WALL_MS);
    json_decref(json);
    if (is_plan)
        return LINE_PLAN;
    return check.failed ? LINE_OTHER : LINE_FRAME;
}
