/* Reads and removes callgrind's output files in Valgrind's private folder. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "line_costs.h"
#include "misstop/alloc.h"
#include "misstop/clock.h"
#include "misstop/file.h"
#include "valgrind.h"

/* The process whose output file this is; or 0. */
static int pid_of(const char *name)
{
    if (strncmp(name, OUTPUT_PREFIX, strlen(OUTPUT_PREFIX)) != 0)
        return 0;
    long pid = strtol(name + strlen(OUTPUT_PREFIX), NULL, 10);
    return pid > 0 && pid <= INT32_MAX ? (int)pid : 0;
}

/* Callgrind also makes an empty file with no slot in its name, to see whether it can. */
static bool names_slot(const char *name)
{
    return strchr(name, '-') != NULL;
}

/* A large file takes a while to write, and is not worth parsing before its last line has come. */
static bool has_totals(int fd, off_t size)
{
    char tail[512] = "";
    off_t start = size < (off_t)sizeof tail ? 0 : size - (off_t)sizeof tail + 1;
    return pread(fd, tail, sizeof tail - 1, start) > 0 && strstr(tail, "\ntotals: ");
}

/* The file is read line by line, since it lists the costs of every function and can be huge. */
static void read_lines(FILE *file, struct dump *dump)
{
    struct line_costs *reader = line_costs_new();
    char *line = NULL;
    size_t room = 0;
    while (getline(&line, &room, file) > 0) {
        callgrind_read_dump_line(line, dump);
        line_costs_read(reader, line);
    }
    free(line);
    dump->lines = line_costs_finish(reader);
}

static bool read_dump(const char *path, struct dump *dump)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    struct stat status;
    if (fstat(fileno(file), &status) == 0 && has_totals(fileno(file), status.st_size)) {
        dump->written_ns = status.st_mtim.tv_sec * NS_PER_S + status.st_mtim.tv_nsec;
        read_lines(file, dump);
    }
    (void)fclose(file);
    return dump->complete;
}

/* File times are coarse, so ties are broken by the count of basic blocks. That count runs on across a fork, and an
 * exec, which resets it, takes longer than one step of the file times. */
static int by_age(const void *left, const void *right)
{
    const struct dump *a = left, *b = right;
    if (a->written_ns != b->written_ns)
        return a->written_ns < b->written_ns ? -1 : 1;
    return (a->last_block > b->last_block) - (a->last_block < b->last_block);
}

int dumps_take(const char *folder, bool (*wanted)(void *context, int pid), void *context, struct dump **dumps)
{
    struct names files = file_list(folder, "");
    int count = 0;
    *dumps = xcalloc((size_t)files.count + 1, sizeof **dumps);
    for (int i = 0; i < files.count; i++) {
        struct dump dump = {.pid = pid_of(files.items[i])};
        if (!dump.pid || !names_slot(files.items[i]) || !wanted(context, dump.pid))
            continue;
        char *path = xformat("%s/%s", folder, files.items[i]);
        if (read_dump(path, &dump) && unlink(path) == 0)
            (*dumps)[count++] = dump;
        else
            code_free(dump.lines);
        free(path);
    }
    names_free(&files);
    qsort(*dumps, (size_t)count, sizeof **dumps, by_age);
    return count;
}

bool dumps_discard(const char *folder, int pid)
{
    struct names files = file_list(folder, "");
    bool nothing_lost = true;
    for (int i = 0; i < files.count; i++) {
        if (pid_of(files.items[i]) != pid)
            continue;
        char *path = xformat("%s/%s", folder, files.items[i]);
        unlink(path);
        free(path);
        nothing_lost &= !names_slot(files.items[i]);
    }
    names_free(&files);
    return nothing_lost;
}
