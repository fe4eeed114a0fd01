/* The one reader of INI text: config, themes and profiles. */
#ifndef MISSTOP_INIFILE_H
#define MISSTOP_INIFILE_H

#include <stdbool.h>
#include <stddef.h>

#include "misstop/error.h"
#include "misstop/file.h"
#include "misstop/text.h"

/* The text is UTF-8, with or without a byte-order mark, and with any line ending and any indentation. A comment
 * starts with ';' or '#' at the start of a line, or after white space with ';' or "# ". A line that ends in a
 * backslash goes on in the next. Callers compare sections and keys with text_same. */
enum { INI_MAX_BYTES = 1 << 20, INI_MAX_LINE_BYTES = 8192, INI_MAX_NAME_BYTES = 128, INI_MAX_SECTION_BYTES = 48 };

struct ini_entry {
    const char *section; /* "" before the first */
    const char *key, *value;
    int line, last_line; /* from 1; they differ where lines were joined */
    int section_line;    /* of the [section], or 0 */
    int *error_line;     /* where an error is said to be: at `line`, unless the visitor changes it */
};

/* Returns false to stop parsing. If it set the error, that gains "ORIGIN:LINE: "; if not, the parse succeeds. */
typedef bool ini_visitor(void *context, const struct ini_entry *entry, struct error *error);

/* As text_choose, for the entry's section, with an error on the section's own line. */
int inifile_choose_section(const struct ini_entry *entry, const char *const *names, int count, struct error *error);

bool inifile_parse(const char *origin, const char *bytes, size_t length, ini_visitor *visit, void *context,
                   struct error *error);
bool inifile_load(const char *path, ini_visitor *visit, void *context, struct error *error);
bool inifile_read(const char *path, struct text *bytes, struct error *error); /* to parse later */

/* Every file that has been read so far, so that no output is written over one. Only the main thread reads them. */
const struct names *inifile_paths_read(void);

/* Adds the bytes to `out` as the parser sees them: with '\n' ending every line, no byte-order mark, and plain spaces
 * for the no-break spaces that come with text copied from a web page. */
bool inifile_normalise(const char *origin, const char *bytes, size_t length, struct text *out, struct error *error);

/* The length of a line without its comment and the blanks before that. The line may end in '\n'. */
size_t inifile_uncommented_length(const char *line);

#endif
