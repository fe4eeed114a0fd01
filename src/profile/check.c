/* Warns of typos in the user's profiles that cause no error. A misspelt `match` or `extends` only keeps its file
 * from being loaded, and a misspelt quantity is taken for one of the user's own. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "loader.h"
#include "misstop/alloc.h"
#include "misstop/column.h"
#include "misstop/profile_check.h"

enum { MAX_FILES = 256, NEAR_HALF_EDITS = 6 };

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

struct spell_check {
    struct document files[MAX_FILES];
    int count;
    const struct document *file; /* the one being read */
    struct text formulas;        /* every value in the files */
    const char *own_vendor;
    struct text *warnings;
};

static bool add_file(struct spell_check *check, const char *name, const struct document *from, struct error *error)
{
    struct document document;
    if (!document_find(&document, name, from, false, error))
        return false;
    bool wanted = !document.built_in && check->count < MAX_FILES;
    for (int i = 0; i < check->count; i++)
        wanted &= check->files[i].length != document.length ||
                  memcmp(check->files[i].bytes, document.bytes, document.length) != 0;
    if (wanted)
        check->files[check->count++] = document;
    else
        document_free(&document);
    return true;
}

static bool add_parents(struct spell_check *check, const char *list, struct error *error)
{
    char *copy = xstrdup(list), *rest = copy;
    const char *name;
    while ((name = text_next_word(&rest, ",")))
        if (!add_file(check, name, check->file, error))
            break;
    bool found = !name;
    free(copy);
    return found;
}

static void check_vendor(const struct spell_check *check, const struct ini_entry *entry)
{
    static const char *const vendors[] = {"GenuineIntel", "AuthenticAMD", "HygonGenuine", "arm",
                                          "power",        "sparc",        "any"};
    char *vendor = xstrndup(entry->value, strcspn(entry->value, " \t"));
    struct speller speller = speller_among(vendor, vendors, COUNT_OF(vendors));
    /* By edits alone, "Intel" is nearest to "any". */
    if (text_same(vendor, "Intel") || text_same(vendor, "AMD"))
        speller.best = text_same(vendor, "AMD") ? "AuthenticAMD" : "GenuineIntel";
    if (!speller.known && !text_same(vendor, check->own_vendor))
        text_add(check->warnings, "%s:%d: unknown vendor '%.100s'; did you mean '%s'?\n", check->file->origin,
                 entry->line, vendor, speller.best);
    free(vendor);
}

static bool check_entry(void *context, const struct ini_entry *entry, struct error *error)
{
    struct spell_check *check = context;
    if (!entry_check_spelling(entry, error))
        return false;
    if (text_same(entry->section, "profile") && text_same(entry->key, "match"))
        check_vendor(check, entry);
    if (text_same(entry->section, "profile"))
        return !text_same(entry->key, "extends") || add_parents(check, entry->value, error);
    if (!entry_is_quantity(entry) || !strchr(entry->key, '.'))
        text_add(&check->formulas, "%s\n", entry->value);
    return true;
}

static bool has_word(const char *text, const char *word)
{
    while (*text) {
        size_t length = strspn(text, NAME_CHARACTERS);
        if (length == strlen(word) && strncasecmp(text, word, length) == 0)
            return true;
        text += length ? length : 1;
    }
    return false;
}

static bool is_used(const struct spell_check *check, const char *quantity)
{
    for (const struct embedded *file = embedded_profiles; file->name; file++)
        if (has_word(file->text, quantity))
            return true;
    return has_word(text_string(&check->formulas), quantity);
}

static struct speller spell_quantity(const char *name)
{
    struct speller speller = {.wrong = name};
    for (const struct column *column = built_in_columns; column < built_in_columns + BUILT_IN_COLUMNS; column++) {
        if (column->numerator)
            speller_offer(&speller, column->numerator);
        if (column->denominator)
            speller_offer(&speller, column->denominator);
    }
    return speller;
}

static bool check_quantity(void *context, const struct ini_entry *entry, struct error *error)
{
    const struct spell_check *check = context;
    (void)error;
    if (!entry_is_quantity(entry))
        return true;
    char *name = xstrndup(entry->key, strcspn(entry->key, "."));
    struct speller speller = spell_quantity(name);
    if (!speller.known && speller.distance <= NEAR_HALF_EDITS && !is_used(check, name))
        text_add(check->warnings, "%s:%d: no column or formula uses the quantity '%s'; did you mean '%s'?\n",
                 check->file->origin, entry->line, name, speller.best);
    free(name);
    return true;
}

/* The visitor may add the files that one extends to the list. */
static void read_files(struct spell_check *check, ini_visitor *visit, bool warn)
{
    for (int i = 0; i < check->count; i++) {
        const struct document *file = check->file = &check->files[i];
        struct error error;
        if (!inifile_parse(file->origin, file->bytes, file->length, visit, check, &error) && warn)
            text_add(check->warnings, "%s\n", error.text);
    }
}

void profile_check_files(const char *chosen, const char *own_vendor, struct text *warnings)
{
    struct spell_check *check = xcalloc(1, sizeof *check);
    check->own_vendor = own_vendor;
    check->warnings = warnings;
    struct names paths = user_profile_paths();
    if (chosen)
        names_add(&paths, chosen);
    struct error ignored; /* loading reports a file that cannot be read */
    for (int i = 0; i < paths.count; i++)
        add_file(check, paths.items[i], NULL, &ignored);
    read_files(check, check_entry, true);
    read_files(check, check_quantity, false);
    for (int i = 0; i < check->count; i++)
        document_free(&check->files[i]);
    text_free(&check->formulas);
    names_free(&paths);
    free(check);
}
