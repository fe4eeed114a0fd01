#include "callgrind.h"

#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/text.h"

/* Callgrind may list more events after these, which are ignored. */
#define EVENT_NAMES "Ir Dr Dw I1mr D1mr D1mw ILmr DLmr DLmw"
/* Callgrind says this as it starts, which it does not do again after a fork. */
#define GREETING_END "For interactive control"

enum { MAX_SLOTS = 1 << 16, LINE_BYTES = 64, MAX_CACHE_BYTES = 1 << 30 };

const char *const cost_names[COSTS] = {"Ir", "Dr", "Dw", "I1mr", "D1mr", "D1mw", "ILmr", "DLmr", "DLmw"};

struct valgrind_slot *slots_at(struct slots *slots, int index)
{
    for (; slots->count <= index; slots->count++)
        slots->items = xgrow(slots->items, slots->count, sizeof *slots->items);
    return &slots->items[index];
}

void slots_free(struct slots *slots)
{
    free(slots->items);
    *slots = (struct slots){0};
}

/* What follows `prefix`, or NULL. */
static const char *after(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static const char *next_line(const char *line)
{
    const char *end = strchr(line, '\n');
    return end ? end + 1 : NULL;
}

/* What follows the digits, or NULL if there are none. */
static const char *read_number(const char *text, uint64_t *number)
{
    if (!text || *text < '0' || *text > '9')
        return NULL;
    char *end;
    *number = strtoull(text, &end, 10);
    return end;
}

/* The slot that a number and then `ending` name, or NULL. */
static struct valgrind_slot *read_slot(const char **text, const char *ending, struct slots *slots)
{
    uint64_t number = 0;
    *text = after(read_number(*text, &number), ending);
    return *text && number >= 1 && number <= MAX_SLOTS ? slots_at(slots, (int)number - 1) : NULL;
}

bool callgrind_read_numbers(const char *text, uint64_t *numbers, int count)
{
    if (!text || !strchr(text, '\n'))
        return false;
    for (int i = 0; i < count && *text != '\n'; i++) {
        text = read_number(text + strspn(text, " "), &numbers[i]);
        if (!text)
            return false;
    }
    return true;
}

static bool read_costs(const char *text, uint64_t costs[COSTS])
{
    return callgrind_read_numbers(text, costs, COSTS);
}

static void read_tid(const char *text, struct valgrind_slot *slot)
{
    const char *mark = strstr(text, "(lwpid ");
    uint64_t tid = 0;
    if (mark && mark < text + strcspn(text, "\n") && read_number(after(mark, "(lwpid "), &tid) && tid <= INT32_MAX)
        slot->tid = (int)tid;
}

static void read_part(const char *line, int *part)
{
    uint64_t number = 0;
    if (read_number(after(line, "part: "), &number) && number <= INT32_MAX)
        *part = (int)number;
}

bool callgrind_read_answer(const char *text, struct answer *answer)
{
    bool named = false;
    bool complete = false;
    for (const char *line = text; line; line = next_line(line)) {
        named = named || after(line, "events: " EVENT_NAMES);
        complete = complete || after(line, "sched status:");
        read_number(after(line, "executed-bbs: "), &answer->blocks);
        read_part(line, &answer->part);

        const char *rest = after(line, "events-");
        struct valgrind_slot *slot = read_slot(&rest, ": ", &answer->slots);
        if (slot && !read_costs(rest, slot->costs))
            return false;

        rest = after(line, "Thread ");
        slot = read_slot(&rest, ": status", &answer->slots);
        if (slot)
            read_tid(rest, slot);
    }
    return named && complete && answer->slots.count > 0;
}

/* A symbol that has several versions is named with one of them. */
const struct dumped_function dumped_functions[] = {
    {"fork", TRIGGER_FORK},          {"vfork", TRIGGER_FORK},        {"posix_spawn", TRIGGER_FORK},
    {"posix_spawn@*", TRIGGER_FORK}, {"posix_spawnp", TRIGGER_FORK}, {"posix_spawnp@*", TRIGGER_FORK},
    {"execve", TRIGGER_EXEC},        {"execveat", TRIGGER_EXEC},     {"fexecve", TRIGGER_EXEC},
    {NULL, TRIGGER_OTHER},
};

static enum trigger read_trigger(const char *text)
{
    if (after(text, "Program termination"))
        return TRIGGER_EXIT;
    if (after(text, "dump"))
        return TRIGGER_QUERY;
    for (const struct dumped_function *function = dumped_functions; function->pattern; function++) {
        const char *rest = after(after(text, "--dump-before="), function->pattern);
        if (rest && (*rest == '\n' || *rest == '@'))
            return function->trigger;
    }
    return TRIGGER_OTHER;
}

void callgrind_read_dump_line(const char *line, struct dump *dump)
{
    enum { THREAD = 1, BLOCKS = 2, EVENTS = 4, SUMMARY = 8, ALL = 15 };
    uint64_t slot = 0;
    if (after(line, "fn=") || after(line, "cfn=")) {
        dump->starts_threads |= strstr(line, "pthread_create") != NULL;
    } else if (after(line, "totals: ")) {
        dump->complete = dump->lines_seen == ALL && read_costs(after(line, "totals: "), dump->totals);
    } else if (dump->lines_seen == ALL) {
        return;
    } else if (read_number(after(line, "thread: "), &slot) && slot >= 1 && slot <= MAX_SLOTS) {
        dump->slot = (int)slot - 1;
        dump->lines_seen |= THREAD;
    } else if (after(line, "desc: Timerange: ")) {
        const char *rest = read_number(after(line, "desc: Timerange: Basic block "), &dump->first_block);
        dump->lines_seen |= read_number(after(rest, " - "), &dump->last_block) ? BLOCKS : 0;
    } else if (after(line, "desc: Trigger: ")) {
        dump->trigger = read_trigger(after(line, "desc: Trigger: "));
    } else if (after(line, "events: " EVENT_NAMES)) {
        dump->lines_seen |= EVENTS;
    } else if (read_costs(after(line, "summary: "), dump->summary)) {
        dump->lines_seen |= SUMMARY;
    } else {
        read_part(line, &dump->part);
    }
}

/* Copies the base name of the command's first word, in which a backslash escapes the next character. */
static void read_name(const char *command, char *name, size_t room)
{
    size_t length = 0;
    for (; *command && *command != ' ' && *command != '\n'; command++) {
        if (*command == '\\' && command[1])
            command++;
        if (*command == '/')
            length = 0;
        else if (length + 1 < room)
            name[length++] = *command;
    }
    name[length] = '\0';
}

struct run_log callgrind_read_log(const char *log, int pid)
{
    struct run_log facts = {0};
    for (const char *line = log; line; line = next_line(line)) {
        uint64_t writer = 0;
        const char *message = after(read_number(after(line, "=="), &writer), "== ");
        facts.complains = facts.complains || after(message ? message : line, "valgrind: ") ||
                          after(message, "Valgrind: ") || after(line, "Callgrind: ");
        facts.cannot_read_symbols = facts.cannot_read_symbols || after(message, "Valgrind: debuginfo reader");
        facts.too_many_threads = facts.too_many_threads || after(line, "Use --max-threads=");
        if (writer != (uint64_t)pid)
            continue;
        const char *command = after(message, "Command: ");
        if (command && !facts.name[0])
            read_name(command, facts.name, sizeof facts.name);
        facts.from_exec = facts.from_exec || after(message, GREETING_END);
        facts.finished = facts.finished || after(message, "Collected :");
    }
    return facts;
}

char *callgrind_complaint(const char *log)
{
    const char *greeting = strstr(log, GREETING_END);
    const char *start = greeting && next_line(greeting) ? next_line(greeting) : log;
    while (after(start, "### ") && next_line(start)) /* one for each piece of debugging data that it skipped */
        start = next_line(start);
    const char *end = strstr(start, "== Events ");
    if (!end)
        return xstrdup(start);
    while (end > start && end[-1] != '\n')
        end--;
    return xstrndup(start, (size_t)(end - start));
}

struct geometry callgrind_geometry(uint64_t bytes, unsigned ways)
{
    unsigned lines = (unsigned)(bytes < MAX_CACHE_BYTES ? bytes : MAX_CACHE_BYTES) / LINE_BYTES;
    if (lines < ways)
        lines = ways;
    unsigned sets = 1;
    while (2 * sets * ways <= lines)
        sets *= 2;
    ways = (lines + sets / 2) / sets;
    return (struct geometry){sets * ways * LINE_BYTES, ways, LINE_BYTES};
}
