/* Small files: the kernel's, the user's, and those built into the program. */
#ifndef MISSTOP_FILE_H
#define MISSTOP_FILE_H

#include <stdbool.h>
#include <stddef.h>

#include "misstop/error.h"
#include "misstop/text.h"

/* Replaces `out` with the file's bytes. Returns 0 or an errno: EFBIG past `limit` bytes. */
int file_read(const char *path, size_t limit, struct text *out);

/* The same for a path that the user gave, which may be a pipe that nobody writes to: EINTR if a signal comes. */
int file_read_interruptibly(const char *path, size_t limit, struct text *out);

/* The trimmed contents of a kernel file, to be freed; NULL if it cannot be read. */
char *file_value(const char *path_format, ...) PRINTF_LIKE(1, 2);

/* The number that a kernel file holds, or `fallback`. */
long file_number(long fallback, const char *path_format, ...) PRINTF_LIKE(2, 3);

/* Writes all the bytes, through interruptions. Returns 0 or an errno. */
int file_write_all(int fd, const char *bytes, size_t length);

/* The folder that holds a path, to be freed. */
char *file_folder(const char *path);

/* The name that symbolic links lead to, to be freed; no file need be there yet. NULL with errno on failure. */
char *file_follow_links(const char *path);

/* Under sudo, what the next three make in a folder of the user who ran sudo belongs to that user. */

/* Opens a new file for writing. Returns the descriptor, or -1 with errno. */
int file_create(const char *path, unsigned mode);

/* Makes the missing folders above a file. A failure shows when the file is written. */
void file_make_folders_for(const char *path);

/* Replaces a file atomically, through a temporary name beside it that ends in random letters. Symbolic links stay.
 * With `sync`, a power cut leaves either the old text or the new. Returns 0 or an errno. */
int file_replace(const char *path, const struct text *text, unsigned mode, bool sync);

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

/* The path of a program on the PATH, which the caller frees; or NULL. */
char *file_find_program(const char *name);

/* A file built into the program by embed.sh, named without folder or extension. Arrays end with a NULL name. */
struct embedded {
    const char *name;
    const char *text;
};

const struct embedded *embedded_find(const struct embedded *files, const char *name);

#endif
