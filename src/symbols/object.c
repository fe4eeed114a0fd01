#include "object.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "misstop/alloc.h"
#include "misstop/clock.h"
#include "process_files.h"

/* For all objects together. Past the first limit no more line tables are read, and past the second no symbols. */
enum { MOST_BYTES_WITH_LINES = 384 << 20, MOST_BYTES = 512 << 20 };

static double bytes_of(const struct objects *objects)
{
    double bytes = 0;
    for (const struct object *object = objects->first; object; object = object->next)
        bytes += (double)symbol_table_bytes(&object->symbols) + (object->lines ? source_lines_bytes(object->lines) : 0);
    return bytes;
}

static void read_segments(struct object *object, Elf *elf)
{
    GElf_Phdr segment;
    for (int i = 0; elfutils.gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && object->segment_count < MOST_SEGMENTS)
            object->segments[object->segment_count++] = segment;
}

/* Of several names for one function, the public one has the fewest leading underscores and is not local. */
static int rank_of(const GElf_Sym *symbol, const char *name)
{
    return (GELF_ST_BIND(symbol->st_info) != STB_LOCAL) - 2 * (int)strspn(name, "_");
}

static void add_symbol(struct symbol_table *table, const GElf_Sym *symbol, const char *name, bool thumb)
{
    int type = GELF_ST_TYPE(symbol->st_info);
    bool function = type == STT_FUNC || type == STT_GNU_IFUNC;
    if (!name || !name[0] || !symbol->st_size || symbol->st_shndx == SHN_UNDEF || (!function && type != STT_OBJECT))
        return;
    char plain[MOST_NAME_BYTES];
    size_t length = strnlen(name, sizeof plain - 1);
    memcpy(plain, name, length);
    plain[length] = '\0';
    plain[1 + strcspn(plain + 1, "@")] = '\0'; /* a version, as in memcpy@@GLIBC_2.14 */
    uint64_t start = function && thumb ? symbol->st_value & ~UINT64_C(1) : symbol->st_value;
    symbol_table_add(table, start, symbol->st_size, rank_of(symbol, plain), plain);
}

/* Returns whether the table now has any. */
static bool read_symbols(struct symbol_table *table, Elf *elf, GElf_Word section_type)
{
    GElf_Ehdr file_header;
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!elf || !elfutils.gelf_getehdr(elf, &file_header))
        return false;
    for (Elf_Scn *section = NULL; (section = elfutils.elf_nextscn(elf, section));) {
        if (!elfutils.gelf_getshdr(section, &header) || header.sh_type != section_type)
            continue;
        Elf_Data *data = elfutils.elf_getdata(section, NULL);
        for (int i = 0; elfutils.gelf_getsym(data, i, &symbol); i++)
            add_symbol(table, &symbol, elfutils.elf_strptr(elf, header.sh_link, symbol.st_name),
                       file_header.e_machine == EM_ARM);
    }
    symbol_table_sort(table);
    return table->count > 0;
}

static void read_object(struct object *object, int fd, int root_tid, const char *path, double bytes_in_use)
{
    struct elf_file file = elf_file_open(fd);
    if (!file.elf)
        return;
    struct elf_file debug = file.has_lines ? NO_ELF_FILE : elf_file_open_debug(&file, root_tid, path);
    read_segments(object, file.elf);
    if (!read_symbols(&object->symbols, debug.elf, SHT_SYMTAB) && !read_symbols(&object->symbols, file.elf, SHT_SYMTAB))
        read_symbols(&object->symbols, file.elf, SHT_DYNSYM);
    if (debug.elf)
        elf_file_close(&file);
    object->lines = source_lines_open(debug.elf ? debug : file, root_tid, MOST_BYTES_WITH_LINES - bytes_in_use);
}

static struct object *find_object(const struct objects *objects, const struct stat *status)
{
    for (struct object *object = objects->first; object; object = object->next) {
        const struct stat *own = &object->status;
        if (own->st_ino == status->st_ino && own->st_dev == status->st_dev && own->st_size == status->st_size &&
            own->st_ctim.tv_sec == status->st_ctim.tv_sec && own->st_ctim.tv_nsec == status->st_ctim.tv_nsec)
            return object;
    }
    return NULL;
}

struct object *objects_get(struct objects *objects, int tid, int parent, const struct mapping_record *mapping)
{
    struct stat status;
    int root_tid, fd = open_mapped(tid, parent, mapping, &status, &root_tid);
    if (fd < 0)
        return NULL;
    struct object *object = find_object(objects, &status);
    if (!object && bytes_of(objects) < MOST_BYTES) {
        object = xcalloc(1, sizeof *object);
        *object = (struct object){.next = objects->first, .status = status};
        read_object(object, fd, root_tid, mapping->path, bytes_of(objects));
        objects->first = object;
    } else {
        close(fd);
    }
    if (object)
        object->references++;
    return object;
}

void object_release(struct object *object)
{
    if (object && --object->references == 0)
        object->unused_since_ns = clock_now_ns();
}

void objects_trim(struct objects *objects, int64_t since_ns)
{
    for (struct object **link = &objects->first; *link;) {
        struct object *object = *link;
        if (object->references || object->unused_since_ns > since_ns) {
            link = &object->next;
            continue;
        }
        *link = object->next;
        symbol_table_free(&object->symbols);
        source_lines_close(object->lines);
        free(object);
    }
}

bool object_bias(const struct object *object, const struct mapping_record *mapping, uint64_t *bias)
{
    for (const GElf_Phdr *segment = object->segments; segment < object->segments + object->segment_count; segment++) {
        if (segment->p_flags & PF_X && mapping->offset < segment->p_offset + segment->p_filesz &&
            segment->p_offset < mapping->offset + (mapping->end - mapping->start)) {
            *bias = mapping->start - mapping->offset + segment->p_offset - segment->p_vaddr;
            return true;
        }
    }
    return false;
}

bool object_covers(const struct object *object, uint64_t address)
{
    for (int i = 0; i < object->segment_count; i++)
        if (address - object->segments[i].p_vaddr < object->segments[i].p_memsz)
            return true;
    return false;
}
