#include "misstop/wrap.h"

#include "misstop/utf8.h"

/* The indent is cut short if it would leave fewer cells than this for the text. */
enum { LEAST_ROOM = 20 };

void wrap_text(const struct wrapper *wrapper, const char *label, int indent, const char *format, ...)
{
    struct text words = {0}, clean = {0};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&words, format, arguments);
    va_end(arguments);
    int used = text_add_clean(wrapper->out, label, -1, false);
    if (wrapper->width - indent < LEAST_ROOM)
        indent = indent < 4 ? indent : 4;
    text_add_clean(&clean, words.data, -1, false);
    char *rest = clean.data;
    for (const char *word; (word = text_next_word(&rest, " "));) {
        int length = cells_wide(word), gap = used < indent ? indent - used : used > 0;
        if (used >= indent && used > 0 && used + gap + length > wrapper->width) {
            text_add(wrapper->out, "\n");
            used = 0;
            gap = indent;
        }
        text_add(wrapper->out, "%*s%s", gap, "", word);
        used += gap + length;
    }
    text_add(wrapper->out, "\n");
    text_free(&clean);
    text_free(&words);
}
