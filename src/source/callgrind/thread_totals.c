#include "thread_totals.h"

#include <pthread.h>
#include <stdlib.h>

#include "misstop/alloc.h"
#include "misstop/partial.h"

struct entry {
    struct target_spec thread;
    struct usage latest, published, last_read;
    const char *partial; /* since it was last published */
    bool end_published;
};

struct thread_totals {
    pthread_mutex_t lock;
    struct entry *entries;
    int count;
    struct target_spec *listed;
};

struct thread_totals *thread_totals_new(void)
{
    struct thread_totals *thread_totals = xcalloc(1, sizeof *thread_totals);
    pthread_mutex_init(&thread_totals->lock, NULL);
    return thread_totals;
}

void thread_totals_free(struct thread_totals *thread_totals)
{
    pthread_mutex_destroy(&thread_totals->lock);
    free(thread_totals->entries);
    free(thread_totals->listed);
    free(thread_totals);
}

static struct entry *find(struct thread_totals *thread_totals, int tid)
{
    for (int i = 0; i < thread_totals->count; i++)
        if (thread_totals->entries[i].thread.tid == tid)
            return &thread_totals->entries[i];
    return NULL;
}

static struct entry *find_or_add(struct thread_totals *thread_totals, const struct target_spec *thread)
{
    struct entry *entry = find(thread_totals, thread->tid);
    if (!entry) {
        thread_totals->entries = xrealloc(thread_totals->entries, (size_t)thread_totals->count + 1, sizeof *entry);
        entry = &thread_totals->entries[thread_totals->count++];
        *entry = (struct entry){.thread = *thread};
    }
    entry->end_published = false;
    return entry;
}

void thread_totals_mark(struct thread_totals *thread_totals, const struct target_spec *thread, const char *reason)
{
    pthread_mutex_lock(&thread_totals->lock);
    struct entry *entry = find_or_add(thread_totals, thread);
    if (!partial_is_loss(entry->partial))
        entry->partial = reason;
    pthread_mutex_unlock(&thread_totals->lock);
}

void thread_totals_charge(struct thread_totals *thread_totals, const struct target_spec *thread,
                          const struct usage *usage)
{
    pthread_mutex_lock(&thread_totals->lock);
    struct entry *entry = find_or_add(thread_totals, thread);
    entry->thread = *thread;
    entry->latest.active_ns += usage->active_ns;
    for (int i = 0; i < COSTS; i++)
        entry->latest.costs[i] += usage->costs[i];
    pthread_mutex_unlock(&thread_totals->lock);
}

void thread_totals_end(struct thread_totals *thread_totals, int tid)
{
    pthread_mutex_lock(&thread_totals->lock);
    struct entry *entry = find(thread_totals, tid);
    if (entry)
        entry->thread.ended = true;
    pthread_mutex_unlock(&thread_totals->lock);
}

int thread_totals_publish(struct thread_totals *thread_totals, const struct target_spec **threads)
{
    pthread_mutex_lock(&thread_totals->lock);
    thread_totals->listed =
        xrealloc(thread_totals->listed, (size_t)thread_totals->count + 1, sizeof *thread_totals->listed);
    int kept = 0;
    for (int i = 0; i < thread_totals->count; i++) {
        struct entry entry = thread_totals->entries[i];
        if (entry.end_published)
            continue;
        entry.published = entry.latest;
        entry.end_published = entry.thread.ended;
        thread_totals->listed[kept] = entry.thread;
        thread_totals->listed[kept].partial = entry.partial;
        entry.partial = NULL;
        thread_totals->entries[kept++] = entry;
    }
    thread_totals->count = kept;
    *threads = thread_totals->listed;
    pthread_mutex_unlock(&thread_totals->lock);
    return kept;
}

bool thread_totals_read(struct thread_totals *thread_totals, int tid, struct usage *usage)
{
    pthread_mutex_lock(&thread_totals->lock);
    struct entry *entry = find(thread_totals, tid);
    if (entry)
        *usage = entry->last_read = entry->published;
    pthread_mutex_unlock(&thread_totals->lock);
    return entry != NULL;
}

bool thread_totals_last_read(struct thread_totals *thread_totals, int tid, struct usage *usage)
{
    pthread_mutex_lock(&thread_totals->lock);
    const struct entry *entry = find(thread_totals, tid);
    if (entry)
        *usage = entry->last_read;
    pthread_mutex_unlock(&thread_totals->lock);
    return entry != NULL;
}
