#include "symbol_lists.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "misstop/file.h"
#include "process_files.h"

enum { MOST_JIT_MAP_BYTES = 64 << 20, MOST_KERNEL_FUNCTION_BYTES = 128 << 10, LINE_BYTES = 4096 };

/* A line is "ADDRESS TYPE NAME", with a tab and "[MODULE]" after a module's name. */
static void add_kernel_symbol(struct symbol_table *table, char *line)
{
    char *rest;
    uint64_t address = strtoull(line, &rest, 16);
    const char *type = text_next_word(&rest, " "), *name = text_next_word(&rest, "\t\n");
    /* __pfx_NAME is the padding before each function. */
    if (address && name && strchr("tTwW", type[0]) && strncmp(name, "__pfx_", strlen("__pfx_")) != 0)
        symbol_table_add(table, address, MOST_KERNEL_FUNCTION_BYTES, -(int)strspn(name, "_"), name);
}

void read_kernel_symbols(struct symbol_table *table)
{
    FILE *file = fopen("/proc/kallsyms", "re");
    if (!file)
        return;
    for (char line[LINE_BYTES]; fgets(line, sizeof line, file);)
        add_kernel_symbol(table, line);
    fclose(file);
    symbol_table_sort(table);
}

/* The last number on a line of /proc/PID/status, or -1. */
static long last_number(const char *status, const char *key)
{
    const char *at = strstr(status, key);
    long number = -1;
    for (at = at ? at + strlen(key) : ""; *at == '\t'; at += 1 + strcspn(at + 1, "\t\n"))
        number = strtol(at + 1, NULL, 10);
    return number;
}

/* The name has the pid as the process itself knows it. Anyone can write to /tmp, so the owner must be its user. */
static FILE *open_jit_map(int tid)
{
    char *status = file_value("/proc/%d/status", tid), path[64];
    if (!status)
        return NULL;
    long pid = last_number(status, "\nNStgid:"), user = last_number(status, "\nUid:");
    snprintf(path, sizeof path, "/tmp/perf-%ld.map", pid > 0 ? pid : last_number(status, "\nTgid:"));
    free(status);
    struct stat about;
    int fd = open_in_root(tid, path, &about);
    FILE *file = fd >= 0 && about.st_uid == (uid_t)user ? fdopen(fd, "r") : NULL;
    if (!file && fd >= 0)
        close(fd);
    return file;
}

/* A line is "START SIZE NAME". Code can be replaced, so later lines rank higher. */
static void add_jit_symbol(struct symbol_table *table, char *line)
{
    char *rest;
    uint64_t start = strtoull(line, &rest, 16), size = strtoull(rest, &rest, 16);
    const char *name = text_trim(rest);
    if (start && size && name[0])
        symbol_table_add(table, start, size, table->count, name);
}

void read_jit_map(struct jit_map *map, int tid)
{
    FILE *file = open_jit_map(tid);
    if (!file)
        return;
    int count = map->symbols.count;
    char line[LINE_BYTES];
    /* A last line without its newline is still being written. */
    for (bool placed = fseek(file, map->read_bytes, SEEK_SET) == 0; placed && map->read_bytes < MOST_JIT_MAP_BYTES;) {
        if (!fgets(line, sizeof line, file) || feof(file))
            break;
        add_jit_symbol(&map->symbols, line);
        map->read_bytes = ftell(file);
    }
    fclose(file);
    if (map->symbols.count > count)
        symbol_table_sort(&map->symbols);
}
