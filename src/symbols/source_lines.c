#include "source_lines.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "symbol_table.h"

enum { MOST_UNITS = 1 << 17, MOST_RANGES = 1 << 21, MOST_PATH_BYTES = 1024 };

/* Addresses that belong to one compilation unit. */
struct unit_range {
    uint64_t start, end;
    Dwarf_Off unit;
};

struct source_lines {
    struct elf_file file, shared_file; /* dwz moves what several debug files have in common into a shared one */
    Dwarf *dwarf, *shared_dwarf;
    struct unit_range *ranges;
    int range_count;
    struct text path, function_path;
};

double source_lines_bytes(const struct source_lines *lines)
{
    return lines->file.dwarf_bytes + lines->shared_file.dwarf_bytes +
           (double)lines->range_count * sizeof *lines->ranges;
}

static Dwarf *read_dwarf(struct elf_file *file, double most_bytes)
{
    Dwarf *dwarf =
        file->elf && file->dwarf_bytes < most_bytes ? elfutils.dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL;
    elf_file_close_descriptor(file);
    return dwarf;
}

/* Unless it is given the shared file, libdw opens whatever path the debug file names. */
static bool read_shared_dwarf(struct source_lines *lines, int root_tid, double most_bytes)
{
    const char *path;
    const void *id;
    ssize_t id_bytes = elfutils.dwelf_dwarf_gnu_debugaltlink(lines->dwarf, &path, &id);
    if (id_bytes <= 0)
        return id_bytes == 0;
    struct names paths = {0};
    names_add(&paths, path);
    lines->shared_file = elf_file_open_by_id(id, id_bytes, root_tid, &paths);
    names_free(&paths);
    lines->shared_dwarf = read_dwarf(&lines->shared_file, most_bytes);
    if (!lines->shared_dwarf)
        return false;
    elfutils.dwarf_setalt(lines->dwarf, lines->shared_dwarf);
    return elfutils.dwelf_dwarf_gnu_debugaltlink(lines->shared_dwarf, &path, &id) == 0;
}

/* Code that the linker has discarded is left at address 0. */
static void add_ranges(struct source_lines *lines, Dwarf_Off unit, int *budget)
{
    Dwarf_Die die;
    Dwarf_Addr base, start, end;
    if (!elfutils.dwarf_offdie(lines->dwarf, unit, &die))
        return;
    for (ptrdiff_t at = 0; --*budget > 0 && (at = elfutils.dwarf_ranges(&die, at, &base, &start, &end)) > 0;) {
        if (!start || end <= start)
            continue;
        lines->ranges = xgrow(lines->ranges, lines->range_count, sizeof *lines->ranges);
        lines->ranges[lines->range_count++] = (struct unit_range){start, end, unit};
    }
}

static int compare_ranges(const void *left, const void *right)
{
    const struct unit_range *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

/* dwarf_addrdie would do this from .debug_aranges, but clang does not write that section. */
static void index_units(struct source_lines *lines)
{
    Dwarf_Off offset = 0, next;
    size_t header_bytes;
    int budget = MOST_RANGES;
    for (int i = 0; i < MOST_UNITS; i++, offset = next) {
        if (elfutils.dwarf_nextcu(lines->dwarf, offset, &next, &header_bytes, NULL, NULL, NULL) != 0)
            break;
        add_ranges(lines, offset + header_bytes, &budget);
    }
    if (lines->range_count)
        qsort(lines->ranges, (size_t)lines->range_count, sizeof *lines->ranges, compare_ranges);
}

struct source_lines *source_lines_open(struct elf_file file, int root_tid, double most_bytes)
{
    struct source_lines *lines = xcalloc(1, sizeof *lines);
    lines->file = file;
    lines->shared_file = NO_ELF_FILE;
    lines->dwarf = file.has_lines ? read_dwarf(&lines->file, most_bytes) : NULL;
    if (lines->dwarf && read_shared_dwarf(lines, root_tid, most_bytes - file.dwarf_bytes))
        index_units(lines);
    if (lines->range_count)
        return lines;
    source_lines_close(lines);
    return NULL;
}

static bool is_below(const char *file, const char *folder)
{
    return strncmp(file, folder, strlen(folder)) == 0 && file[strlen(folder)] == '/';
}

static const char *path_of(Dwarf_Die *unit, Dwarf_Line *line, struct text *path)
{
    Dwarf_Attribute attribute;
    const char *folder = elfutils.dwarf_formstring(elfutils.dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    const char *file = elfutils.dwarf_linesrc(line, NULL, NULL);
    if (!file)
        return NULL;
    text_clear(path);
    /* libdw has already put the folder before the files that are directly in it. */
    if (file[0] != '/' && folder && folder[0] && !is_below(file, folder))
        text_add(path, "%.*s/", MOST_PATH_BYTES, folder);
    text_add(path, "%.*s", MOST_PATH_BYTES, file);
    return path->data;
}

/* The first row at a function's address is its own. Later rows at that address can be of code inlined into it. */
static Dwarf_Line *first_line_from(Dwarf_Die *unit, uint64_t start)
{
    Dwarf_Lines *rows;
    size_t low = 0, high;
    if (elfutils.dwarf_getsrclines(unit, &rows, &high) != 0)
        return NULL;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        Dwarf_Addr address = 0;
        bool ends = false; /* the code before it */
        elfutils.dwarf_lineaddr(elfutils.dwarf_onesrcline(rows, middle), &address);
        elfutils.dwarf_lineendsequence(elfutils.dwarf_onesrcline(rows, middle), &ends);
        if (address < start || (address == start && ends))
            low = middle + 1;
        else
            high = middle;
    }
    return elfutils.dwarf_onesrcline(rows, low);
}

void source_lines_find(struct source_lines *lines, uint64_t address, uint64_t function_start, struct code_site *site)
{
    int before = count_starting_by(lines->ranges, lines->range_count, sizeof *lines->ranges, address), number = 0;
    Dwarf_Die unit;
    if (!before || address >= lines->ranges[before - 1].end ||
        !elfutils.dwarf_offdie(lines->dwarf, lines->ranges[before - 1].unit, &unit))
        return;
    if (site->function)
        site->function_file = path_of(&unit, first_line_from(&unit, function_start), &lines->function_path);
    Dwarf_Line *line = elfutils.dwarf_getsrc_die(&unit, address);
    if (elfutils.dwarf_lineno(line, &number) == 0 && number > 0)
        site->file = path_of(&unit, line, &lines->path);
    site->line = site->file ? number : 0;
}

void source_lines_close(struct source_lines *lines)
{
    if (!lines)
        return;
    elfutils.dwarf_end(lines->dwarf);
    elfutils.dwarf_end(lines->shared_dwarf);
    elf_file_close(&lines->file);
    elf_file_close(&lines->shared_file);
    text_free(&lines->path);
    text_free(&lines->function_path);
    free(lines->ranges);
    free(lines);
}
