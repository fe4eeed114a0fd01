/* What one process has mapped. The kernel never reports an unmapping, so a new mapping replaces what it overlaps. */
#ifndef MISSTOP_SYMBOLS_ADDRESS_SPACE_H
#define MISSTOP_SYMBOLS_ADDRESS_SPACE_H

#include "object.h"

struct mapping {
    struct mapping_record record; /* its path is owned */
    bool opened;                  /* its file has been looked for */
    struct object *object;        /* held; or NULL */
};

/* Start from {0}. */
struct address_space {
    struct mapping *mappings; /* by address */
    int count;
    size_t bytes;
};

void address_space_map(struct address_space *space, const struct mapping_record *record);

/* Adds what /proc lists, where nothing is known from `trusted_ns` on. What is known is of the time of the sample, and
 * /proc is later. */
void address_space_read(struct address_space *space, int tid, int64_t trusted_ns);
void address_space_copy(struct address_space *to, const struct address_space *from);
struct mapping *address_space_find(const struct address_space *space, uint64_t address); /* or NULL */
void address_space_free(struct address_space *space);

#endif
