/* Turns the symbols of C++ and Rust into the names in the source, with libiberty. */
#include <setjmp.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares one that differs from the C library's */
#ifdef HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#include "symbol_table.h"

struct output {
    char *text;
    size_t length;
    jmp_buf full;
};

/* A short symbol can stand for a name of exponential length, so the demangler is left as soon as there is enough. */
static void add_piece(const char *piece, size_t length, void *context)
{
    struct output *output = context;
    size_t room = MOST_NAME_BYTES - 1 - output->length, taken = length < room ? length : room;
    memcpy(output->text + output->length, piece, taken);
    output->length += taken;
    output->text[output->length] = '\0';
    if (taken < length)
        longjmp(output->full, 1);
}

bool demangle(const char *name, char shown[MOST_NAME_BYTES])
{
    struct output output = {.text = shown};
    shown[0] = '\0';
    if (setjmp(output.full))
        return true;
    /* Rust goes first, since its older symbols are also valid in C++. */
    if (rust_demangle_callback(name, 0, add_piece, &output))
        return true;
    output.length = 0;
    return cplus_demangle_v3_callback(name, DMGL_PARAMS | DMGL_ANSI, add_piece, &output);
}
