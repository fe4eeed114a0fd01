/* Opens ELF files within limits on memory, and finds their separate debug files. */
#ifndef MISSTOP_SYMBOLS_ELF_FILE_H
#define MISSTOP_SYMBOLS_ELF_FILE_H

#include "elfutils.h"
#include "misstop/file.h"

/* The file is read and not mapped, since its owner could truncate it and so kill us with SIGBUS. */
struct elf_file {
    Elf *elf; /* NULL if it is not open */
    int fd;
    double dwarf_bytes; /* about what libdw would take for it */
    bool has_lines;
};

#define NO_ELF_FILE ((struct elf_file){.fd = -1})

/* Takes the descriptor over, which may be -1. */
struct elf_file elf_file_open(int fd);
void elf_file_close_descriptor(struct elf_file *file); /* what has been read stays */
void elf_file_close(struct elf_file *file);

/* These look in our own /usr/lib/debug, and in the root of a task. The build id must match. */
struct elf_file elf_file_open_debug(const struct elf_file *file, int root_tid, const char *path);
struct elf_file elf_file_open_by_id(const void *id, ssize_t id_bytes, int root_tid, const struct names *other_paths);

#endif
