#include "elfutils.h"

#include <dlfcn.h>

struct elfutils elfutils;

bool elfutils_load(struct error *error)
{
    static bool loaded;
    if (loaded)
        return true;
    void *library = dlopen("libdw.so.1", RTLD_NOW | RTLD_LOCAL); /* which brings libelf with it */
#define BIND(name) &&(elfutils.name = (__typeof__(name) *)dlsym(library, #name))
    loaded = library ELFUTILS_FUNCTIONS(BIND);
    if (!loaded)
        return FAIL(error, EXIT_UNCOUNTABLE, "naming code needs elfutils (%s); on Debian, install libdw1", dlerror());
    elfutils.elf_version(EV_CURRENT);
    return true;
}
