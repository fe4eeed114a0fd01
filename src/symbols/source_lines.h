/* Finds the file and the line of an address in DWARF's line tables. */
#ifndef MISSTOP_SYMBOLS_SOURCE_LINES_H
#define MISSTOP_SYMBOLS_SOURCE_LINES_H

#include "elf_file.h"
#include "misstop/symbols.h"

struct source_lines;

/* Takes the file over. NULL if it has no line tables, or if they would take more than `most_bytes`. */
struct source_lines *source_lines_open(struct elf_file file, int root_tid, double most_bytes);
double source_lines_bytes(const struct source_lines *lines);

/* Sets the site's line and its two files, if they are known. The names last until the next call. */
void source_lines_find(struct source_lines *lines, uint64_t address, uint64_t function_start, struct code_site *site);
void source_lines_close(struct source_lines *lines); /* NULL does nothing */

#endif
