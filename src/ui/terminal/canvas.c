#include "canvas.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uchar.h>

#include "misstop/alloc.h"

/* Every non-ASCII character that the screen draws, and under each what replaces it on a terminal without UTF-8. */
static const char32_t signs[] = U"█▓▒░·▁▂▃▄▅▆▇▏▎▍▌▋▊▉●○▼▲▾▸◂─│├└←↑↓→×…■";
static const char plain_signs[] = "#=+:._..ooOO   ####+-v^-+<-||`<^v>x.|";

_Static_assert(COUNT_OF(signs) == COUNT_OF(plain_signs), "each sign needs its ASCII form");

static uint32_t ascii_form(uint32_t code)
{
    for (int i = 0; signs[i]; i++) {
        if (signs[i] == code)
            return (unsigned char)plain_signs[i];
    }
    return '?';
}

/* Text that was cut inside a character ends in '?'. */
static uint32_t next_code(const char **text)
{
    int32_t code = utf8_next(text);
    return code == UTF8_BROKEN ? '?' : (uint32_t)code;
}

struct box canvas_begin(struct canvas *canvas, int width, int height, bool ascii)
{
    if (!canvas->cells || width != canvas->width || height != canvas->height)
        canvas->cells = xrealloc(canvas->cells, (size_t)width * height + 1, sizeof *canvas->cells);
    canvas->width = width;
    canvas->height = height;
    canvas->ascii = ascii;
    canvas->hotspot_count = 0;
    struct box whole = {canvas, 0, 0, width, height, {0, 0, width, height}};
    box_clear(&whole);
    return whole;
}

void canvas_free(struct canvas *canvas)
{
    free(canvas->cells);
    free(canvas->hotspots);
    *canvas = (struct canvas){0};
}

static bool covers(struct rect rect, int x, int y)
{
    return x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;
}

const struct hotspot *canvas_hotspot(const struct canvas *canvas, int x, int y)
{
    for (int i = canvas->hotspot_count - 1; i >= 0; i--) {
        if (covers(canvas->hotspots[i].rect, x, y))
            return &canvas->hotspots[i];
    }
    return NULL;
}

struct box box_part(const struct box *box, int x, int y, int width, int height)
{
    struct box part = {box->canvas, box->x + x, box->y + y, greater(width, 0), greater(height, 0), {0}};
    part.clip.x = greater(part.x, box->clip.x);
    part.clip.y = greater(part.y, box->clip.y);
    part.clip.width = greater(0, lesser(part.x + part.width, box->clip.x + box->clip.width) - part.clip.x);
    part.clip.height = greater(0, lesser(part.y + part.height, box->clip.y + box->clip.height) - part.clip.y);
    return part;
}

/* Overwriting half of a wide character blanks its other half. */
static void set_cell(struct canvas *canvas, int x, int y, struct canvas_cell value)
{
    struct canvas_cell *cell = &canvas->cells[y * canvas->width + x];
    if (cell->code == SECOND_HALF && x > 0)
        cell[-1].code = ' ';
    if (x + 1 < canvas->width && cell[1].code == SECOND_HALF)
        cell[1].code = ' ';
    *cell = value;
}

int box_put(const struct box *box, int x, int y, unsigned style, uint32_t code)
{
    if (code < ' ' || code == 0x7F)
        code = '?';
    else if (code >= 0x80 && box->canvas->ascii)
        code = ascii_form(code);
    int width = utf8_cells((int32_t)code), left = box->x + x, top = box->y + y;
    if (width > 0 && covers(box->clip, left, top) && covers(box->clip, left + width - 1, top)) {
        set_cell(box->canvas, left, top, (struct canvas_cell){code, style});
        if (width > 1)
            set_cell(box->canvas, left + 1, top, (struct canvas_cell){SECOND_HALF, style});
    }
    return x + width;
}

