#include "misstop/keymap.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"

enum { FIRST_ROOM = 64 };

/* Multiplicative hashing, a word at a time. The high half of a product is the well mixed one. */
static uint32_t hash(const unsigned char *key, size_t length)
{
    uint64_t value = length, word = 0;
    for (size_t at = 0; at < length; at += sizeof word) {
        if (length - at >= sizeof word)
            memcpy(&word, key + at, sizeof word);
        else
            memcpy(&word, key + at, length - at);
        value = (value ^ word) * 0x9e3779b97f4a7c15U;
        value ^= value >> 32;
    }
    return (uint32_t)(value * 0x9e3779b97f4a7c15U >> 32);
}

static size_t length_of(const struct keymap *map, int index)
{
    return (index + 1 < map->count ? map->starts[index + 1] : map->bytes.length) - map->starts[index];
}

static int *slot_for(const struct keymap *map, const void *key, size_t length)
{
    uint32_t mask = (uint32_t)map->room - 1;
    for (uint32_t at = hash(key, length) & mask;; at = (at + 1) & mask) {
        int index = map->slots[at] - 1;
        if (index < 0 || (length_of(map, index) == length && memcmp(keymap_string(map, index), key, length) == 0))
            return &map->slots[at];
    }
}

static void grow(struct keymap *map)
{
    free(map->slots);
    map->room = map->room ? 2 * map->room : FIRST_ROOM;
    map->slots = xcalloc((size_t)map->room, sizeof *map->slots);
    for (int i = 0; i < map->count; i++)
        *slot_for(map, keymap_string(map, i), length_of(map, i)) = i + 1;
}

int keymap_add(struct keymap *map, const void *key, size_t length)
{
    if (2 * map->count >= map->room)
        grow(map);
    int *slot = slot_for(map, key, length);
    if (!*slot) {
        map->starts = xgrow(map->starts, map->count, sizeof *map->starts);
        map->starts[map->count] = map->bytes.length;
        text_add_bytes(&map->bytes, key, length);
        *slot = ++map->count;
    }
    return *slot - 1;
}

int keymap_add_string(struct keymap *map, const char *string)
{
    return string ? keymap_add(map, string, strlen(string) + 1) : -1;
}

int keymap_find_string(const struct keymap *map, const char *string)
{
    return map->room ? *slot_for(map, string, strlen(string) + 1) - 1 : -1;
}

const char *keymap_string(const struct keymap *map, int index)
{
    return index < 0 ? NULL : map->bytes.data + map->starts[index];
}

void keymap_free(struct keymap *map)
{
    text_free(&map->bytes);
    free(map->starts);
    free(map->slots);
    *map = (struct keymap){0};
}
