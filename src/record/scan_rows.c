/* Reads a tick's rows straight from the bytes that write_frame writes. Rows are nearly all of a recording, and Jansson
 * takes ten times as long over them. Anything in another form, valid or not, is left to read_frame, which alone
 * reports errors. So this file must accept nothing that read_frame would refuse or read differently. */
#include <limits.h>
#include <string.h>

#include "format.h"
#include "read.h"

/* After a failure, `at` is `end`, so nothing more matches. */
struct scanner {
    const char *at, *end;
    bool failed;
};

static inline void require(struct scanner *scanner, bool holds)
{
    if (!holds)
        *scanner = (struct scanner){scanner->end, scanner->end, true};
}

static inline bool skip(struct scanner *scanner, const char *text)
{
    size_t length = strlen(text);
    if ((size_t)(scanner->end - scanner->at) < length || memcmp(scanner->at, text, length) != 0)
        return false;
    scanner->at += length;
    return true;
}

static inline void expect(struct scanner *scanner, const char *text)
{
    require(scanner, skip(scanner, text));
}

/* JSON allows no leading zero. With 18 digits, a number cannot overflow. */
static inline uint64_t scan_count(struct scanner *scanner)
{
    const char *start = scanner->at, *at = start;
    uint64_t value = 0;
    for (; at < scanner->end && *at >= '0' && *at <= '9'; at++)
        value = value * 10 + (uint64_t)(*at - '0');
    scanner->at = at;
    require(scanner, at > start && at - start <= 18 && (*start != '0' || at - start == 1));
    return value;
}

static int scan_below(struct scanner *scanner, int limit)
{
    uint64_t value = scan_count(scanner);
    require(scanner, value < (uint64_t)limit);
    return scanner->failed ? 0 : (int)value;
}

static int scan_cpu(struct scanner *scanner, const struct machine *machine)
{
    int id = scan_below(scanner, MAX_CPUS);
    require(scanner, machine_cpu(machine, id));
    return id;
}

/* Takes only printable ASCII without escapes. */
static const char *scan_name(struct scanner *scanner, const char *key, struct frame *frame)
{
    char name[MAX_NAME_BYTES];
    size_t length = 0;
    if (!skip(scanner, key))
        return NULL;
    for (; scanner->at < scanner->end && length < sizeof name - 1; scanner->at++) {
        if (*scanner->at < ' ' || *scanner->at > '~' || *scanner->at == '"' || *scanner->at == '\\')
            break;
        name[length++] = *scanner->at;
    }
    name[length] = '\0';
    expect(scanner, "\"");
    return frame_keep(frame, name);
}

static void scan_task(struct scanner *scanner, struct row *row, struct frame *frame)
{
    expect(scanner, ",\"pid\":");
    row->pid = scan_below(scanner, INT_MAX);
    if (skip(scanner, ",\"on\":"))
        row->cpu = scan_cpu(scanner, frame->plan->machine);
    row->names.thread = scan_name(scanner, ",\"thread\":\"", frame);
    row->names.process = scan_name(scanner, ",\"process\":\"", frame);
    row->names.cgroup = scan_name(scanner, ",\"cgroup\":\"", frame);
}

static void scan_reading(struct scanner *scanner, struct reading *reading, uint64_t *counts, int count)
{
    if (skip(scanner, "null"))
        return;
    expect(scanner, "[");
    reading->status = STATUS_OK;
    reading->running_ns = scan_count(scanner);
    expect(scanner, ",");
    reading->window_ns = scan_count(scanner);
    for (int i = 0; i < count; i++) {
        expect(scanner, ",");
        counts[i] = scan_count(scanner);
    }
    expect(scanner, "]");
}

static void scan_values(struct scanner *scanner, struct row *row, const struct kind_plan *plan)
{
    expect(scanner, ",\"times\":[");
    row->busy_ns = scan_count(scanner);
    expect(scanner, ",");
    row->steal_ns = scan_count(scanner);
    expect(scanner, ",");
    row->total_ns = scan_count(scanner);
    expect(scanner, "],\"groups\":[");
    for (int i = 0; i < plan->group_count; i++) {
        if (i > 0)
            expect(scanner, ",");
        scan_reading(scanner, &row->readings[i], row->counts + plan->groups[i].counts_offset,
                     plan->groups[i].event_count);
    }
    expect(scanner, "]}");
}

static enum owner scan_identity(struct scanner *scanner, const struct machine *machine, int *id)
{
    expect(scanner, "{\"");
    for (enum owner owner = OWNER_CPU; owner < OWNER_COUNT; owner++) {
        if (!skip(scanner, owner_keys[owner]))
            continue;
        expect(scanner, "\":");
        *id = owner == OWNER_CPU
                  ? scan_cpu(scanner, machine)
                  : scan_below(scanner, owner == OWNER_TASK ? INT_MAX : machine_owner_count(machine, owner));
        return owner;
    }
    require(scanner, false);
    return OWNER_CPU;
}

static void scan_row(struct scanner *scanner, struct frame *frame)
{
    const struct plan *plan = frame->plan;
    int id = 0;
    enum owner owner = scan_identity(scanner, plan->machine, &id);
    int kind = skip(scanner, ",\"kind\":") ? scan_below(scanner, plan->catalog->kind_count) : 0;
    struct row *row = frame_add_row(frame, owner, id, kind);
    row->status = skip(scanner, ",\"status\":\"offline\"")    ? STATUS_OFFLINE
                  : skip(scanner, ",\"status\":\"isolated\"") ? STATUS_ISOLATED
                                                              : STATUS_OK;
    row->per_task = skip(scanner, ",\"follows_tasks\":true");
    if (owner == OWNER_TASK)
        scan_task(scanner, row, frame);
    scan_values(scanner, row, &plan->kinds[kind]);
}

/* The key must be one of the line's own object, so nothing may have been opened before it. */
static const char *find_rows(const char *line, size_t length)
{
    static const char key[] = ",\"rows\":[";
    const char *bracket = memchr(line, '[', length);
    size_t before = bracket ? (size_t)(bracket + 1 - line) : 0;
    if (before <= strlen(key) || memchr(line + 1, '{', before - 1))
        return NULL;
    return memcmp(bracket + 1 - strlen(key), key, strlen(key)) == 0 ? bracket + 1 : NULL;
}

struct frame *scan_rows(const char *line, size_t length, struct plan *plan, struct text *rest)
{
    const char *rows = find_rows(line, length);
    if (!rows)
        return NULL;
    struct scanner scanner = {rows, line + length, false};
    struct frame *frame = frame_new(plan, plan->machine->cpu_count);
    do {
        require(&scanner, frame->row_count < MAX_ROWS);
        scan_row(&scanner, frame);
    } while (skip(&scanner, ","));
    if (scanner.at == scanner.end || *scanner.at != ']') {
        frame_release(frame);
        return NULL;
    }
    text_add_bytes(rest, line, (size_t)(rows - line));
    text_add_bytes(rest, scanner.at, (size_t)(scanner.end - scanner.at));
    return frame;
}
