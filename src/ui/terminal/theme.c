#include "theme.h"

#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/inifile.h"

static const char *const role_names[ROLE_COUNT] = {
    [ROLE_TEXT] = "text",     [ROLE_DIM] = "dim",
    [ROLE_RULE] = "rule",     [ROLE_HEADING] = "heading",
    [ROLE_TITLE] = "title",   [ROLE_KEY] = "key",
    [ROLE_BADGE] = "badge",   [ROLE_NOTICE] = "notice",
    [ROLE_L1] = "l1",         [ROLE_L2] = "l2",
    [ROLE_L3] = "l3",         [ROLE_DRAM] = "dram",
    [ROLE_WARM] = "warm",     [ROLE_HOT] = "hot",
    [ROLE_BETTER] = "better", [ROLE_GRAPH] = "graph",
    [ROLE_HEAT1] = "heat1",   [ROLE_HEAT2] = "heat2",
    [ROLE_HEAT3] = "heat3",   [ROLE_HEAT4] = "heat4",
    [ROLE_HEAT5] = "heat5",   [ROLE_SELECTED] = "selected",
};

static const char *const section_names[DEPTH_COUNT] = {"roles", "roles.16", "roles.8"};
static const char *const attribute_names[] = {"bold", "dim", "underline", "reverse"}; /* in the order of LOOK_ */

struct theme_reader {
    struct theme *theme;
    bool given[DEPTH_COUNT][ROLE_COUNT];
    int entries;
};

static bool add_attribute(struct look *look, const char *word)
{
    for (int i = 0; i < COUNT_OF(attribute_names); i++) {
        if (text_same(word, attribute_names[i])) {
            look->attributes |= 1U << i;
            return true;
        }
    }
    return false;
}

static bool refuse_word(const char *word, struct error *error)
{
    if (strchr("#0123456789", word[0]))
        return FAIL(error, EXIT_USAGE, "'%s' is no colour; give a name, a number up to 255, or #rrggbb", word);
    struct speller speller = {.wrong = word};
    speller_offer(&speller, "default");
    for (int i = 0; i < COUNT_OF(colour_names); i++)
        speller_offer(&speller, colour_names[i]);
    for (int i = 0; i < COUNT_OF(attribute_names); i++)
        speller_offer(&speller, attribute_names[i]);
    speller_fail(&speller, "colour or attribute", error);
    return false;
}

/* [COLOUR] [on COLOUR] [ATTRIBUTE...] */
static bool parse_look(char *words, struct look *look, struct error *error)
{
    static const char separators[] = " \t,\"'";
    bool has_foreground = false;
    *look = (struct look){COLOUR_DEFAULT, COLOUR_DEFAULT, 0};
    for (const char *word; (word = text_next_word(&words, separators));) {
        if (add_attribute(look, word))
            continue;
        bool behind = text_same(word, "on");
        if (behind && !(word = text_next_word(&words, separators)))
            return FAIL(error, EXIT_USAGE, "'on' needs the colour of the background after it");
        if (!colour_parse(word, behind ? &look->background : &look->foreground))
            return refuse_word(word, error);
        if (!behind && has_foreground)
            return FAIL(error, EXIT_USAGE, "'%s' is a second colour; for a background, write 'on %s'", word, word);
        has_foreground |= !behind;
    }
    return true;
}

static bool read_entry(void *context, const struct ini_entry *entry, struct error *error)
{
    struct theme_reader *reader = context;
    if (!entry->section[0])
        return FAIL(error, EXIT_USAGE, "'%s' is in no section; put [roles] above it", entry->key);
    int depth = inifile_choose_section(entry, section_names, DEPTH_COUNT, error);
    int role = depth < 0 ? -1 : text_choose(entry->key, role_names, ROLE_COUNT, "role", error);
    if (role < 0)
        return false;
    char *words = xstrdup(entry->value);
    bool parsed = parse_look(words, &reader->theme->looks[depth][role], error);
    free(words);
    reader->given[depth][role] = true;
    reader->entries++;
    return parsed;
}

/* Lays a file, or else a built-in text, over the theme. A role that it sets is set for poorer terminals too. */
static bool read_theme(struct theme *theme, const char *origin, const char *text, struct error *error)
{
    struct theme_reader reader = {.theme = theme};
    if (text ? !inifile_parse(origin, text, strlen(text), read_entry, &reader, error)
             : !inifile_load(origin, read_entry, &reader, error))
        return false;
    if (reader.entries == 0)
        return FAIL(error, EXIT_USAGE, "%s: no theme is in it; give lines such as 'hot = red' under [roles]", origin);
    for (int role = 0; role < ROLE_COUNT; role++) {
        for (int depth = DEPTH_16; depth < DEPTH_COUNT; depth++) {
            if (!reader.given[depth][role] && reader.given[depth - 1][role]) {
                theme->looks[depth][role] = theme->looks[depth - 1][role];
                reader.given[depth][role] = true;
            }
        }
    }
    return true;
}

