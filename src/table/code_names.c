/* The words for places in the code and for samples, which the screen and batch output share. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "misstop/alloc.h"
#include "misstop/code_table.h"

#define ELLIPSIS "..."

const char *code_base_name(const char *path)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    return slash && slash[1] ? slash + 1 : path;
}

void code_add_name(struct text *out, enum code_ranking ranking, const struct code_site *site)
{
    if (ranking == RANK_DATA)
        text_add(out, "%s", site->data ? site->data : "[unknown]");
    else if (ranking == RANK_LINES && site->line && site->file)
        text_add(out, "%s:%d", code_base_name(site->file), site->line);
    else
        text_add(out, "%s", site->function ? site->function : site->object ? "[no symbol]" : "[unknown]");
}

const char *code_too_few(const struct code_table *table)
{
    enum { FEW_SAMPLES = 100 };
    return table->total.samples > 0 && table->total.samples < FEW_SAMPLES ? "; too few to trust" : "";
}

void code_add_samples(struct text *out, const struct code_table *table)
{
    const struct code_method *method = &table->method;
    uint64_t samples = table->total.samples, imprecise = table->total.imprecise;
    if (!method->sampled_event)
        return;
    const char *precision = !samples ? "" : !imprecise ? "precise " : imprecise == samples ? "imprecise " : "";
    text_add(out, "%" PRIu64 " %ssample%s of %s", samples, precision, samples == 1 ? "" : "s", method->sampled_event);
    if (imprecise && imprecise != samples)
        text_add(out, ", %" PRIu64 " imprecise", imprecise);
    if (method->lost)
        text_add(out, ", %" PRIu64 " lost", method->lost);
    if (method->throttled)
        text_add(out, ", throttled %" PRIu64 " time%s", method->throttled, method->throttled == 1 ? "" : "s");
    text_add(out, "%s", code_too_few(table));
}

/* The bracket that closes a list of arguments which starts here; or NULL. A bracket that follows no name opens no such
 * list, as in "(anonymous namespace)" and Rust's "<T as Trait>". Rust's own lists follow "::". */
static const char *end_of_arguments(const char *name, const char *open, const char *brackets)
{
    bool is_operator = open - name >= 8 && strncmp(open - 8, "operator", 8) == 0;
    if (*open != brackets[0] || open == name || is_operator || strchr(*open == '<' ? " <(," : " :<(,", open[-1]))
        return NULL;
    int depth = 0;
    for (const char *at = open; *at; at++) {
        depth += (*at == brackets[0]) - (*at == brackets[1] && at[-1] != '-');
        if (depth == 0)
            return at - open > (int)strlen(ELLIPSIS) + 1 ? at : NULL;
    }
    return NULL;
}

static void drop_arguments(struct text *name, const char *brackets)
{
    struct text rest = {0};
    for (const char *at = text_string(name); *at; at++) {
        const char *end = end_of_arguments(name->data, at, brackets);
        text_add_bytes(&rest, at, 1);
        if (end) {
            text_add(&rest, ELLIPSIS "%c", *end);
            at = end;
        }
    }
    text_free(name);
    *name = rest;
}

static bool fits(const struct text *name, int width)
{
    struct text clean = {0};
    bool fitting = text_add_clean(&clean, text_string(name), -1, false) <= width;
    text_free(&clean);
    return fitting;
}

static void remove_each(struct text *name, const char *part)
{
    for (char *at; name->length && (at = strstr(name->data, part));) {
        memmove(at, at + strlen(part), strlen(at + strlen(part)) + 1);
        name->length -= strlen(part);
    }
}

/* Leaves a C++ or Rust function's path alone, as in "std::_Rb_tree::_M_erase". */
static void drop_all_but_path(struct text *name)
{
    char *clone = strstr(name->data, " [clone ");
    name->length = clone ? (size_t)(clone - name->data) : name->length;
    name->data[name->length] = '\0';
    remove_each(name, "::<" ELLIPSIS ">");
    remove_each(name, "<" ELLIPSIS ">");
    remove_each(name, "(" ELLIPSIS ")");
}

/* Functions of one class differ only in the end of their paths, so a path loses its first parts. */
static void drop_outer_scopes(struct text *name, int width)
{
    for (char *scope; !fits(name, width) && (scope = strstr(name->data, "::"));) {
        char *rest = xformat("%s%s", strstr(scope + 2, "::") ? ELLIPSIS : "", scope + 2);
        text_clear(name);
        text_add(name, "%s", rest);
        free(rest);
    }
}

static void shorten(struct text *name, int width)
{
    if (!fits(name, width))
        drop_arguments(name, "<>");
    if (!fits(name, width))
        drop_arguments(name, "()");
    if (!fits(name, width) && name->data && strstr(name->data, "::")) {
        drop_all_but_path(name);
        drop_outer_scopes(name, width);
    }
}

int code_add_short(struct text *out, const char *outside, int width, bool ascii)
{
    struct text name = {0};
    text_add(&name, "%s", outside);
    shorten(&name, width);
    const char *ending = fits(&name, width) || width < 8 ? "" : ELLIPSIS;
    int used = text_add_clean(out, text_string(&name), width - (int)strlen(ending), ascii);
    text_add(out, "%s", ending);
    text_free(&name);
    return used + (int)strlen(ending);
}
