#include "thread_totals.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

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
    struct code_builder *lines; /* since the last snapshot */
    struct code *published_lines;
};

struct thread_totals *thread_totals_new(void)
{
    struct thread_totals *totals = xcalloc(1, sizeof *totals);
    pthread_mutex_init(&totals->lock, NULL);
    totals->lines = code_builder_new(COSTS);
    return totals;
}

void thread_totals_free(struct thread_totals *totals)
{
    pthread_mutex_destroy(&totals->lock);
    free(totals->entries);
    free(totals->listed);
    code_builder_free(totals->lines);
    code_free(totals->published_lines);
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

void thread_totals_add_lines(struct thread_totals *totals, const struct target_spec *thread, const struct code *lines)
{
    pthread_mutex_lock(&totals->lock);
    for (int i = 0; i < lines->row_count; i++) {
        struct code_row row = lines->rows[i];
        row.site.pid = thread->pid;
        row.site.process = thread->name;
        code_builder_add(totals->lines, &row, code_counts(lines, i));
    }
    pthread_mutex_unlock(&totals->lock);
}

static void publish_lines(struct thread_totals *totals)
{
    struct code_method method = {.measure_count = COSTS};
    memcpy(method.measures, cost_names, sizeof cost_names);
    for (int i = 0; i < totals->count; i++)
        if (totals->listed[i].partial && !partial_is_loss(method.partial))
            method.partial = totals->listed[i].partial;
    code_free(totals->published_lines);
    totals->published_lines = code_builder_finish(totals->lines, &method);
    totals->lines = code_builder_new(COSTS);
}

struct code *thread_totals_take_lines(struct thread_totals *totals)
{
    pthread_mutex_lock(&totals->lock);
    struct code *lines = totals->published_lines;
    totals->published_lines = NULL;
    pthread_mutex_unlock(&totals->lock);
    return lines;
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
    publish_lines(totals);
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
