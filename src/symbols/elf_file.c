#include "elf_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "misstop/alloc.h"
#include "misstop/file.h"
#include "process_files.h"

#define DEBUG_FOLDER "/usr/lib/debug"

enum { MOST_TABLES_BYTES = 256 << 20, MOST_ID_BYTES = 64 };

/* libdw unpacks a line table to many times its size. */
enum { LINE_TABLE_GROWTH = 12 };

/* libelf allocates for every section as it opens a file. With e_shnum at 0, their number can be in the billions. */
static bool has_plain_section_count(int fd)
{
    union {
        Elf32_Ehdr narrow;
        Elf64_Ehdr wide;
    } header;
    if (pread(fd, &header, sizeof header, 0) != (ssize_t)sizeof header)
        return false;
    return header.wide.e_ident[EI_CLASS] == ELFCLASS32 ? header.narrow.e_shnum : header.wide.e_shnum;
}

/* The size in memory. The header of a compressed section can be had only by reading all of the section. */
static double section_bytes(Elf_Scn *section, const GElf_Shdr *header, double read_so_far)
{
    GElf_Chdr compression;
    if (!(header->sh_flags & SHF_COMPRESSED))
        return (double)header->sh_size;
    if (read_so_far + (double)header->sh_size > MOST_TABLES_BYTES)
        return INFINITY;
    return (double)header->sh_size + (elfutils.gelf_getchdr(section, &compression) ? (double)compression.ch_size : 0);
}

/* Whether the symbols, strings and notes are small enough to read. */
static bool has_modest_tables(Elf *elf)
{
    double bytes = 0;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elfutils.elf_nextscn(elf, section));) {
        if (!elfutils.gelf_getshdr(section, &header))
            return false;
        if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM || header.sh_type == SHT_STRTAB ||
            header.sh_type == SHT_NOTE || header.sh_type == SHT_GROUP)
            bytes += section_bytes(section, &header, bytes);
    }
    return bytes < MOST_TABLES_BYTES;
}

static void measure_dwarf(struct elf_file *file)
{
    size_t names = 0;
    GElf_Shdr header;
    elfutils.elf_getshdrstrndx(file->elf, &names);
    for (Elf_Scn *section = NULL; (section = elfutils.elf_nextscn(file->elf, section));) {
        const char *name =
            elfutils.gelf_getshdr(section, &header) ? elfutils.elf_strptr(file->elf, names, header.sh_name) : NULL;
        if (!name || header.sh_type == SHT_NOBITS || !(strstr(name, "debug") || strstr(name, "_index")))
            continue;
        bool lines = strcmp(name, ".debug_line") == 0;
        file->has_lines |= lines;
        file->dwarf_bytes += section_bytes(section, &header, file->dwarf_bytes) * (lines ? LINE_TABLE_GROWTH : 1);
        if (strstr(name, ".zdebug")) /* an obsolete form of compression, whose size libelf does not give */
            file->dwarf_bytes = INFINITY;
    }
}

struct elf_file elf_file_open(int fd)
{
    struct elf_file file = {.fd = fd};
    if (fd >= 0 && has_plain_section_count(fd))
        file.elf = elfutils.elf_begin(fd, ELF_C_READ, NULL);
    GElf_Ehdr header;
    if (file.elf && elfutils.gelf_getehdr(file.elf, &header) && header.e_phnum != PN_XNUM &&
        has_modest_tables(file.elf))
        measure_dwarf(&file);
    else
        elf_file_close(&file);
    return file;
}

void elf_file_close_descriptor(struct elf_file *file)
{
    if (file->elf)
        elfutils.elf_cntl(file->elf, ELF_C_FDDONE);
    if (file->fd >= 0)
        close(file->fd);
    file->fd = -1;
}

void elf_file_close(struct elf_file *file)
{
    elf_file_close_descriptor(file);
    elfutils.elf_end(file->elf);
    *file = NO_ELF_FILE;
}

static struct elf_file open_if_same_id(int fd, const void *id, ssize_t id_bytes)
{
    struct elf_file file = elf_file_open(fd);
    const void *own;
    if (file.elf &&
        (elfutils.dwelf_elf_gnu_build_id(file.elf, &own) != id_bytes || memcmp(own, id, (size_t)id_bytes) != 0))
        elf_file_close(&file);
    return file;
}

struct elf_file elf_file_open_by_id(const void *id, ssize_t id_bytes, int root_tid, const struct names *other_paths)
{
    if (id_bytes < 2 || id_bytes > MOST_ID_BYTES)
        return NO_ELF_FILE;
    struct text path = {0};
    struct stat status;
    text_add(&path, DEBUG_FOLDER "/.build-id/");
    for (ssize_t i = 0; i < id_bytes; i++)
        text_add(&path, "%02x%s", ((const unsigned char *)id)[i], i ? "" : "/");
    text_add(&path, ".debug");
    struct elf_file file = open_if_same_id(open_regular(path.data, &status), id, id_bytes);
    for (int i = -1; i < other_paths->count; i++)
        if (!file.elf)
            file = open_if_same_id(open_in_root(root_tid, i < 0 ? path.data : other_paths->items[i], &status), id,
                                   id_bytes);
    text_free(&path);
    return file;
}

/* The places in which GDB looks for the file that .gnu_debuglink names. */
static void add_linked_paths(struct names *paths, const char *path, const char *link)
{
    static const char *const places[][2] = {{"", "/"}, {"", "/.debug/"}, {DEBUG_FOLDER, "/"}};
    char *folder = file_folder(path);
    for (int i = 0; i < COUNT_OF(places); i++) {
        char *linked = xformat("%s%s%s%.255s", places[i][0], folder, places[i][1], link);
        names_add(paths, linked);
        free(linked);
    }
    free(folder);
}

struct elf_file elf_file_open_debug(const struct elf_file *file, int root_tid, const char *path)
{
    const void *id = NULL;
    GElf_Word checksum;
    struct names paths = {0};
    ssize_t id_bytes = elfutils.dwelf_elf_gnu_build_id(file->elf, &id);
    const char *link =
        file->dwarf_bytes < MOST_TABLES_BYTES ? elfutils.dwelf_elf_gnu_debuglink(file->elf, &checksum) : NULL;
    if (link)
        add_linked_paths(&paths, path, link);
    struct elf_file debug = elf_file_open_by_id(id, id_bytes, root_tid, &paths);
    names_free(&paths);
    return debug;
}
