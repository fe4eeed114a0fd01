/* Gives each distinct string, or run of bytes, the next index from 0, for arrays kept beside it. Start from {0}. */
#ifndef MISSTOP_KEYMAP_H
#define MISSTOP_KEYMAP_H

#include <stddef.h>

#include "misstop/text.h"

struct keymap {
    struct text bytes; /* copies of the keys, end to end */
    size_t *starts;    /* of each key in `bytes` */
    int *slots;        /* an index plus 1, or 0 */
    int count, room;
};

/* These return the key's index, old or new. A structure that is used as a key must have no padding. */
int keymap_add(struct keymap *map, const void *key, size_t length);
int keymap_add_string(struct keymap *map, const char *string); /* -1 for NULL */

int keymap_find_string(const struct keymap *map, const char *string); /* or -1 */

/* The map's copy of a string, which lasts until the next key is added. NULL for -1. */
const char *keymap_string(const struct keymap *map, int index);

void keymap_free(struct keymap *map);

#endif
