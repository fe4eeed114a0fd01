#include "forks.h"

#include <stdlib.h>

#include "misstop/alloc.h"

void forks_add(struct forks *forks, struct fork fork)
{
    forks->items = xrealloc(forks->items, (size_t)forks->count + 1, sizeof fork);
    forks->items[forks->count++] = fork;
}

void forks_free(struct forks *forks)
{
    free(forks->items);
    *forks = (struct forks){0};
}

bool forks_take(struct forks *forks, const struct dump *dump, struct fork *fork)
{
    for (int i = 0; i < forks->count; i++) {
        if (forks->items[i].block == dump->first_block) {
            *fork = forks->items[i];
            forks->items[i] = forks->items[--forks->count];
            return true;
        }
    }
    return false;
}

bool forks_may_explain(const struct forks *forks, const struct answer *answer, bool *threaded)
{
    bool found = false;
    for (int i = 0; i < forks->count; i++) {
        if (forks->items[i].part == answer->part && forks->items[i].block <= answer->blocks) {
            found = true;
            *threaded |= forks->items[i].threaded;
        }
    }
    return found;
}
