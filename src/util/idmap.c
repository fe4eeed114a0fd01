#include "misstop/idmap.h"

#include <stdint.h>
#include <stdlib.h>

#include "misstop/alloc.h"

enum { FIRST_ROOM = 32 };

struct idmap_slot {
    int id;
    int number; /* the index plus 1; 0 if the slot is free */
};

static struct idmap_slot *slot_for(const struct idmap *map, int id)
{
    uint32_t mask = (uint32_t)map->room - 1, at = ((uint32_t)id * 2654435761U) & mask;
    while (map->slots[at].number && map->slots[at].id != id)
        at = (at + 1) & mask;
    return &map->slots[at];
}

int idmap_find(const struct idmap *map, int id)
{
    return map->room ? slot_for(map, id)->number - 1 : -1;
}

static void grow(struct idmap *map)
{
    struct idmap old = *map;
    map->room = old.room ? 2 * old.room : FIRST_ROOM;
    map->slots = xcalloc((size_t)map->room, sizeof *map->slots);
    for (int i = 0; i < old.room; i++)
        if (old.slots[i].number)
            *slot_for(map, old.slots[i].id) = old.slots[i];
    free(old.slots);
}

int idmap_add(struct idmap *map, int id)
{
    if (2 * map->count >= map->room)
        grow(map);
    struct idmap_slot *slot = slot_for(map, id);
    if (!slot->number)
        *slot = (struct idmap_slot){id, ++map->count};
    return slot->number - 1;
}

void idmap_free(struct idmap *map)
{
    free(map->slots);
    *map = (struct idmap){0};
}
