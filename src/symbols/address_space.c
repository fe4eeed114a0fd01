#include "address_space.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "misstop/alloc.h"
#include "misstop/clock.h"

enum { MOST_SPACE_BYTES = 8 << 20 };

static size_t bytes_of(const struct mapping *mapping)
{
    return sizeof *mapping + strlen(mapping->record.path);
}

static void insert(struct address_space *space, int index, struct mapping mapping)
{
    mapping.record.path = xstrdup(mapping.record.path);
    if (mapping.object)
        mapping.object->references++;
    space->mappings = xgrow(space->mappings, space->count, sizeof mapping);
    memmove(space->mappings + index + 1, space->mappings + index, (size_t)(space->count++ - index) * sizeof mapping);
    space->mappings[index] = mapping;
    space->bytes += bytes_of(&mapping);
}

static void remove_at(struct address_space *space, int index)
{
    struct mapping *mapping = &space->mappings[index];
    space->bytes -= bytes_of(mapping);
    object_release(mapping->object);
    free((char *)mapping->record.path);
    memmove(mapping, mapping + 1, (size_t)(--space->count - index) * sizeof *mapping);
}

static int count_by(const struct address_space *space, uint64_t address)
{
    return count_starting_by(space->mappings, space->count, sizeof *space->mappings, address);
}

struct mapping *address_space_find(const struct address_space *space, uint64_t address)
{
    int before = count_by(space, address);
    return before && address < space->mappings[before - 1].record.end ? &space->mappings[before - 1] : NULL;
}

static void split_at(struct address_space *space, uint64_t address)
{
    struct mapping *lower = address_space_find(space, address);
    if (!lower || lower->record.start == address)
        return;
    struct mapping upper = *lower;
    upper.record.offset += address - upper.record.start;
    upper.record.start = lower->record.end = address;
    insert(space, (int)(lower - space->mappings) + 1, upper);
}

void address_space_map(struct address_space *space, const struct mapping_record *record)
{
    if (record->end <= record->start)
        return;
    if (space->bytes > MOST_SPACE_BYTES)
        address_space_free(space);
    split_at(space, record->start);
    split_at(space, record->end);
    int index = count_by(space, record->end - 1);
    while (index > 0 && space->mappings[index - 1].record.start >= record->start)
        remove_at(space, --index);
    insert(space, index, (struct mapping){.record = *record});
}

/* A line is "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH". */
static bool parse_line(char *line, struct mapping_record *record)
{
    char *at;
    line[strcspn(line, "\n")] = '\0';
    record->start = strtoull(line, &at, 16);
    record->end = strtoull(at + (*at == '-'), &at, 16);
    if (strlen(at) < strlen(" rwxp "))
        return false;
    record->protection =
        (at[1] == 'r' ? PROT_READ : 0) | (at[2] == 'w' ? PROT_WRITE : 0) | (at[3] == 'x' ? PROT_EXEC : 0);
    record->offset = strtoull(at + strlen(" rwxp"), &at, 16);
    unsigned major = (unsigned)strtoul(at, &at, 16), minor = (unsigned)strtoul(at + (*at == ':'), &at, 16);
    record->device = makedev(major, minor);
    record->inode = strtoull(at, &at, 10);
    record->path = at + strspn(at, " ");
    return record->start < record->end;
}

static void fill_gaps(struct address_space *space, struct mapping_record record, int64_t trusted_ns)
{
    for (uint64_t end = record.end; record.start < end; record.start = record.end) {
        const struct mapping *known = address_space_find(space, record.start);
        int next = count_by(space, record.start);
        uint64_t change = known ? known->record.end : next < space->count ? space->mappings[next].record.start : end;
        record.end = change < end ? change : end;
        if (!known || known->record.time_ns < trusted_ns)
            address_space_map(space, &record);
        record.offset += record.end - record.start;
    }
}

void address_space_read(struct address_space *space, int tid, int64_t trusted_ns)
{
    char *path = xformat("/proc/%d/maps", tid), *line = NULL;
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return;
    struct mapping_record record = {.time_ns = clock_now_ns()};
    for (size_t room = 0; space->bytes < MOST_SPACE_BYTES && getline(&line, &room, file) > 0;)
        if (parse_line(line, &record))
            fill_gaps(space, record, trusted_ns);
    free(line);
    fclose(file);
}

void address_space_copy(struct address_space *to, const struct address_space *from)
{
    for (int i = 0; i < from->count; i++)
        insert(to, to->count, from->mappings[i]);
}

void address_space_free(struct address_space *space)
{
    while (space->count)
        remove_at(space, space->count - 1);
    free(space->mappings);
    *space = (struct address_space){0};
}