int box_repeat(const struct box *box, int x, int y, unsigned style, uint32_t code, int count)
{
    for (int i = 0; i < count; i++)
        x = box_put(box, x, y, style, code);
    return x;
}

int box_text(const struct box *box, int x, int y, unsigned style, const char *text)
{
    while (*text) {
        uint32_t code = next_code(&text);
        /* In text the middle dot is a separator, for which its usual ASCII form, a full stop, would not do. */
        x = box_put(box, x, y, style, code == U'·' && box->canvas->ascii ? '|' : code);
    }
    return x;
}

int box_print(const struct box *box, int x, int y, unsigned style, const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return box_text(box, x, y, style, text);
}

int box_outside(const struct box *box, int x, int y, unsigned style, const char *text, int width)
{
    if (!text || width <= 0)
        return x;
    struct text clean = {0};
    text_add_clean(&clean, text, width + 2, box->canvas->ascii);
    bool cut = cells_wide(text_string(&clean)) > width;
    struct box room = box_part(box, x, y, cut ? width - 1 : width, 1);
    int used = box_text(&room, 0, 0, style, text_string(&clean));
    text_free(&clean);
    return cut ? box_put(box, x + width - 1, y, style, U'…') : x + used;
}

int box_right(const struct box *box, int end, int y, unsigned style, const char *text)
{
    int start = end - cells_wide(text);
    box_text(box, start, y, style, text);
    return start;
}

/* The end of what fits of a line: at a space if there is one, and after one character at least. */
static const char *line_break(const char *line, int width)
{
    const char *end = line, *space = NULL;
    for (int used = 0; *end;) {
        const char *next = end;
        used += utf8_cells(utf8_next(&next));
        if (*end == ' ' && end > line && end[-1] != ' ')
            space = end;
        if (used > width && end > line)
            return space ? space : end;
        end = next;
    }
    return end;
}

static int draw_paragraph(const struct box *box, int y, unsigned style, const char *text)
{
    int lines = 0;
    do {
        const char *end = line_break(text, box->width);
        for (int x = 0; text < end;)
            x = box_put(box, x, y + lines, style, next_code(&text));
        text += strspn(text, " ");
        lines++;
    } while (*text);
    return lines;
}

int box_wrapped(const struct box *box, int y, unsigned style, const char *text)
{
    struct text clean = {0};
    int lines = 0;
    while (*text) {
        size_t length = strcspn(text, "\n");
        char *paragraph = xstrndup(text, length);
        text_clear(&clean);
        text_add_clean(&clean, paragraph, -1, box->canvas->ascii);
        free(paragraph);
        lines += draw_paragraph(box, y + lines, style, text_string(&clean));
        text += length + (text[length] == '\n');
    }
    text_free(&clean);
    return lines;
}

void box_restyle(const struct box *box, struct rect rect, unsigned flags)
{
    struct rect clip = box_part(box, rect.x, rect.y, rect.width, rect.height).clip;
    for (int y = clip.y; y < clip.y + clip.height; y++) {
        for (int x = clip.x; x < clip.x + clip.width; x++)
            box->canvas->cells[y * box->canvas->width + x].style |= flags;
    }
}

void box_clear(const struct box *box)
{
    struct rect clip = box->clip;
    for (int y = clip.y; y < clip.y + clip.height; y++) {
        for (int x = clip.x; x < clip.x + clip.width; x++)
            box->canvas->cells[y * box->canvas->width + x] = (struct canvas_cell){' ', ROLE_TEXT};
    }
}

void box_hotspot(const struct box *box, struct rect rect, int target, int argument)
{
    struct canvas *canvas = box->canvas;
    struct rect clip = box_part(box, rect.x, rect.y, rect.width, rect.height).clip;
    if (clip.width == 0 || clip.height == 0)
        return;
    canvas->hotspots = xgrow(canvas->hotspots, canvas->hotspot_count, sizeof *canvas->hotspots);
    canvas->hotspots[canvas->hotspot_count++] = (struct hotspot){clip, target, argument};
}
