/* The source files that the Code view quotes. Their paths come from other users' binaries and from recordings, and may
 * lead to a file system that hangs, so each is read by a thread of its own. */
#ifndef MISSTOP_UI_STATE_SOURCE_FILES_H
#define MISSTOP_UI_STATE_SOURCE_FILES_H

#include "history.h"
#include "misstop/text.h"

struct source_text {
    const char *refusal; /* why there is no text; or NULL */
    bool newer;          /* it was changed after the program was built, so its lines may have moved */
    struct text bytes;
    uint32_t *line_starts;
    int line_count;
};

/* source_text.c. Reads the file that the program or library at `object`, which may be empty, names. `pid` is a process
 * that runs that code, or 0. It may block. */
void source_text_read(struct source_text *text, const char *path, const char *object, int pid);
void source_text_free(struct source_text *text);

/* Adds a line, counted from 1, as outside text with spaces for its tabs. False if there is no such line. */
bool source_text_add_line(const struct source_text *text, int line, struct text *out);

struct source_files;

struct source_files *source_files_new(void);
void source_files_free(struct source_files *files); /* it does not wait for the threads */

/* The files that are wanted after this call are kept until the next. Others are kept while there is room. The
 * history says which process ran the code. */
void source_files_begin(struct source_files *files, const struct history *history);
void source_files_want(struct source_files *files, const struct code_site *site);

/* NULL if the site has no line, or its file has not been read yet. */
const struct source_text *source_files_find(const struct source_files *files, const struct code_site *site);

/* Input on the descriptor, which may be -1, means that a file has been read. source_files_take then makes it known,
 * and returns whether others are still being read. */
int source_files_fd(const struct source_files *files);
bool source_files_take(struct source_files *files);

#endif
