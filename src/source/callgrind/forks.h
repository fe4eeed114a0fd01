/* The forks whose children have yet to write a dump. A child starts with a copy of its parent's costs. If the parent
 * wrote a dump just before the fork, that copy is almost zero, and the child can be counted from its start. */
#ifndef MISSTOP_SOURCE_CALLGRIND_FORKS_H
#define MISSTOP_SOURCE_CALLGRIND_FORKS_H

#include "callgrind.h"

struct fork {
    int part;       /* the number of the parent's dump, which the child's answers give until it writes its own */
    uint64_t block; /* at which that dump ended, and the child's first starts */
    int slot;       /* of the thread that forked, which is the only one that the dump covers */
    bool threaded;  /* the parent's other slots may hold costs */
};

/* Start from {0}. */
struct forks {
    struct fork *items;
    int count;
};

void forks_add(struct forks *forks, struct fork fork);
void forks_free(struct forks *forks);

/* Finds and removes the fork whose child's first dump this is. */
bool forks_take(struct forks *forks, const struct dump *dump, struct fork *fork);

/* Whether some fork may have made the child that gave this answer before its first dump. Several parents may be at
 * the same dump number, so *threaded is set if any of them is. */
bool forks_may_explain(const struct forks *forks, const struct answer *answer, bool *threaded);

#endif
