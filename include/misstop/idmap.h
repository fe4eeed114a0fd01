/* Gives each distinct id the next index from 0, for arrays kept beside it. Start from {0}. */
#ifndef MISSTOP_IDMAP_H
#define MISSTOP_IDMAP_H

struct idmap {
    struct idmap_slot *slots;
    int count, room;
};

int idmap_find(const struct idmap *map, int id); /* or -1 */
int idmap_add(struct idmap *map, int id);        /* its index, old or new */
void idmap_free(struct idmap *map);

#endif
