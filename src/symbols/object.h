/* The programs and libraries that have been read. Each is read once, however many processes map it. */
#ifndef MISSTOP_SYMBOLS_OBJECT_H
#define MISSTOP_SYMBOLS_OBJECT_H

#include <sys/stat.h>

#include "source_lines.h"
#include "symbol_table.h"

enum { MOST_SEGMENTS = 16 };

struct object {
    struct object *next;
    struct stat status;
    int references;
    int64_t unused_since_ns;
    GElf_Phdr segments[MOST_SEGMENTS]; /* those that are loaded */
    int segment_count;
    struct symbol_table symbols; /* of functions and variables */
    struct source_lines *lines;  /* or NULL */
};

/* Start from {0}. */
struct objects {
    struct object *first;
};

/* Gives a reference to the object that a task has mapped; NULL if the file cannot be opened. */
struct object *objects_get(struct objects *objects, int tid, int parent, const struct mapping_record *mapping);
void object_release(struct object *object); /* NULL does nothing */

/* Frees those that have had no reference since that time. */
void objects_trim(struct objects *objects, int64_t since_ns);

/* What to subtract from an address in the process to get one in the object, given one of its executable mappings. */
bool object_bias(const struct object *object, const struct mapping_record *mapping, uint64_t *bias);
bool object_covers(const struct object *object, uint64_t address);

#endif
