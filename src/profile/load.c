/* Builds a profile from a document, those that it extends, and the user's add-ons. */
#include <stdlib.h>
#include <string.h>

#include "loader.h"
#include "misstop/alloc.h"

enum { MAX_DOCUMENTS = 128 };

struct loader {
    struct profile *profile;
    const struct profile_setting *setting;
    struct document applied[MAX_DOCUMENTS];
    int applied_count;
    const struct document *under_way[MAX_EXTENDS_DEPTH];
    int depth;
    struct renaming renaming;
};

static bool load_document(struct loader *loader, struct document *document, bool is_main, struct error *error);

static bool same_document(const struct document *a, const struct document *b)
{
    return a->built_in == b->built_in && a->length == b->length && text_same(a->name, b->name) &&
           memcmp(a->bytes, b->bytes, a->length) == 0;
}

static bool check_descent(const struct loader *loader, const struct document *parent, struct error *error)
{
    for (int i = 0; i < loader->depth; i++)
        if (same_document(loader->under_way[i], parent))
            return FAIL(error, EXIT_USAGE, "the profile '%s' extends itself; take it out of 'extends'", parent->name);
    return loader->depth < MAX_EXTENDS_DEPTH ||
           FAIL(error, EXIT_USAGE, "profiles extend each other deeper than the limit of %d", MAX_EXTENDS_DEPTH);
}

static bool find_parent(const struct loader *loader, const struct document *document, const char *name,
                        struct document *parent, struct error *error)
{
    /* A file may extend the built-in profile of its own name. If there is none, the name can only mean itself. */
    if (text_same(name, document->name) && !embedded_find(embedded_profiles, name))
        return check_descent(loader, document, error);
    return document_find(parent, name, document, loader->setting->built_in_only, error) &&
           check_descent(loader, parent, error);
}

static bool load_parents(struct loader *loader, const struct document *document, struct error *error)
{
    const struct heading *heading = &document->heading;
    for (int i = 0; i < heading->extends.count; i++) {
        struct document parent = {0};
        bool found = find_parent(loader, document, heading->extends.items[i], &parent, error);
        if (!found)
            error_prefix(error, "%s:%d: ", document->origin, heading->extends_line);
        bool loaded = found && load_document(loader, &parent, false, error);
        document_free(&parent);
        if (!loaded)
            return false;
    }
    return true;
}

/* Takes the document over, leaving it empty, if it applies it. */
static bool load_document(struct loader *loader, struct document *document, bool is_main, struct error *error)
{
    for (int i = 0; i < loader->applied_count; i++)
        if (same_document(&loader->applied[i], document))
            return true;
    loader->under_way[loader->depth++] = document;
    bool ok = document_read_heading(document, NULL, error) && load_parents(loader, document, error);
    loader->depth--;
    if (!ok)
        return false;
    if (loader->applied_count == MAX_DOCUMENTS)
        return FAIL(error, EXIT_USAGE, "%s: a profile is made of at most %d files", document->origin, MAX_DOCUMENTS);
    struct document *kept = &loader->applied[loader->applied_count++];
    *kept = *document;
    *document = (struct document){0};
    /* A user's profile does not inherit `fallback` or `verified` from the built-in one that it extends. */
    if (!kept->built_in && is_main) {
        loader->profile->fallback = false;
        xreplace(&loader->profile->verified, NULL);
    }
    struct application application = {
        .profile = loader->profile, .setting = loader->setting, .document = kept, .is_main = is_main};
    const struct event_names *names = loader->setting->names;
    return document_apply(&application, error) &&
           (!names || renaming_read(&loader->renaming, &application, names, error));
}

static bool is_applied(const struct loader *loader, const char *name)
{
    for (int i = 0; i < loader->applied_count; i++)
        if (text_same(loader->applied[i].name, name))
            return true;
    return false;
}

/* A file that describes a CPU but has no `match` line is loaded only by --profile, since its codes would be wrong
 * on another CPU. */
