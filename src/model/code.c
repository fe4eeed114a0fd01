#include "misstop/code.h"

#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/keymap.h"

/* A site with the index of each string in its place. */
struct site_key {
    int function, function_file, object, file, data, process, cgroup;
    int line, pid, cpu;
};

struct draft_row {
    struct site_key key;
    uint32_t samples, imprecise;
};

struct code_builder {
    struct keymap strings, sites;
    struct draft_row *rows; /* by the indices of `sites` */
    uint64_t *counts;
    size_t measure_count;
    struct site_key last;
};

struct code_builder *code_builder_new(int measure_count)
{
    struct code_builder *builder = xcalloc(1, sizeof *builder);
    builder->measure_count = (size_t)measure_count;
    memset(&builder->last, -1, sizeof builder->last);
    return builder;
}

/* Rows mostly come function by function, so comparing with the last row's name saves hashing it. */
static void update_name(struct keymap *strings, int *index, const char *name)
{
    if (name && *index >= 0 && strcmp(keymap_string(strings, *index), name) == 0)
        return;
    char *cut = name && strlen(name) > MAX_CODE_NAME_BYTES ? xstrndup(name, MAX_CODE_NAME_BYTES) : NULL;
    *index = keymap_add_string(strings, cut ? cut : name);
    free(cut);
}

static struct site_key key_of(struct code_builder *builder, const struct code_site *site)
{
    struct site_key *key = &builder->last;
    update_name(&builder->strings, &key->function, site->function);
    update_name(&builder->strings, &key->function_file, site->function_file);
    update_name(&builder->strings, &key->object, site->object);
    update_name(&builder->strings, &key->file, site->file);
    update_name(&builder->strings, &key->data, site->data);
    update_name(&builder->strings, &key->process, site->process);
    update_name(&builder->strings, &key->cgroup, site->cgroup);
    key->line = site->line;
    key->pid = site->pid;
    key->cpu = site->cpu;
    return *key;
}

static struct code_site site_of(const struct keymap *strings, const struct site_key *key)
{
    return (struct code_site){.function = keymap_string(strings, key->function),
                              .function_file = keymap_string(strings, key->function_file),
                              .object = keymap_string(strings, key->object),
                              .file = keymap_string(strings, key->file),
                              .data = keymap_string(strings, key->data),
                              .process = keymap_string(strings, key->process),
                              .cgroup = keymap_string(strings, key->cgroup),
                              .line = key->line,
                              .pid = key->pid,
                              .cpu = key->cpu};
}

void code_builder_add(struct code_builder *builder, const struct code_row *row, const uint64_t *counts)
{
    struct site_key key = key_of(builder, &row->site);
    int known = builder->sites.count, index = keymap_add(&builder->sites, &key, sizeof key);
    if (index == known) {
        builder->rows = xgrow(builder->rows, index, sizeof *builder->rows);
        builder->counts = xgrow(builder->counts, index, builder->measure_count * sizeof *builder->counts);
        builder->rows[index].key = key;
    }
    builder->rows[index].samples += row->samples;
    builder->rows[index].imprecise += row->imprecise;
    for (size_t i = 0; i < builder->measure_count; i++)
        builder->counts[(size_t)index * builder->measure_count + i] += counts[i];
}

int code_builder_rows(const struct code_builder *builder)
{
    return builder->sites.count;
}

/* Gives the code its own copy of the strings, with the method's among them. Returns a map that points into it. */
static struct keymap copy_strings(struct code *code, struct keymap *strings)
{
    struct code_method *method = &code->method;
    const char **fields[MAX_CODE_MEASURES + 3] = {&method->sampled_event, &method->partial, &method->absent};
    int indices[COUNT_OF(fields)], count = 3;
    for (int i = 0; i < method->measure_count; i++)
        fields[count++] = &method->measures[i];
    for (int i = 0; i < count; i++)
        indices[i] = keymap_add_string(strings, *fields[i]);
    struct keymap copy = *strings;
    copy.bytes.data = code->strings = xcalloc(strings->bytes.length + 1, 1);
    memcpy(code->strings, text_string(&strings->bytes), strings->bytes.length);
    for (int i = 0; i < count; i++)
        *fields[i] = keymap_string(&copy, indices[i]);
    return copy;
}

struct code *code_builder_copy(struct code_builder *builder, const struct code_method *method)
{
    size_t row_count = (size_t)builder->sites.count, counts_bytes = builder->measure_count * sizeof(uint64_t);
    struct code *code = xcalloc(1, sizeof *code);
    code->method = *method;
    struct keymap strings = copy_strings(code, &builder->strings);
    code->row_count = builder->sites.count;
    code->rows = xcalloc(row_count, sizeof *code->rows);
    for (size_t i = 0; i < row_count; i++) {
        const struct draft_row *draft = &builder->rows[i];
        code->rows[i] = (struct code_row){site_of(&strings, &draft->key), draft->samples, draft->imprecise};
    }
    code->counts = xcalloc(row_count, counts_bytes);
    if (builder->counts)
        memcpy(code->counts, builder->counts, row_count * counts_bytes);
    code->bytes = sizeof *code + row_count * (sizeof *code->rows + counts_bytes) + strings.bytes.length;
    return code;
}

struct code *code_builder_finish(struct code_builder *builder, const struct code_method *method)
{
    struct code *code = code_builder_copy(builder, method);
    code_builder_free(builder);
    return code;
}

void code_builder_free(struct code_builder *builder)
{
    if (!builder)
        return;
    keymap_free(&builder->strings);
    keymap_free(&builder->sites);
    free(builder->rows);
    free(builder->counts);
    free(builder);
}

struct code *code_new_absent(const char *reason)
{
    return code_builder_finish(code_builder_new(0), &(struct code_method){.absent = reason});
}

void code_free(struct code *code)
{
    if (!code)
        return;
    free(code->rows);
    free(code->counts);
    free(code->strings);
    free(code);
}
