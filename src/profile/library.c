/* Finds profiles among the user's files and the built-in ones, by name or by the CPU that they match. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "loader.h"
#include "misstop/alloc.h"

#define SUFFIX ".ini"

void document_free(struct document *document)
{
    free(document->name);
    free(document->origin);
    text_free(&document->owned);
    names_free(&document->heading.extends);
    *document = (struct document){0};
}

static bool has_suffix(const char *path)
{
    size_t length = strlen(path);
    return length > strlen(SUFFIX) && text_same(path + length - strlen(SUFFIX), SUFFIX);
}

static char *name_of_path(const char *path)
{
    const char *slash = strrchr(path, '/'), *base = slash ? slash + 1 : path;
    return xstrndup(base, strlen(base) - (has_suffix(base) ? strlen(SUFFIX) : 0));
}

static void open_built_in(struct document *document, const struct embedded *file)
{
    *document = (struct document){xstrdup(file->name), xformat("%s" SUFFIX, file->name), true, file->text,
                                  .length = strlen(file->text)};
}

static bool open_path(struct document *document, const char *path, struct error *error)
{
    *document = (struct document){.name = name_of_path(path), .origin = xstrdup(path)};
    if (!inifile_read(path, &document->owned, error)) {
        document_free(document);
        return false;
    }
    document->bytes = document->owned.data;
    document->length = document->owned.length;
    return true;
}

static void add_paths(struct names *paths, const char *folder)
{
    struct names files = file_list(folder, SUFFIX);
    for (int i = 0; i < files.count; i++) {
        char *path = xformat("%s/%s" SUFFIX, folder, files.items[i]);
        names_add(paths, path);
        free(path);
    }
    names_free(&files);
}

struct names user_profile_paths(void)
{
    struct names paths = {0};
    char *folder = file_config_path("profiles");
    if (folder)
        add_paths(&paths, folder);
    free(folder);
    return paths;
}

struct heading_visit {
    struct document *document;
    const struct core_kind *kind;
};

static bool take_heading_line(void *context, const struct ini_entry *entry, struct error *error)
{
    const struct heading_visit *visit = context;
    struct heading *heading = &visit->document->heading;
    int score;
    /* Built-in profiles start with this section, so parsing stops at the end of it. */
    if (!text_same(entry->section, "profile"))
        return !visit->document->built_in;
    if (text_same(entry->key, "extends")) {
        char *copy = xstrdup(entry->value), *rest = copy;
        for (const char *name; (name = text_next_word(&rest, ","));)
            names_add(&heading->extends, name);
        free(copy);
        heading->extends_line = entry->line;
    } else if (text_same(entry->key, "match")) {
        if (!match_score(entry->value, visit->kind, &score, error))
            return false;
        heading->has_match = true;
        heading->score = score > heading->score ? score : heading->score;
    } else if (text_same(entry->key, "counters") || text_same(entry->key, "title")) {
        heading->describes_cpu = true;
    }
    return true;
}

bool document_read_heading(struct document *document, const struct core_kind *kind, struct error *error)
{
    names_free(&document->heading.extends);
    document->heading = (struct heading){.score = -1};
    struct heading_visit visit = {document, kind};
    return inifile_parse(document->origin, document->bytes, document->length, take_heading_line, &visit, error);
}

/* Whether a profile has a `match` line. An unreadable one is taken to have it, so that loading it reports the error. */
static bool is_for_a_cpu(const char *name_or_path)
{
    struct document document = {0};
    struct error ignored;
    bool for_a_cpu = !document_find(&document, name_or_path, NULL, true, &ignored) ||
                     !document_read_heading(&document, NULL, &ignored) || document.heading.has_match;
    document_free(&document);
    return for_a_cpu;
}

/* A user's file replaces the built-in profile of the same name only if it has a `match` line. */
static char *user_path_for(const char *name, const struct document *from)
{
    struct names paths = {0}, own = user_profile_paths();
    if (from) {
        char *folder = file_folder(from->origin);
        add_paths(&paths, folder);
        free(folder);
    }
    for (int i = 0; i < own.count; i++)
        names_add(&paths, own.items[i]);
    bool built_in = embedded_find(embedded_profiles, name), own_name = from && text_same(from->name, name);
    char *found = NULL;
    for (int i = 0; i < paths.count; i++) {
        char *candidate = name_of_path(paths.items[i]);
        bool same = text_same(candidate, name);
        free(candidate);
        if (same && (!built_in || (!own_name && is_for_a_cpu(paths.items[i])))) {
            found = xstrdup(paths.items[i]);
            break;
        }
    }
    names_free(&paths);
    names_free(&own);
    return found;
}

