#include "thread_totals.h"

#include <pthread.h>
#include <stdlib.h>

#include "misstop/alloc.h"
#include "misstop/partial.h"

struct entry {
    struct target thread;
    struct usage latest, published, last_read;
    const char *partial; /* since it was last published */
    bool end_published;
};

struct ledger {
    pthread_mutex_t lock;
    struct entry *entries;
    int count;
    struct target *listed;
};

struct ledger *ledger_new(void)
{
    struct ledger *ledger = xcalloc(1, sizeof *ledger);
    pthread_mutex_init(&ledger->lock, NULL);
    return ledger;
}

void ledger_free(struct ledger *ledger)
{
    pthread_mutex_destroy(&ledger->lock);
    free(ledger->entries);
    free(ledger->listed);
    free(ledger);
}

static struct entry *find(struct ledger *ledger, int tid)
{
    for (int i = 0; i < ledger->count; i++)
        if (ledger->entries[i].thread.tid == tid)
            return &ledger->entries[i];
    return NULL;
}

static struct entry *find_or_add(struct ledger *ledger, const struct target *thread)
{
    struct entry *entry = find(ledger, thread->tid);
    if (!entry) {
        ledger->entries = xrealloc(ledger->entries, (size_t)ledger->count + 1, sizeof *entry);
        entry = &ledger->entries[ledger->count++];
        *entry = (struct entry){.thread = *thread};
    }
    entry->end_published = false;
    return entry;
}

void ledger_mark(struct ledger *ledger, const struct target *thread, const char *reason)
{
    pthread_mutex_lock(&ledger->lock);
    struct entry *entry = find_or_add(ledger, thread);
    if (!partial_is_loss(entry->partial))
        entry->partial = reason;
    pthread_mutex_unlock(&ledger->lock);
}

void ledger_charge(struct ledger *ledger, const struct target *thread, const struct usage *usage)
{
    pthread_mutex_lock(&ledger->lock);
    struct entry *entry = find_or_add(ledger, thread);
    entry->thread = *thread;
    entry->latest.active_ns += usage->active_ns;
    for (int i = 0; i < COSTS; i++)
        entry->latest.costs[i] += usage->costs[i];
    pthread_mutex_unlock(&ledger->lock);
}

void ledger_end(struct ledger *ledger, int tid)
{
    pthread_mutex_lock(&ledger->lock);
    struct entry *entry = find(ledger, tid);
    if (entry)
        entry->thread.ended = true;
    pthread_mutex_unlock(&ledger->lock);
}

int ledger_publish(struct ledger *ledger, const struct target **threads)
{
    pthread_mutex_lock(&ledger->lock);
    ledger->listed = xrealloc(ledger->listed, (size_t)ledger->count + 1, sizeof *ledger->listed);
    int kept = 0;
    for (int i = 0; i < ledger->count; i++) {
        struct entry entry = ledger->entries[i];
        if (entry.end_published)
            continue;
        entry.published = entry.latest;
        entry.end_published = entry.thread.ended;
        ledger->listed[kept] = entry.thread;
        ledger->listed[kept].partial = entry.partial;
        entry.partial = NULL;
        ledger->entries[kept++] = entry;
    }
    ledger->count = kept;
    *threads = ledger->listed;
    pthread_mutex_unlock(&ledger->lock);
    return kept;
}

bool ledger_read(struct ledger *ledger, int tid, struct usage *usage)
{
    pthread_mutex_lock(&ledger->lock);
    struct entry *entry = find(ledger, tid);
    if (entry)
        *usage = entry->last_read = entry->published;
    pthread_mutex_unlock(&ledger->lock);
    return entry != NULL;
}

bool ledger_last_read(struct ledger *ledger, int tid, struct usage *usage)
{
    pthread_mutex_lock(&ledger->lock);
    const struct entry *entry = find(ledger, tid);
    if (entry)
        *usage = entry->last_read;
    pthread_mutex_unlock(&ledger->lock);
    return entry != NULL;
}