static struct names own_names(void)
{
    char *folder = file_config_path("themes");
    struct names names = folder ? file_list(folder, ".ini") : (struct names){0};
    free(folder);
    return names;
}

struct names theme_names(void)
{
    struct names names = {0}, own = own_names();
    for (const struct embedded *file = embedded_themes; file->name; file++)
        names_add(&names, file->name);
    for (int i = 0; i < own.count; i++) {
        if (!names_have(&names, own.items[i]))
            names_add(&names, own.items[i]);
    }
    names_free(&own);
    return names;
}

char *theme_file(const char *name_or_path)
{
    if (theme_is_path(name_or_path))
        return xstrdup(name_or_path);
    struct names own = own_names();
    char *path = NULL;
    for (int i = 0; i < own.count; i++) {
        if (text_same(own.items[i], name_or_path)) {
            char *relative = xformat("themes/%s.ini", own.items[i]);
            path = file_config_path(relative);
            free(relative);
            break;
        }
    }
    names_free(&own);
    return path;
}

static bool read_built_in(struct theme *theme, const char *name, struct error *error)
{
    const struct embedded *built_in = embedded_find(embedded_themes, name);
    if (built_in)
        return read_theme(theme, built_in->name, built_in->text, error);
    struct names names = theme_names();
    text_choose(name, (const char *const *)names.items, names.count, "theme", error);
    names_free(&names);
    return false;
}

bool theme_is_path(const char *name)
{
    size_t length = strlen(name);
    return strchr(name, '/') || (length > 4 && text_same(name + length - 4, ".ini"));
}

bool theme_load(struct theme *theme, const char *name_or_path, struct error *error)
{
    struct theme loaded = {0};
    char *path = theme_file(name_or_path);
    bool ok = read_built_in(&loaded, "default", error) &&
              (path ? read_theme(&loaded, path, NULL, error) : read_built_in(&loaded, name_or_path, error));
    if (ok)
        *theme = loaded;
    free(path);
    return ok;
}

static struct look role_look(const struct theme *theme, int role, int colours)
{
    if (colours > 256)
        return theme->looks[DEPTH_FULL][role];
    if (colours < 256) {
        enum depth depth = colours >= 16 ? DEPTH_16 : DEPTH_8;
        return look_degraded(theme->looks[depth][role], depth);
    }
    struct look look = theme->looks[DEPTH_FULL][role];
    return (struct look){colour_to_256(look.foreground), colour_to_256(look.background), look.attributes};
}

static bool is_on_basic_colour(struct look look)
{
    return look.background >= 0 && look.background < COUNT_OF(colour_names);
}

/* Text on the selected row keeps its colour only if the row's background is a tint. On one of the 16 basic colours
 * some text would be unreadable, and in reverse video each colour would become a background. */
static struct look selected_look(struct look look, struct look selected, struct look text)
{
    if (selected.attributes & LOOK_REVERSE) {
        selected.attributes |= look.attributes & (LOOK_BOLD | LOOK_UNDERLINE);
        return selected;
    }
    if (!is_on_basic_colour(selected) && look.foreground != text.foreground && look.background == text.background)
        selected.foreground = look.foreground;
    selected.attributes |= look.attributes & ~(unsigned)LOOK_REVERSE;
    return selected;
}

void theme_looks(const struct theme *theme, int colours, struct look looks[STYLE_COUNT])
{
    struct theme mono = {0};
    struct error error;
    if (colours < 8 && read_built_in(&mono, "mono", &error))
        theme = &mono;
    struct look text = role_look(theme, ROLE_TEXT, colours), selected = role_look(theme, ROLE_SELECTED, colours);
    for (int role = 0; role <= STYLE_ROLE_MASK; role++) {
        struct look look = role < ROLE_COUNT ? role_look(theme, role, colours) : text;
        if (look.foreground == COLOUR_DEFAULT)
            look.foreground = text.foreground;
        if (look.background == COLOUR_DEFAULT)
            look.background = text.background;
        looks[role] = look;
        looks[role | STYLE_SELECTED] = selected_look(look, selected, text);
        look.attributes = (look.attributes | LOOK_BOLD) & ~(unsigned)LOOK_DIM;
        looks[role | STYLE_BOLD] = look;
        looks[role | STYLE_BOLD | STYLE_SELECTED] = selected_look(look, selected, text);
    }
    /* In reverse video, or in black on a colour, a full bar would look empty. */
    bool inverts = (selected.attributes & LOOK_REVERSE) || is_on_basic_colour(selected);
    for (int style = 0; style < STYLE_PICTURE; style++)
        looks[style | STYLE_PICTURE] = looks[inverts ? style & ~STYLE_SELECTED : style];
}
