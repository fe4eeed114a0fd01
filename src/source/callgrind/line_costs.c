#include "line_costs.h"

#include <stdlib.h>
#include <string.h>

#include "callgrind.h"
#include "misstop/alloc.h"
#include "misstop/file.h"
#include "misstop/idmap.h"
#include "misstop/machine.h"

/* A name is written as "(12) name" the first time, and as "(12)" after that. Each kind has its own numbers. */
enum name_kind { NAME_OBJECT, NAME_FILE, NAME_FUNCTION, NAME_KINDS };

struct numbered_names {
    struct idmap numbers;
    struct names names; /* by the indices of `numbers`; an item is NULL if callgrind did not know the name */
};

struct line_costs {
    struct numbered_names kinds[NAME_KINDS];
    struct code_builder *builder;
    struct code_site site;
    bool in_call; /* the next costs are those of a callee, which lists them again under its own name */
};

struct line_costs *line_costs_new(void)
{
    struct line_costs *reader = xcalloc(1, sizeof *reader);
    reader->builder = code_builder_new(COSTS);
    reader->site.cpu = NOWHERE;
    return reader;
}

/* Callgrind names a function that has no symbol by its address, and leaves a version such as @@GLIBC_2.34 on others. */
static char *copy_name(const char *text, enum name_kind kind)
{
    size_t length = strcspn(text, "\n");
    if (strncmp(text, "???", 3) == 0 || (kind == NAME_FUNCTION && strncmp(text, "0x", 2) == 0))
        return NULL;
    const char *version = kind == NAME_FUNCTION ? strchr(text, '@') : NULL;
    return xstrndup(text, version && version > text && !strchr(version, ' ') ? (size_t)(version - text) : length);
}

static const char *read_name(struct line_costs *reader, const char *line, enum name_kind kind)
{
    struct numbered_names *known = &reader->kinds[kind];
    const char *open = strstr(line, "=(");
    if (!open)
        return NULL;
    char *end;
    int index = idmap_add(&known->numbers, (int)strtol(open + 2, &end, 10));
    if (index == known->names.count) {
        known->names.items = xgrow(known->names.items, known->names.count++, sizeof *known->names.items);
        known->names.items[index] = strncmp(end, ") ", 2) == 0 ? copy_name(end + 2, kind) : NULL;
    }
    return known->names.items[index];
}

static bool has_key(const char *line, const char *key)
{
    return strncmp(line, key, strlen(key)) == 0;
}

/* The keys that start with 'c' describe a callee, but may be the first to give a name its number. */
static void read_position(struct line_costs *reader, const char *line)
{
    struct code_site *site = &reader->site;
    if (has_key(line, "ob=")) {
        site->object = read_name(reader, line, NAME_OBJECT);
    } else if (has_key(line, "fl=")) {
        site->function_file = read_name(reader, line, NAME_FILE);
    } else if (has_key(line, "fn=")) {
        site->function = read_name(reader, line, NAME_FUNCTION);
        site->file = site->function_file;
    } else if (has_key(line, "fi=") || has_key(line, "fe=")) { /* inlined code begins or ends */
        site->file = read_name(reader, line, NAME_FILE);
    } else if (has_key(line, "cob=")) {
        read_name(reader, line, NAME_OBJECT);
    } else if (has_key(line, "cfi=") || has_key(line, "cfl=")) {
        read_name(reader, line, NAME_FILE);
    } else if (has_key(line, "cfn=")) {
        read_name(reader, line, NAME_FUNCTION);
    }
}

void line_costs_read(struct line_costs *reader, const char *line)
{
    uint64_t numbers[1 + COSTS] = {0};
    bool in_call = reader->in_call;
    reader->in_call = has_key(line, "calls=");
    if (*line < '0' || *line > '9') {
        read_position(reader, line);
    } else if (!in_call && callgrind_read_numbers(line, numbers, COUNT_OF(numbers))) {
        struct code_row row = {.site = reader->site};
        row.site.line = row.site.file && numbers[0] <= INT32_MAX ? (int)numbers[0] : 0;
        code_builder_add(reader->builder, &row, numbers + 1);
    }
}

struct code *line_costs_finish(struct line_costs *reader)
{
    struct code *code = code_builder_finish(reader->builder, &(struct code_method){.measure_count = COSTS});
    for (int kind = 0; kind < NAME_KINDS; kind++) {
        idmap_free(&reader->kinds[kind].numbers);
        names_free(&reader->kinds[kind].names);
    }
    free(reader);
    return code;
}
