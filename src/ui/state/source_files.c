#include "source_files.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/thread.h"
#include "misstop/wakeup.h"

enum { MOST_FILES = 48, MOST_KEPT_BYTES = 16 << 20, MOST_READERS = 4, MOST_SEARCHED_FRAMES = 30 };

struct source_file {
    struct source_files *files;
    char *path, *object; /* `path` is NULL while the slot is free */
    int pid;
    struct source_text text; /* its thread's until `read` is set */
    atomic_bool read;
    bool taken, wanted;
};

struct source_files {
    atomic_int references; /* the screen's, and one for each thread */
    struct wakeup wakeup;
    const struct history *history;
    struct source_file slots[MOST_FILES];
};

struct source_files *source_files_new(void)
{
    struct source_files *files = xcalloc(1, sizeof *files);
    files->references = 1;
    files->wakeup = NO_WAKEUP;
    return files;
}

static void clear_slot(struct source_file *file)
{
    xreplace(&file->path, NULL);
    xreplace(&file->object, NULL);
    source_text_free(&file->text);
    file->read = file->taken = file->wanted = false;
}

void source_files_free(struct source_files *files)
{
    if (--files->references > 0)
        return;
    for (int i = 0; i < MOST_FILES; i++)
        clear_slot(&files->slots[i]);
    wakeup_close(&files->wakeup);
    free(files);
}

static void *read_file(void *context)
{
    struct source_file *file = context;
    struct source_files *files = file->files;
    source_text_read(&file->text, file->path, file->object, file->pid);
    file->read = true;
    wakeup_send(&files->wakeup);
    source_files_free(files);
    return NULL;
}

static void start_reading(struct source_files *files, struct source_file *file)
{
    struct error error;
    pthread_t thread;
    file->files = files;
    files->references++;
    if ((files->wakeup.read_fd >= 0 || wakeup_open(&files->wakeup, &error)) &&
        thread_start(&thread, read_file, file) == 0) {
        pthread_detach(thread);
        return;
    }
    files->references--;
    file->text.refusal = "no thread could be started to read it";
    file->read = file->taken = true;
}

static int find_slot(const struct source_files *files, const struct code_site *site)
{
    for (int i = 0; i < MOST_FILES; i++) {
        const struct source_file *file = &files->slots[i];
        if (file->path && strcmp(file->path, site->file) == 0 &&
            strcmp(file->object, site->object ? site->object : "") == 0)
            return i;
    }
    return -1;
}

void source_files_begin(struct source_files *files, const struct history *history)
{
    files->history = history;
    size_t bytes = 0;
    int count = 0;
    for (const struct source_file *file = files->slots; file < files->slots + MOST_FILES; file++) {
        bytes += file->taken ? file->text.bytes.length : 0;
        count += file->path != NULL;
    }
    for (struct source_file *file = files->slots; file < files->slots + MOST_FILES; file++) {
        if (file->taken && !file->wanted && (bytes > MOST_KEPT_BYTES || count > MOST_FILES / 2))
            clear_slot(file);
        file->wanted = false;
    }
}

/* NULL if a new file has to wait for those that are being read. */
static struct source_file *free_slot(struct source_files *files)
{
    struct source_file *slot = NULL;
    int readers = 0;
    for (struct source_file *file = files->slots; file < files->slots + MOST_FILES; file++) {
        slot = file->path ? slot : file;
        readers += file->path && !file->taken;
    }
    return readers < MOST_READERS ? slot : NULL;
}

/* A process that lately ran code from the site's file; or 0. The pids of a recording mean nothing here. */
static int find_pid(const struct history *history, const struct code_site *site)
{
    for (int age = 0; !history->replayed && age < MOST_SEARCHED_FRAMES; age++) {
        const struct frame *frame = history_at(history, history->shown_number - age);
        for (int i = 0; frame && frame->code && i < frame->code->row_count; i++) {
            const struct code_site *ran = &frame->code->rows[i].site;
            if (code_same_file(ran, site))
                return ran->pid;
        }
    }
    return 0;
}

void source_files_want(struct source_files *files, const struct code_site *site)
{
    if (!site->file || !site->line)
        return;
    int index = find_slot(files, site);
    struct source_file *file = index >= 0 ? &files->slots[index] : free_slot(files);
    if (!file)
        return;
    file->wanted = true;
    if (index >= 0)
        return;
    file->path = xstrdup(site->file);
    file->object = xstrdup(site->object ? site->object : "");
    file->pid = find_pid(files->history, site);
    start_reading(files, file);
}

const struct source_text *source_files_find(const struct source_files *files, const struct code_site *site)
{
    int index = site->file && site->line ? find_slot(files, site) : -1;
    return index >= 0 && files->slots[index].taken ? &files->slots[index].text : NULL;
}

int source_files_fd(const struct source_files *files)
{
    return files->wakeup.read_fd;
}

bool source_files_take(struct source_files *files)
{
    bool reading = false;
    if (files->wakeup.read_fd >= 0)
        wakeup_drain(&files->wakeup);
    for (struct source_file *file = files->slots; file < files->slots + MOST_FILES; file++) {
        file->taken = file->read;
        reading |= file->path && !file->taken;
    }
    return reading;
}
