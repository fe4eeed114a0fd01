#include "thread_totals.h"

#include <pthread.h>
#include <stdlib.h>

#include "misstop/alloc.h"
#include "misstop/partial.h"

struct thread_entry {
    struct target_spec thread;
    struct thread_usage latest, published, last_read;
    const char *partial; /* since it was last published */
    bool end_published;
};

struct thread_totals {
    pthread_mutex_t lock;
    struct thread_entry *entries;
    int count;
    struct target_spec *listed;
};

struct thread_totals *thread_totals_new(void)
{
    struct thread_totals *totals = xcalloc(1, sizeof *totals);
    pthread_mutex_init(&totals->lock, NULL);
    return totals;
}

void thread_totals_free(struct thread_totals *totals)
{
    pthread_mutex_destroy(&totals->lock);
    free(totals->entries);
    free(totals->listed);
    free(totals);
}

static struct thread_entry *find(struct thread_totals *totals, int tid)
{
    for (int i = 0; i < totals->count; i++)
        if (totals->entries[i].thread.tid == tid)
            return &totals->entries[i];
    return NULL;
}

static struct thread_entry *find_or_add(struct thread_totals *totals, const struct target_spec *thread)
{
    struct thread_entry *entry = find(totals, thread->tid);
    if (!entry) {
        totals->entries = xgrow(totals->entries, totals->count, sizeof *entry);
        entry = &totals->entries[totals->count++];
        *entry = (struct thread_entry){.thread = *thread};
    }
    entry->end_published = false;
    return entry;
}

void thread_totals_mark(struct thread_totals *totals, const struct target_spec *thread, const char *reason)
{
    pthread_mutex_lock(&totals->lock);
    struct thread_entry *entry = find_or_add(totals, thread);
    if (!partial_is_loss(entry->partial))
        entry->partial = reason;
    pthread_mutex_unlock(&totals->lock);
}

void thread_totals_charge(struct thread_totals *totals, const struct target_spec *thread,
                          const struct thread_usage *usage)
{
    pthread_mutex_lock(&totals->lock);
    struct thread_entry *entry = find_or_add(totals, thread);
    entry->thread = *thread;
    entry->latest.active_ns += usage->active_ns;
    for (int i = 0; i < COSTS; i++)
        entry->latest.costs[i] += usage->costs[i];
    pthread_mutex_unlock(&totals->lock);
}

void thread_totals_end(struct thread_totals *totals, int tid)
{
    pthread_mutex_lock(&totals->lock);
    struct thread_entry *entry = find(totals, tid);
    if (entry)
        entry->thread.ended = true;
    pthread_mutex_unlock(&totals->lock);
}

int thread_totals_publish(struct thread_totals *totals, const struct target_spec **threads)
{
    pthread_mutex_lock(&totals->lock);
    totals->listed = xrealloc(totals->listed, (size_t)totals->count + 1, sizeof *totals->listed);
    int kept = 0;
    for (int i = 0; i < totals->count; i++) {
        struct thread_entry entry = totals->entries[i];
        if (entry.end_published)
            continue;
        entry.published = entry.latest;
        entry.end_published = entry.thread.ended;
        totals->listed[kept] = entry.thread;
        totals->listed[kept].partial = entry.partial;
        entry.partial = NULL;
        totals->entries[kept++] = entry;
    }
    totals->count = kept;
    *threads = totals->listed;
    pthread_mutex_unlock(&totals->lock);
    return kept;
}

bool thread_totals_read(struct thread_totals *totals, int tid, struct thread_usage *usage)
{
    pthread_mutex_lock(&totals->lock);
    struct thread_entry *entry = find(totals, tid);
    if (entry)
        *usage = entry->last_read = entry->published;
    pthread_mutex_unlock(&totals->lock);
    return entry != NULL;
}

bool thread_totals_last_read(struct thread_totals *totals, int tid, struct thread_usage *usage)
{
    pthread_mutex_lock(&totals->lock);
    const struct thread_entry *entry = find(totals, tid);
    if (entry)
        *usage = entry->last_read;
    pthread_mutex_unlock(&totals->lock);
    return entry != NULL;
}