static bool is_add_on(const struct loader *loader, const struct heading *heading)
{
    bool fits = !heading->has_match && (heading->extends.count || !heading->describes_cpu);
    for (int i = 0; i < heading->extends.count; i++)
        fits &= is_applied(loader, heading->extends.items[i]);
    return fits;
}

/* Whether one of the user's profiles for a CPU extends the document. */
static bool is_extended(const struct document *document, const struct document *all, int count)
{
    for (const struct document *other = all; other < all + count; other++)
        if (other->heading.has_match && names_have(&other->heading.extends, document->name))
            return true;
    return false;
}

static bool load_add_ons_among(struct loader *loader, const struct names *paths, struct document *documents,
                               struct error *error)
{
    for (int i = 0; i < paths->count; i++)
        if (!document_find(&documents[i], paths->items[i], NULL, false, error) ||
            !document_read_heading(&documents[i], NULL, error))
            return false;
    for (int i = 0; i < paths->count; i++)
        if (is_add_on(loader, &documents[i].heading) && !is_extended(&documents[i], documents, paths->count) &&
            !load_document(loader, &documents[i], false, error))
            return false;
    return true;
}

static bool load_add_ons(struct loader *loader, struct error *error)
{
    struct names paths = user_profile_paths();
    struct document *documents = xcalloc((size_t)paths.count, sizeof *documents);
    bool ok = load_add_ons_among(loader, &paths, documents, error);
    for (int i = 0; i < paths.count; i++)
        document_free(&documents[i]);
    free(documents);
    names_free(&paths);
    return ok;
}

static bool apply_without_l3(struct loader *loader, struct error *error)
{
    for (int i = 0; i < loader->applied_count; i++) {
        struct application application = {
            .profile = loader->profile, .document = &loader->applied[i], .without_l3 = true};
        if (!document_apply(&application, error))
            return false;
    }
    return true;
}

static bool finish(struct loader *loader, struct error *error)
{
    const struct profile_setting *setting = loader->setting;
    struct profile *profile = loader->profile;
    if (!setting->built_in_only && !load_add_ons(loader, error))
        return false;
    if (setting->kind && setting->kind->lacks_l3 && !apply_without_l3(loader, error))
        return false;
    if (setting->names && !renaming_apply(&loader->renaming, profile, setting->names, error))
        return false;
    profile->smt = !setting->kind || setting->kind->smt;
    if (setting->kind && setting->machine)
        for (int i = 0; i < profile->event_count; i++)
            event_check_presence(&profile->events[i], setting);
    return profile_resolve(profile, error);
}

/* Consumes the document. */
static struct profile *build(struct document *document, const struct profile_setting *setting, struct error *error)
{
    struct loader *loader = xcalloc(1, sizeof *loader);
    struct profile *profile = loader->profile = profile_new(document->name);
    loader->setting = setting;
    struct document base = {0};
    bool ok = document_find(&base, "base", NULL, true, error) && load_document(loader, &base, false, error) &&
              load_document(loader, document, true, error) && finish(loader, error);
    document_free(&base);
    document_free(document);
    for (int i = 0; i < loader->applied_count; i++)
        document_free(&loader->applied[i]);
    renaming_free(&loader->renaming);
    free(loader);
    if (ok)
        return profile;
    profile_free(profile);
    return NULL;
}

struct profile *profile_load(const char *name_or_path, const struct profile_setting *setting, struct error *error)
{
    struct document document;
    return document_find(&document, name_or_path, NULL, setting->built_in_only, error)
               ? build(&document, setting, error)
               : NULL;
}

struct profile *profile_parse(const char *name, const char *bytes, size_t length, const struct profile_setting *setting,
                              struct error *error)
{
    struct document document = {xstrdup(name), xformat("%s.ini", name), false, bytes ? bytes : "", .length = length};
    return build(&document, setting, error);
}