static bool unknown_profile(const char *name, bool built_in_only, struct error *error)
{
    struct names names = profile_names(built_in_only);
    text_choose(name, (const char *const *)names.items, names.count, "profile", error);
    names_free(&names);
    return false;
}

static bool open_beside(struct document *document, const char *path, const struct document *from, struct error *error)
{
    const char *slash = from && path[0] != '/' ? strrchr(from->origin, '/') : NULL;
    char *whole = slash ? xformat("%.*s/%s", (int)(slash - from->origin), from->origin, path) : xstrdup(path);
    bool ok = open_path(document, whole, error);
    free(whole);
    return ok;
}

bool document_find(struct document *document, const char *name, const struct document *from, bool built_in_only,
                   struct error *error)
{
    if (strchr(name, '/') || has_suffix(name)) {
        if (from && built_in_only)
            return FAIL(error, EXIT_USAGE, "only a built-in profile can be extended here, not '%s'", name);
        return open_beside(document, name, from, error);
    }
    char *path = built_in_only || (from && from->built_in) ? NULL : user_path_for(name, from);
    if (path) {
        bool ok = open_path(document, path, error);
        free(path);
        return ok;
    }
    const struct embedded *file = embedded_find(embedded_profiles, name);
    if (!file)
        return unknown_profile(name, built_in_only, error);
    open_built_in(document, file);
    return true;
}

struct names profile_names(bool built_in_only)
{
    struct names names = {0}, paths = built_in_only ? (struct names){0} : user_profile_paths();
    for (const struct embedded *file = embedded_profiles; file->name; file++)
        if (is_for_a_cpu(file->name))
            names_add(&names, file->name);
    for (int i = 0; i < paths.count; i++) {
        char *name = name_of_path(paths.items[i]);
        if (!names_have(&names, name) && is_for_a_cpu(paths.items[i]))
            names_add(&names, name);
        free(name);
    }
    names_free(&paths);
    names_sort(&names);
    return names;
}

struct choice {
    char *name;
    int score;
};

static bool consider(struct choice *choice, struct document *document, const char *name, const struct core_kind *kind,
                     struct error *error)
{
    bool ok = document_read_heading(document, kind, error);
    if (ok && document->heading.score > choice->score) {
        choice->score = document->heading.score;
        xreplace(&choice->name, name);
    }
    document_free(document);
    return ok;
}

/* A user's profile that matches wins over every built-in one. */
static bool choose(struct choice *choice, const struct names *paths, const struct core_kind *kind, struct error *error)
{
    struct document document;
    for (int i = 0; i < paths->count; i++)
        if (!open_path(&document, paths->items[i], error) || !consider(choice, &document, paths->items[i], kind, error))
            return false;
    if (choice->name)
        return true;
    for (const struct embedded *file = embedded_profiles; file->name; file++) {
        open_built_in(&document, file);
        if (!consider(choice, &document, file->name, kind, error))
            return false;
    }
    return true;
}

char *profile_match(const struct profile_setting *setting, struct error *error)
{
    struct choice choice = {NULL, -1};
    struct names paths = setting->built_in_only ? (struct names){0} : user_profile_paths();
    bool ok = choose(&choice, &paths, setting->kind, error);
    names_free(&paths);
    if (ok)
        return choice.name ? choice.name : xstrdup("base");
    free(choice.name);
    return NULL;
}

bool profile_accepts(const char *name_or_path, const struct profile_setting *setting)
{
    struct document document = {0};
    struct error ignored;
    bool accepts = !document_find(&document, name_or_path, NULL, setting->built_in_only, &ignored) ||
                   !document_read_heading(&document, setting->kind, &ignored) || !document.heading.has_match ||
                   document.heading.score >= 0;
    document_free(&document);
    return accepts;
}
