/* Small files: the kernel's, the user's, and those built into the program. */
#ifndef MISSTOP_FILE_H
#define MISSTOP_FILE_H

#include <stdbool.h>
#include <stddef.h>

#include "misstop/error.h"
#include "misstop/text.h"

/* Replaces `out` with the file's bytes. Returns 0 or an errno: EFBIG past `limit` bytes. */
int file_read(const char *path, size_t limit, struct text *out);

/* The trimmed contents of a kernel file, to be freed; NULL if it cannot be read. */
char *file_value(const char *path_format, ...) PRINTF_LIKE(1, 2);

/* The number that a kernel file holds, or `fallback`. */
long file_number(long fallback, const char *path_format, ...) PRINTF_LIKE(2, 3);

/* Writes all the bytes, through interruptions. Returns 0 or an errno. */
int file_write_all(int fd, const char *bytes, size_t length);

/* Replaces a file atomically, through a temporary name beside it that ends in random letters.
 * A symbolic link is followed. Returns 0 or an errno. */
int file_replace(const char *path, const char *bytes, size_t length, unsigned mode);

/* $XDG_CONFIG_HOME/misstop/NAME, to be freed. NULL without a home. */
char *file_config_path(const char *name);

/* The names in a folder that end in `suffix`, sorted and without it. Hidden files are left out. */
struct names {
    char **items;
    int count;
};

struct names file_list(const char *folder, const char *suffix);
void names_add(struct names *names, const char *name);
void names_sort(struct names *names);
bool names_have(const struct names *names, const char *name); /* in any case */
void names_free(struct names *names);

/* A file built into the program by embed.sh, named without folder or extension. Arrays end with a NULL name. */
struct embedded {
    const char *name;
    const char *text;
};

const struct embedded *embedded_find(const struct embedded *files, const char *name);

#endif
