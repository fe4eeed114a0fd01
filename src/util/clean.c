/* The sanitiser for outside text. */
#include <wchar.h>

#include "misstop/text.h"

enum { BROKEN = -1 };

/* Decodes one character of strict UTF-8. A byte that starts none is BROKEN, and one byte long. */
static int32_t decode(const unsigned char *bytes, int *length)
{
    static const int32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *length = 1;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xc0 || bytes[0] > 0xf7)
        return BROKEN;
    int wanted = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    int32_t code = bytes[0] & (0x7f >> wanted);
    for (int i = 1; i < wanted; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return BROKEN;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    if (code < least[wanted] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return BROKEN;
    *length = wanted;
    return code;
}

/* Controls, line separators, and what reorders or hides the text around it. */
static bool harmful(int32_t code)
{
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || code == 0x61c || (code >= 0x200b && code <= 0x200f) ||
           (code >= 0x2028 && code <= 0x202e) || (code >= 0x2060 && code <= 0x206f) || code == 0xfeff;
}

static int cells_of(int32_t code)
{
    if (code < 0x7f)
        return 1;
    /* Outside a UTF-8 locale wcwidth knows nothing beyond ASCII. */
    int cells = wcwidth((wchar_t)code);
    return cells < 0 ? 1 : cells;
}

int text_add_clean(struct text *text, const char *outside, int max_width, bool ascii)
{
    int width = 0, length;
    text_add_bytes(text, "", 0);
    for (; *outside; outside += length) {
        int32_t code = decode((const unsigned char *)outside, &length);
        /* A combining mark at the start would attach itself to our own text. */
        bool replaced = harmful(code) || (ascii && code > 0x7f) || (width == 0 && cells_of(code) == 0);
        int cells = replaced ? 1 : cells_of(code);
        if (max_width >= 0 && width + cells > max_width)
            break;
        text_add_bytes(text, replaced ? "?" : outside, replaced ? 1 : (size_t)length);
        width += cells;
    }
    return width;
}
