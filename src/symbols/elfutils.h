/* The functions of libelf and libdw, which are loaded with dlopen so that runs that show no code do not pay for them.
 * libdwfl is not used, since it opens files by paths that it finds in others, and can ask a debuginfod server. */
#ifndef MISSTOP_SYMBOLS_ELFUTILS_H
#define MISSTOP_SYMBOLS_ELFUTILS_H

#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <gelf.h>

#include "misstop/error.h"

/* clang-format off */
#define ELFUTILS_FUNCTIONS(X) \
    X(elf_version) X(elf_begin) X(elf_end) X(elf_cntl) X(elf_nextscn) X(elf_getdata) X(elf_strptr) \
    X(gelf_getchdr) X(elf_getshdrstrndx) X(gelf_getehdr) X(gelf_getphdr) X(gelf_getshdr) X(gelf_getsym) \
    X(dwelf_elf_gnu_build_id) X(dwelf_elf_gnu_debuglink) X(dwelf_dwarf_gnu_debugaltlink) \
    X(dwarf_begin_elf) X(dwarf_end) X(dwarf_setalt) X(dwarf_nextcu) X(dwarf_offdie) X(dwarf_ranges) \
    X(dwarf_attr) X(dwarf_formstring) X(dwarf_getsrc_die) X(dwarf_lineno) X(dwarf_linesrc) \
    X(dwarf_getsrclines) X(dwarf_onesrcline) X(dwarf_lineaddr) X(dwarf_lineendsequence)
/* clang-format on */

#define DECLARE_POINTER(name) __typeof__(name) *(name);
extern struct elfutils {
    ELFUTILS_FUNCTIONS(DECLARE_POINTER)
} elfutils;
#undef DECLARE_POINTER

bool elfutils_load(struct error *error);

#endif
