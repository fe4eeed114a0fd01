/* The work is done by iconv(3), because mbrtowc(3) would need a UTF-8 locale to be installed. */
#include "misstop/utf8.h"

#include <arpa/inet.h>
#include <iconv.h>
#include <pthread.h>
#include <string.h>
#include <wchar.h>

enum { MAX_BYTES = 4, MAX_CODE = 0x10ffff };

/* Converts one character, and moves *text past it. Returns false if the bytes are not UTF-8. */
static bool convert(const char **text, uint32_t *big_endian)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static iconv_t decoder;
    size_t length = strnlen(*text, MAX_BYTES), room = sizeof *big_endian;
    char *out = (char *)big_endian;
    pthread_mutex_lock(&lock);
    if (!decoder)
        decoder = iconv_open("UCS-4BE", "UTF-8");
    if ((intptr_t)decoder != -1)
        iconv(decoder, (char **)text, &length, &out, &room);
    pthread_mutex_unlock(&lock);
    return room == 0;
}

int32_t utf8_next(const char **text)
{
    const char *start = (*text)++, *end = start;
    if ((unsigned char)*start < 0x80)
        return *start;
    uint32_t big_endian = 0;
    if (!convert(&end, &big_endian) || ntohl(big_endian) > MAX_CODE)
        return UTF8_BROKEN;
    *text = end;
    return (int32_t)ntohl(big_endian);
}

bool utf8_is_valid(const char *text)
{
    while (*text)
        if (utf8_next(&text) == UTF8_BROKEN)
            return false;
    return true;
}

int utf8_cells(int32_t code)
{
    int cells = code < 0x80 ? 1 : wcwidth((wchar_t)code);
    return cells < 0 ? 1 : cells;
}

int cells_wide(const char *text)
{
    int width = 0;
    while (*text)
        width += utf8_cells(utf8_next(&text));
    return width;
}
